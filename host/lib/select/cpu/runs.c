#include "cpu/runs.h"
#include "select/cpu/cpu.h"

/* With more, cpu_channels fills its vectors as well, unless they divide one. */
#define MOST_CHANNELS 7

/* Those over whole chains and over single vectors, and the test for a last one. */
#define LOOPS_PER_RUN 3

static void count_work(const request_t *request, int pixel, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const double windows = (double)g->channels / pixel * g->d.outputs * g->h.outputs * g->w.outputs;
    const double runs = windows * mean_sources(problem, g->d) * mean_sources(problem, g->h);
    const bool varies = !request->specialised || g->w.adaptive || problem_leaves_input(problem);
    const bool is_together = finishes_pixels(pixel, recipe->lanes);
    cpu_work_t *work = &recipe->work;
    work->loads = runs * divide_up(sources_along(problem, g->w), recipe->lanes / pixel);
    work->split_loads = work->loads * split_share(request, recipe->lanes, pixel);
    if (pixel == 1 && g->target.c == 1 && recipe->tiling[SLOT_UNIT_PLANES] >= recipe->lanes) {
        work->results = windows / recipe->lanes;
        work->local_loads = work->local_stores = windows;
        work->shuffles = 2 * windows;
    } else {
        work->results = work->partial_results = windows * (is_together ? 1 : pixel);
        work->shuffles =
            work->results * (bit_length(recipe->lanes / (is_together ? pixel : 1)) - 1);
    }
    work->adds = work->loads + runs + work->shuffles;
    const double vector_bytes = (double)(recipe->lanes * problem_source_size(problem));
    work->steps = runs + work->loads * vector_bytes / CACHE_LINE_BYTES; /* to prefetch */
    work->loops = varies ? windows + LOOPS_PER_RUN * runs : 0;
    work->placings = windows / recipe->tiling[SLOT_UNIT_PLANES];
    work->unstreamed_bytes = (double)target_image_bytes(problem);
    count_chains(work, 1, runs / windows);
    count_overlaps(request, work, g, mean_sources(problem, g->w));
}

const char *propose_cpu_runs(const request_t *request, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    geometry_t *g = &recipe->geometry;
    if (problem->backward || problem_repeats_values(problem))
        return "it takes forward layers with zero padding only";
    *g = merged_geometry(problem);
    const bool interleaved = g->source.c == 1 && g->source.w == g->channels;
    const int pixel = interleaved ? g->channels : 1;
    if (g->source.w != pixel || g->w.dilation > 1)
        return "a window's rows are not contiguous";
    const int width = lesser(g->w.adaptive ? g->w.size / g->w.outputs : g->w.window, g->w.size);
    if ((pixel > MOST_CHANNELS && !finishes_pixels(pixel, native_lanes(request))) ||
        (int64_t)pixel * greater(g->w.size, g->w.window) > CLPOOL_MAX_EXTENT)
        return "there are too many channels last";
    recipe->lanes = lanes_within(request, width * pixel);
    if (width * pixel < FEWEST_LANES || pixel > recipe->lanes)
        return "the window is too narrow";

    const double rows = (double)g->d.window * g->h.window;
    const double vectors = divide_up(g->w.window, recipe->lanes / pixel);
    APPEND(recipe->defines, " -DCLPOOL_PIXEL=%d -DCLPOOL_LONG_SUMS=%d", pixel,
           rows > LONGEST_PLAIN_SUM / 2.0 || rows * vectors > 4 * LONGEST_PLAIN_SUM);
    const int planes = g->channels / pixel;
    const int64_t plane_bytes = source_image_bytes(problem) / planes;
    const int64_t outputs = (int64_t)g->d.outputs * g->h.outputs * g->w.outputs;
    /* A unit's planes span the prefetch distance, so that each unit prefetches the next. A plane's
     * several windows are then read out of order, which pays only where finding taps is slow. */
    const int most =
        outputs == 1 || !request->specialised ? (int)max64(PREFETCH_BYTES / plane_bytes, 1) : 1;
    /* Where the planes' outputs adjoin, whole vectors of them are finished together. */
    const int together = pixel == 1 && g->target.c == 1 && most > 1 ? recipe->lanes : 1;
    recipe->tiling[SLOT_UNIT_PLANES] =
        (int)min64(round_up(even_share(planes, most), together), planes);
    plan_parts(request, recipe, divide_up(planes, recipe->tiling[SLOT_UNIT_PLANES]) * outputs);
    count_work(request, pixel, recipe);
    set_cost(request, recipe);
    return NULL;
}
