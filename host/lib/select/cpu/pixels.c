#include "cpu/pixels.h"
#include "select/cpu/cpu.h"

#define UNIT_ELEMENTS 16384

#define SHORT_BLOCK_VECTORS 4

/* In a loop that is not unrolled: to find a tap on each axis, and whether it is new. */
#define STEPS_PER_TAP 6

/* A block has the vectors that half of the registers hold, or fewer. */
static parameter_t block_lengths(const request_t *request, int vectors)
{
    if (!request->specialised)
        return (parameter_t){{vectors > 2 ? SHORT_BLOCK_VECTORS : 2}};
    parameter_t lengths = {0};
    add_value(&lengths, even_share(vectors, vector_registers(request) / 2));
    add_value(&lengths, even_share(vectors, SHORT_BLOCK_VECTORS));
    return lengths;
}

static bool tile(const request_t *request, const int *values, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const int vectors = values[0];
    const bool is_unrolled = !g->w.adaptive && (request->specialised || recipe->defines[0]);
    const int64_t width = targets_of(problem, g->w);
    const int64_t tile_width = clamp64(UNIT_ELEMENTS / g->channels, 1, width);
    recipe->tiling[SLOT_TILE_WIDTH] = (int)tile_width;
    APPEND(recipe->defines, " -DCLPOOL_VECTORS=%d", vectors);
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
    return true;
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
    const parameter_t parameters[] = {block_lengths(request, divide_up(g->channels, recipe->lanes)),
                                      {{0}}};
    return propose_tiling(request, parameters, tile, recipe);
}
