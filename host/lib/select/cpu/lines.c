#include "cpu/lines.h"
#include "select/cpu/cpu.h"

/* Sizes of local memory, in sums. Lines stay in the first level of cache. */
#define LONGEST_LINE 4096
#define LARGEST_RING 196608

/* From this overlap on, sliding down the height is faster than summing each window. */
#define SLIDING_OVERLAP 4.5

static bool slides(const problem_t *problem)
{
    const axis_t h = problem->geometry.h;
    return (double)h.window * h.outputs >= SLIDING_OVERLAP * h.size && !h.adaptive &&
           h.dilation == 1 && (!problem->backward || h.stride == 1);
}

static const char *refuse_windows(const problem_t *problem)
{
    const geometry_t *g = &problem->geometry;
    if (problem->backward && is_cropped(problem))
        return "backward, it takes no negative pad";
    /* These terms are added one by one, so their rounding errors add up. */
    const int rows = sources_along(problem, g->h);
    const int64_t terms =
        (int64_t)sources_along(problem, g->d) +
        (slides(problem) ? lesser(rows, CHUNK_ROWS) + g->h.window / CHUNK_ROWS : rows) +
        (g->w.adaptive ? sources_along(problem, g->w) : 0);
    return terms > most_separable_terms(problem) ? "the window is too tall"
                                                 : refuse_long_padding(problem);
}

/* Whether output o's window holds each value that its padding repeats. */
static bool holds_its_padding(axis_t a, int o)
{
    const span_t inputs = axis_inputs_of(a, o);
    return inputs.count > 0 && inputs.first >= axis_start(a, o) &&
           inputs.first + (inputs.count - 1) * inputs.step < axis_end(a, o) &&
           (a.dilation == 1 || a.pad_begin + a.pad_end == 0);
}

/* The most target columns whose line, targets and sources each fit in `positions`. */
static int64_t widest_tile(const problem_t *problem, axis_t w, int64_t positions)
{
    if (w.adaptive) {
        /* The whole layer's sizes give the bins' lengths, which a piece's own do not. */
        const int64_t sources = problem->backward ? w.bin_outputs : w.bin_inputs;
        const int64_t targets = problem->backward ? w.bin_inputs : w.bin_outputs;
        return min64((positions - 2) * targets / sources, positions);
    }
    const int64_t slack = positions - axis_span(w);
    return floor_div(slack, problem->backward ? 1 : w.stride) + 1;
}

/* A lower bound on any tile's source columns. A middle tile may have one fewer than an end one. */
static int fewest_sources(const problem_t *problem, axis_t w, int tile_width)
{
    const int width = (int)targets_of(problem, w);
    const int last = (width - 1) / tile_width * tile_width;
    return lesser(sources_of_tile(w, problem->backward, 0, tile_width).count,
                  sources_of_tile(w, problem->backward, last, width - last).count) -
           (last > 0);
}

/* The taps that a gather, or a bin, is worth. */
#define GATHER_TAPS 16
#define DIRECT_TAPS 12 /* past these, a line is summed by levels */

/* `lines` is the count of target rows, in all planes or vectors of channels. */
static void count_work(const problem_t *problem, double lines, double pixel_vectors,
                       recipe_t *recipe)
{
    const geometry_t *g = &recipe->geometry;
    const double sources = lines * (1 + source_count(problem, g->w) * pixel_vectors);
    const double targets = lines * (1 + (double)targets_of(problem, g->w) * pixel_vectors);
    const double rows = slides(problem) ? g->h.stride : mean_sources(problem, g->h);
    const bool steps_evenly = pixel_vectors >= 1 || g->w.stride <= (g->source.w == 1 ? 2 : 1);
    const bool doubles = pixel_vectors < 1 && g->source.w == 1 && g->w.stride == 1;
    const double taps = doubles ? bit_length(g->w.window) : lesser(g->w.window, DIRECT_TAPS);
    const double along = (sources > targets ? sources : targets) * taps;
    cpu_work_t *work = &recipe->work;
    work->loads = sources * rows * mean_sources(problem, g->d);
    work->local_stores = sources * (slides(problem) ? 3 * rows : 1) + targets;
    work->local_loads = work->local_stores + along;
    work->split_loads = pixel_vectors < 1 ? work->loads + along : 0;
    work->adds = work->steps = work->loads + work->local_loads;
    work->shuffles = g->w.adaptive || !steps_evenly ? targets * GATHER_TAPS * taps : 0;
    work->results = targets;
    work->loops = lines * (3 + rows);
    work->placings = lines + (g->w.adaptive ? targets : 0);
    work->jumps = pixel_vectors >= 1 && g->channels > recipe->lanes
                      ? sources * lesser(g->h.stride + (g->h.outputs == 1) * g->h.size,
                                         sources_along(problem, g->h))
                      : 0;
    work->unstreamed_bytes = (double)target_image_bytes(problem);
}

