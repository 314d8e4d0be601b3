#include "cpu/pixels.h"
#include "select/cpu/cpu.h"

#define UNIT_ELEMENTS 16384

#define SHORT_BLOCK_BYTES 256
#define RUNTIME_BLOCK_VECTORS 4
#define MOST_THROTTLED_TAPS 9
#define MOST_THROTTLED_USES 3 /* of a source, on average */

/* In a loop that is not unrolled: to find a tap on each axis, and whether it is new. */
#define STEPS_PER_TAP 6

/* A block is short, since memory serves long bursts from several taps badly. But short blocks that
 * would overlap give way to the whole pixel, if half of the registers hold it. */
static int block_vectors(const request_t *request, int channels, int lanes)
{
    const int vectors = divide_up(channels, lanes);
    const int most = vector_registers(request) / 2;
    if (!request->specialised)
        return vectors > 2 ? RUNTIME_BLOCK_VECTORS : 2;
    const int64_t short_block = SHORT_BLOCK_BYTES / (lanes * problem_source_size(request->problem));
    const bool is_whole = vectors <= most && vectors % short_block != 0;
    return is_whole ? vectors : (int)even_share(vectors, min64(short_block, most));
}

/* Throttling pays where a block has few taps, and many of them come from memory. */
static bool is_throttled(const request_t *request, const geometry_t *g, int block_channels)
{
    const problem_t *problem = request->problem;
    const double size = (double)problem_source_size(problem);
    const double taps = most_sources(problem);
    const double new_taps = (double)lesser(g->d.window, g->d.stride) *
                            lesser(g->h.window, g->h.stride) * lesser(g->w.window, g->w.stride);
    return request->specialised && !problem->backward && !g->w.adaptive && size >= sizeof(float) &&
           taps <= MOST_THROTTLED_TAPS && taps < MOST_THROTTLED_USES * new_taps &&
           new_taps * block_channels * size >= THROTTLED_BYTES;
}

static void plan_blocks(const request_t *request, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const int vectors = block_vectors(request, g->channels, recipe->lanes);
    const bool is_unrolled = !g->w.adaptive && (request->specialised || recipe->defines[0]);
    const int64_t width = targets_of(problem, g->w);
    const int64_t tile_width = clamp64(UNIT_ELEMENTS / g->channels, 1, width);
    recipe->tiling[SLOT_TILE_WIDTH] = (int)tile_width;
    APPEND(recipe->defines, " -DCLPOOL_VECTORS=%d -DCLPOOL_THROTTLED=%d", vectors,
           is_throttled(request, g, vectors * recipe->lanes));
    plan_launch(request, recipe,
                targets_of(problem, g->d) * targets_of(problem, g->h) *
                    ceil_div(width, tile_width));

    const double pixels = target_rows(problem) * (double)width;
    const double blocks = pixels * divide_up(g->channels, vectors * recipe->lanes);
    const double rows = mean_sources(problem, g->d) * mean_sources(problem, g->h);
    const double taps = rows * mean_sources(problem, g->w);
    const double usual = is_unrolled * (1 - edge_share(g->d, 1)) * (1 - edge_share(g->h, 1)) *
                         (1 - edge_share(g->w, 1));
    cpu_work_t *work = &recipe->work;
    work->loads = work->adds = blocks * vectors * taps;
    work->results = blocks * vectors;
    work->split_loads =
        (work->loads + work->results) * split_share(request, recipe->lanes, g->source.w);
    work->steps = blocks * (1 + taps * (1 + (1 - usual) * STEPS_PER_TAP));
    work->loops = (1 - usual) * blocks * (1 + rows);
    work->placings = pixels + (problem->backward ? (1 - usual) * blocks * taps : 0);
    count_chains(work, vectors, taps);
    count_unstreamed(request, work, g->channels);
    count_streams(request, work, blocks > pixels ? taps : rows,
                  blocks > pixels ? g->source.w : g->source.h);
    work->crowded_loads /= vectors; /* a block stays with each stream for all of its vectors */
    count_overlaps(request, work, g, mean_sources(problem, g->w));
}

const char *propose_cpu_pixels(const request_t *request, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    if (!channels_adjoin(g) || g->channels < FEWEST_LANES)
        return "it needs 4 or more adjacent channels";
    if (most_sources(problem) > LONGEST_PLAIN_SUM)
        return "the window is too large";
    const char *refusal = refuse_long_padding(problem);
    if (refusal)
        return refusal;
    /* It takes the other windows too, with loops that are not unrolled. */
    bind_small_window(request, recipe);

    recipe->lanes = lanes_within(request, g->channels);
    plan_blocks(request, recipe);
    set_cost(request, recipe);
    return NULL;
}
