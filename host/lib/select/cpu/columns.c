#include "cpu/columns.h"
#include "select/cpu/cpu.h"
#include "select/limits.h"

#define STRIP_OUTPUTS 65536
#define MOST_STRIP_ROWS 4
#define MOST_STRIP_PLANES 2

/* The room for open windows limits a strip's channels, each vector of which takes at least so much
 * of it. The smaller room is well within the first level of cache. */
#define SMALL_ROOM_BYTES (16 << 10)
#define LARGE_ROOM_BYTES (64 << 10)
#define LEAST_VECTOR_BYTES 512

/* A step keeps three sums for each row of the strip: of a column, of all new ones, and of those in
 * the window that begins. */
#define SUMS_PER_ROW 3

/* A step must read so much from memory for throttle() to pay. */
#define THROTTLED_BYTES 512

/* Compilers unroll the loop over so few vectors of channels. */
#define UNROLLED_VECTORS 2

enum {
    PLANES,
    ROWS,
    ROOM_BYTES,
};

/* The outputs that a strip may have along an axis. With more, fewer inputs are read twice, but more
 * rows compete for the same sets of the cache. */
static parameter_t strip_lengths(const request_t *request, axis_t a, int most)
{
    parameter_t lengths = {{1}};
    if (a.window <= a.stride)
        return lengths;
    if (!request->specialised)
        return (parameter_t){{(int)clamp64(a.window / a.stride, 2, most)}};
    for (int length = 2; length <= most; length++)
        add_value(&lengths, even_share(a.outputs, length));
    return lengths;
}

/* Whether the kernel should throttle() its loads. That pays where pixels are long, and memory takes
 * longer to deliver a step's new cache lines than a core takes to add them up. */
static bool is_throttled(const request_t *request, const geometry_t *g, int rows, int lanes)
{
    const int64_t vector_bytes = lanes * problem_source_size(request->problem);
    const int64_t new_rows = rows * (int64_t)lesser(g->h.stride, g->h.window);
    return g->d.window == 1 && g->w.window <= 7 && g->channels >= 8 * lanes &&
           new_rows * g->w.stride * vector_bytes >= THROTTLED_BYTES;
}

/* Whether a large job should use write buffers. Short pixels and short rows gain too little. It
 * also takes a second copy of the kernel's loops, which only a specialised build gets. */
static bool is_buffered(const request_t *request, const geometry_t *g, int strip_channels)
{
    const int64_t pixel_bytes = g->channels * problem_target_size(request->problem);
    return request->specialised && g->target.w == g->channels && strip_channels == g->channels &&
           pixel_bytes > CACHE_LINE_BYTES && pixel_bytes % CACHE_LINE_BYTES != 0 &&
           pixel_bytes * g->w.outputs >= 2048;
}

static void count_work(const request_t *request, int planes, int rows, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const int width = recipe->tiling[SLOT_STRIP_WIDTH];
    const int channels = recipe->tiling[SLOT_STRIP_CHANNELS];
    const double size = (double)problem_source_size(problem);
    const double vectors = divide_up(g->channels, recipe->lanes);
    const double tiles = divide_up(g->channels, channels);
    const double bands = (double)divide_up(g->d.outputs, planes) * divide_up(g->h.outputs, rows);
    const double strips = bands * divide_up(g->w.outputs, width);
    const double steps = bands * g->w.outputs + strips * open_windows(g->w);
    const double columns = bands * g->w.size + (strips - bands) * g->w.window;
    const double depth = lesser(inputs_under(g->d, planes), g->d.size);
    const double inputs = depth * lesser(inputs_under(g->h, rows), g->h.size);
    const double edges = 1 - (1 - edge_share(g->d, planes)) * (1 - edge_share(g->h, rows));
    const double sums = steps * vectors * planes * rows;
    cpu_work_t *work = &recipe->work;
    work->loads = columns * vectors * inputs;
    work->split_loads = work->loads * split_share(request, recipe->lanes, g->source.w);
    work->adds =
        columns * vectors * rows * (depth * (g->h.window - 1) + planes * (g->d.window - 1)) +
        sums * (g->w.stride - 1 + open_windows(g->w));
    work->local_loads = work->local_stores = sums * open_windows(g->w);
    work->results = target_rows(problem) * g->w.outputs * vectors;
    work->steps = steps * vectors * (1 + g->w.stride) + edges * (work->loads + sums);
    work->loops = request->specialised && vectors <= UNROLLED_VECTORS ? strips : steps * tiles;
    work->placings = (steps * edge_share(g->w, 1) + strips * planes * rows) * tiles;
    work->jumps = tiles > 1 ? columns * tiles * inputs : strips * inputs;
    if (!is_buffered(request, g, channels))
        count_unstreamed(request, work, g->channels | channels);
    count_registers(request, work, steps * vectors * g->w.stride, SUMS_PER_ROW * planes * rows);
    count_streams(request, work, inputs * g->w.stride + planes * rows,
                  g->w.stride > 1 ? g->source.w : g->source.h);
    /* A strip shares inputs with the next, and with the one that follows a whole sweep. */
    const double pixel_bytes = g->channels * size;
    const double loaded = columns * inputs * pixel_bytes;
    const double sweep = planes > 1 ? divide_up(g->d.outputs, planes) * depth / g->d.size
                                    : divide_up(g->h.outputs, rows) * inputs / depth / g->h.size;
    const double strip_bytes = columns / bands * inputs * pixel_bytes;
    count_rereads(request, work, loaded - loaded / sweep, strip_bytes);
    count_rereads(request, work, loaded / sweep - (double)source_image_bytes(problem),
                  strip_bytes / sweep * (planes > 1 ? g->d.outputs / planes : g->h.outputs / rows));
    const double open_bytes = (double)open_windows(g->w) * problem_sum_size(problem);
    count_rereads(request, work, sums * recipe->lanes * open_bytes,
                  channels * (planes * rows * open_bytes + inputs * g->w.stride * size));
}

