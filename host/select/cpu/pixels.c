#include "select/cpu/cpu.h"

#define UNIT_ELEMENTS 16384

/* The vectors of a block: as many as registers allow, spread evenly over a pixel's blocks. */
static int block_vectors(const request_t *request, int lanes, int channels)
{
    const int vectors = divide_up(channels, lanes);
    if (!request->specialised)
        return vectors > 2 ? 4 : 2;
    return even_share(vectors, lanes == 16 ? 16 : 8);
}

/* The most sources of one target. */
static double longest_sum(const problem_t *problem)
{
    double terms = 1;
    for (int dim = DIM_D; dim <= DIM_W; dim++) {
        const axis_t a = problem_axis(problem, dim);
        if (!problem->backward)
            terms *= a.window;
        else if (a.adaptive)
            terms *= divide_up(a.outputs, a.size) + 1;
        else
            terms *= lesser(divide_up(axis_end(a, 0) - axis_start(a, 0), a.stride), a.window);
    }
    return terms;
}

static const char *propose(const request_t *request, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    geometry_t *g = &recipe->geometry;
    if (!channels_adjoin(g) || g->channels < FEWEST_LANES)
        return "it needs 4 or more adjacent channels";
    const char *refusal = refuse_long_padding(problem);
    if (refusal)
        return refusal;
    merge_whole_rows(problem, g);

    recipe->lanes = lanes_within(request, g->channels);
    const int vectors = block_vectors(request, recipe->lanes, g->channels);
    const int block = vectors * recipe->lanes;
    APPEND(recipe->defines, " -DCLPOOL_VECTORS=%d -DCLPOOL_LONG_SUMS=%d", vectors,
           longest_sum(problem) > LONGEST_PLAIN_SUM);

    const int64_t width = targets_of(problem, g->w);
    const int64_t tile_width = clamp64(UNIT_ELEMENTS / g->channels / g->w.window, 1, width);
    const int64_t tiles =
        targets_of(problem, g->d) * targets_of(problem, g->h) * ceil_div(width, tile_width);
    /* With few pixels, the cores share out each one's channels. */
    const int64_t tile_channels =
        tiles < 4 * request->device->compute_units ? block : round_up(g->channels, block);
    recipe->tiling[1] = (int)tile_width;
    recipe->tiling[2] = (int)tile_channels;
    plan_parts(request, recipe, tiles * ceil_div(g->channels, tile_channels));
    const double loads = overlap_of(g->d) * overlap_of(g->h) * overlap_of(g->w);
    recipe->cost = 0.85 + 0.08 * loads * (double)(round_up(g->channels, block) + recipe->lanes) /
                              g->channels * native_lanes(request) / recipe->lanes;
    return NULL;
}

const variant_t cpu_pixels = {
    .name = "cpu_pixels",
    .file = "cpu/pixels.cl",
    .summary = "each pixel's channels are summed in registers",
    .propose = propose,
};
