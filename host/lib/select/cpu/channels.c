#include "cpu/channels.h"
#include "base/type.h"
#include "select/cpu/cpu.h"

#define LONG_TILE_VECTORS 256
#define SHORT_TILE_VECTORS 32
#define MOST_SEGMENTS 8

/* Fewer channels than fill this are too short a run to be worth a core of their own. */
#define SHORTEST_TILE_BYTES 2048

static int count_segments(axis_t w)
{
    const int segments = w.window / w.stride;
    return w.adaptive || w.dilation > 1 || w.outputs == 1 || w.window % w.stride != 0 ||
                   segments > MOST_SEGMENTS
               ? 1
               : segments;
}

/* The channels of the fewest equal tiles of at most `most_vectors`. */
static int tile_channels(int channels, int lanes, int most_vectors)
{
    return lesser((int)even_share(divide_up(channels, lanes), most_vectors) * lanes, channels);
}

/* Each term of a sum is up to PIXELS_AT_ONCE pixels, and a row may end with two short ones. */
static int cascade_levels(const request_t *request, const geometry_t *g, int segments)
{
    const problem_t *problem = request->problem;
    const int width = sources_along(problem, g->w);
    const int row_terms = lesser(divide_up(width, segments * PIXELS_AT_ONCE) + 2, width);
    const double terms =
        (double)sources_along(problem, g->d) * sources_along(problem, g->h) * row_terms;
    const int spare_terms = LONGEST_PLAIN_SUM - PIXELS_AT_ONCE - segments;
    if (terms <= spare_terms || type_info(problem->type)->is_integer)
        return 0;
    return request->specialised && terms <= BLOCK_TERMS * (spare_terms - BLOCK_TERMS)
               ? 1
               : FLOAT_CASCADE_LEVELS;
}

static void count_work(const request_t *request, int segments, bool in_registers, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const int channels = recipe->tiling[SLOT_WIDEST_TILE];
    const double tiles = divide_up(g->channels, channels);
    const double vectors = divide_up(channels, recipe->lanes);
    const double rows = tiles * g->d.outputs * g->h.outputs;
    const double sums = rows * (g->w.outputs + segments - 1);
    const double height = mean_sources(problem, g->d) * mean_sources(problem, g->h);
    const double width = mean_sources(problem, g->w) / segments;
    const int whole = sources_along(problem, g->w) / segments;
    const int row_passes =
        whole / PIXELS_AT_ONCE + __builtin_popcount((unsigned)whole % PIXELS_AT_ONCE);
    const int length = whole / PIXELS_AT_ONCE;
    const bool is_split = splits_row(length, channels, (int)problem_source_size(problem));
    const double passes =
        sums * height * (row_passes - (is_split && in_registers ? length - 1 : 0));
    cpu_work_t *work = &recipe->work;
    work->loads = sums * height * width * vectors;
    work->split_loads = work->loads * split_share(request, recipe->lanes, g->source.w);
    work->results = rows * g->w.outputs * vectors;
    work->adds = work->loads + work->results * (segments - 1);
    work->local_loads = passes * vectors + work->results * segments;
    work->local_stores = (passes + sums) * vectors;
    work->steps = passes * vectors + (is_split ? 0 : work->loads); /* to prefetch */
    work->loops = passes + sums * height;
    work->placings = sums + rows * g->w.outputs;
    work->jumps = sums * height * (tiles > 1 ? width : g->w.outputs > 1);
    work->unstreamed_bytes = (double)target_image_bytes(problem);
    count_overlaps(request, work, g, width);
}

static bool tile(const request_t *request, const int *values, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const int lanes = recipe->lanes;
    const int segments = count_segments(g->w);
    const int64_t room = local_room(request) / problem_sum_size(problem) / lanes;
    const int most_vectors =
        (int)min64(room / LOCAL_VECTORS(segments) - 1 /* for a skew */, values[0]);
    if (most_vectors < 1)
        return false;

    /* With few and large windows, the cores share out each one's channels. */
    const int64_t pixels = (int64_t)g->d.outputs * g->h.outputs * g->w.outputs;
    const int64_t cores = request->device->compute_units;
    const int64_t sharers =
        pixels < 4 * cores && source_image_bytes(problem) >= pixels * SPLIT_FROM_BYTES
            ? clamp64(g->channels * problem_source_size(problem) / SHORTEST_TILE_BYTES, 1, cores)
            : 1;
    const int vectors = divide_up(g->channels, lanes);
    const int shared =
        tile_channels(g->channels, lanes, lesser(divide_up(vectors, (int)sharers), most_vectors));
    const int widest = tile_channels(g->channels, lanes, most_vectors);
    recipe->tiling[SLOT_TILE_CHANNELS] = shared;
    recipe->tiling[SLOT_WIDEST_TILE] = widest;
    APPEND(recipe->defines, " -DCLPOOL_TILE_VECTORS=%d -DCLPOOL_SEGMENTS=%d -DCLPOOL_LONG_SUMS=%d",
           request->specialised ? divide_up(greater(widest, shared), lanes) : most_vectors,
           segments, cascade_levels(request, g, segments));
    const bool in_registers =
        request->specialised && shared == widest &&
        divide_up(widest, lanes) <= vector_registers(request) - PIXELS_AT_ONCE;
    APPEND(recipe->defines, " -DCLPOOL_IN_REGISTERS=%d", in_registers);
    plan_parts(request, recipe, pixels * divide_up(g->channels, shared));
    count_work(request, segments, in_registers, recipe);
    return true;
}

const char *propose_cpu_channels(const request_t *request, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    geometry_t *g = &recipe->geometry;
    if (problem->backward || problem_repeats_values(problem))
        return "it takes forward layers with zero padding only";
    if (!channels_adjoin(g) || g->channels < FEWEST_LANES)
        return "it needs 4 or more adjacent channels";
    *g = merged_geometry(problem);
    recipe->lanes = lanes_within(request, g->channels);
    /* A short tile leaves gaps in what is read, but keeps several segments' sums in cache. */
    const bool may_be_short = request->specialised && count_segments(g->w) > 1;
    const parameter_t parameters[] = {{{LONG_TILE_VECTORS, may_be_short ? SHORT_TILE_VECTORS : 0}},
                                      {{0}}};
    return propose_tiling(request, parameters, tile, recipe);
}