static bool tile(const request_t *request, const int *values, recipe_t *recipe)
{
    const geometry_t *g = &recipe->geometry;
    const int planes = values[PLANES];
    const int rows = values[ROWS];
    const int lanes = recipe->lanes;
    const int open = open_windows(g->w);
    const int open_bytes = open * planes * rows * lanes * problem_sum_size(request->problem);
    const int most_vectors = values[ROOM_BYTES] / greater(open_bytes, LEAST_VECTOR_BYTES);
    const int vectors = divide_up(g->channels, lanes);
    const int strip_vectors = (int)even_share(vectors, most_vectors);
    const int widest = greater(STRIP_OUTPUTS / g->channels / rows / planes, 16 * g->w.window);
    recipe->tiling[SLOT_STRIP_WIDTH] = (int)even_share(g->w.outputs, widest);
    recipe->tiling[SLOT_STRIP_CHANNELS] = lesser(strip_vectors * lanes, g->channels);
    APPEND(recipe->defines, " -DCLPOOL_PLANES=%d -DCLPOOL_ROWS=%d -DCLPOOL_OPEN=%d", planes, rows,
           (request->specialised ? strip_vectors : most_vectors) * open);
    APPEND(recipe->defines, " -DCLPOOL_THROTTLED=%d -DCLPOOL_BUFFERED_VECTORS=%d",
           is_throttled(request, g, rows, lanes),
           is_buffered(request, g, recipe->tiling[SLOT_STRIP_CHANNELS]) ? vectors : 0);
    const int64_t strips = ceil_div(g->d.outputs, planes) * ceil_div(g->h.outputs, rows);
    plan_launch(request, recipe, strips * ceil_div(g->w.outputs, recipe->tiling[SLOT_STRIP_WIDTH]));
    count_work(request, planes, rows, recipe);
    return true;
}

const char *propose_cpu_columns(const request_t *request, recipe_t *recipe)
{
    const geometry_t *g = &recipe->geometry;
    if (!channels_adjoin(g) || g->channels < FEWEST_LANES)
        return "it needs 4 or more adjacent channels";
    const char *refusal = bind_small_window(request, recipe);
    if (refusal)
        return refusal;
    if (g->w.outputs == 1)
        return "a row has only one window";
    if (g->w.window <= g->w.stride || g->w.dilation > 1 || g->h.dilation > 1 || g->d.dilation > 1)
        return "the windows of a row do not overlap, or are dilated";

    recipe->lanes = lanes_within(request, g->channels);
    const bool has_large_room = request->specialised && is_native_cpu(request->device);
    const parameter_t parameters[] = {
        [PLANES] = strip_lengths(request, g->d, MOST_STRIP_PLANES),
        [ROWS] = strip_lengths(request, g->h, MOST_STRIP_ROWS),
        [ROOM_BYTES] = {{SMALL_ROOM_BYTES, has_large_room ? LARGE_ROOM_BYTES : 0}},
        {{0}}};
    return propose_tiling(request, parameters, tile, recipe);
}