const char *propose_cpu_lines(const request_t *request, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    geometry_t *g = &recipe->geometry;
    const char *refusal = refuse_windows(problem);
    refusal = refusal ? refusal : refuse_long_divisor(request);
    if (refusal)
        return refusal;
    if (axis_has_real_padding(g->w) &&
        !(holds_its_padding(g->w, 0) && holds_its_padding(g->w, g->w.outputs - 1)))
        return "the padding repeats values from outside a window";
    int lanes = native_lanes(request);
    const bool by_channels = channels_adjoin(g) && g->channels >= lanes;
    if (!by_channels && !flatten_rows(g))
        return "neither rows nor vectors of channels are contiguous";
    const int64_t pixel = by_channels ? lanes : g->source.w;
    const int64_t row_length = (problem->backward ? g->w.outputs : g->w.size) * pixel;
    lanes = lanes_within(request, (int)min64(row_length, lanes));

    const bool sliding = slides(problem);
    const int64_t memory = local_room(request) / problem_sum_size(problem) / lanes;
    const int64_t line_length = min64(
        memory / (sliding ? 4 : 1) / (LINE_SUM_ARRAYS + LINE_INDEX_ARRAYS) * lanes, LONGEST_LINE);
    const int64_t ring_vectors = sliding ? min64(memory * 3 / 4, LARGEST_RING / lanes) : 1;
    int64_t room = line_length - LINE_SLACK_VECTORS * lanes;
    if (sliding)
        room = min64(room, ring_vectors / RING_ROWS(g->h) * lanes);
    const int64_t width = targets_of(problem, g->w);
    const int64_t widest = widest_tile(problem, g->w, room / pixel);
    if (widest < 1)
        return "the window is too large for local memory";

    const int64_t tiles = ceil_div(width, widest);
    const int64_t height = targets_of(problem, g->h);
    const int64_t planes = tiles * (by_channels ? ceil_div(g->channels, lanes) : g->channels) *
                           targets_of(problem, g->d);
    /* Each band of a sliding window starts by reading a window's worth of rows again. */
    const int64_t bands = clamp64(ceil_div(4 * request->device->compute_units, planes), 1,
                                  ceil_div(height, sliding ? 8 * g->h.window : 8));
    const int tile_width = (int)ceil_div(width, tiles);
    const int band_height = (int)round_up(ceil_div(height, bands), sliding ? g->h.window : 1);
    const bool is_deep = g->d.size > 1 || g->d.outputs > 1 || g->d.window > 1 || g->d.pad_begin > 0;
    recipe->lanes = lanes;
    recipe->tiling[SLOT_TILE_WIDTH] = tile_width;
    recipe->tiling[SLOT_BAND_HEIGHT] = band_height;
    recipe->tiling[SLOT_SOURCE_IS_DENSE] =
        is_dense_from(&problem->source, DIM_N) && !is_cropped(problem);
    APPEND(recipe->defines, " -DCLPOOL_BY_CHANNELS=%d -DCLPOOL_SLIDING=%d", by_channels, sliding);
    APPEND(recipe->defines, " -DCLPOOL_LINE_LENGTH=%d -DCLPOOL_RING_VECTORS=%d", (int)line_length,
           (int)ring_vectors);
    APPEND(recipe->defines, " -DCLPOOL_SHORT_ROWS=%d -DCLPOOL_DEEP=%d",
           fewest_sources(problem, g->w, tile_width) * pixel < lanes, is_deep);
    plan_launch(request, recipe, planes * ceil_div(height, band_height));
    const double passes = by_channels ? divide_up(g->channels, lanes) : g->channels;
    count_work(problem, passes * target_rows(problem), (double)pixel / lanes, recipe);
    set_cost(request, recipe);
    return NULL;
}
