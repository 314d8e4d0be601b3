#include "select/cpu/cpu.h"

#define MOST_TILE_VECTORS 128

/* A cascade and its recent sum, in vectors. */
#define VECTORS_PER_CASCADE 8

/* Fewer channels than this are too short a stream to be worth a core of their own. */
#define SHORTEST_TILE 256

static const char *propose(const request_t *request, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    geometry_t *g = &recipe->geometry;
    if (problem->backward || axis_has_real_padding(g->w))
        return "it takes forward layers with zero padding only";
    if (!channels_adjoin(g) || g->channels < FEWEST_LANES)
        return "it needs 4 or more adjacent channels";
    merge_whole_rows(problem, g);
    const int lanes = lanes_within(request, g->channels);
    const int64_t tile_vectors =
        min64(local_room(request) / problem_sum_size(problem) / lanes / VECTORS_PER_CASCADE,
              MOST_TILE_VECTORS);
    if (tile_vectors < 1)
        return "there is too little local memory";

    /* With few pixels, the cores share out each one's channels. */
    const int64_t pixels = (int64_t)g->d.outputs * g->h.outputs * g->w.outputs;
    const int64_t cores = request->device->compute_units;
    const int64_t sharers = pixels < 4 * cores ? clamp64(g->channels / SHORTEST_TILE, 1, cores) : 1;
    const int vectors = divide_up(g->channels, lanes);
    const int tile =
        lesser(even_share(vectors, (int)min64(ceil_div(vectors, sharers), tile_vectors)) * lanes,
               g->channels);
    recipe->lanes = lanes;
    recipe->tiling[1] = tile;
    APPEND(recipe->defines, " -DCLPOOL_TILE_VECTORS=%d -DCLPOOL_LONG_SUMS=%d", (int)tile_vectors,
           problem_taps(problem) > LONGEST_PLAIN_SUM);
    plan_parts(request, recipe, pixels * divide_up(g->channels, tile));
    const double rows = (double)g->d.window * g->h.window;
    const double groups = rows * (divide_up(g->w.window, 4) + 0.5);
    set_cost(request, recipe,
             (double)pixels *
                 (20 + vectors * (4 + rows * g->w.window + 1.5 * groups) + 3 * groups));
    return NULL;
}

const variant_t cpu_channels = {
    .name = "cpu_channels",
    .file = "cpu/channels.cl",
    .summary = "pixels are streamed into a line of channel sums",
    .propose = propose,
};
