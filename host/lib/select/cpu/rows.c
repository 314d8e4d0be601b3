#include "cpu/rows.h"
#include "select/cpu/cpu.h"

#define UNIT_OUTPUTS 4096

/* The outputs of a vector. With a stride, they are whole pixels. */
static int step_length(axis_t w, int64_t pixel, int lanes)
{
    return w.stride > 1 ? (int)(lanes / pixel * pixel) : lanes;
}

/* Whether every tap, and every value that the padding repeats, is within a vector's shift. */
static bool taps_are_near(axis_t w, int64_t pixel, int lanes)
{
    const int64_t reach = max64(w.pad_begin, ceil_div(axis_end(w, 0) - 1, w.stride));
    const int64_t repeated = axis_has_real_padding(w) ? greater(w.pad_begin, w.pad_end) + 1 : 0;
    return max64(reach, repeated) * pixel <= step_length(w, pixel, lanes);
}

static void count_work(const request_t *request, int step, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const int64_t inputs = g->w.size * g->source.w;
    const int64_t outputs = g->w.outputs * g->source.w;
    const double rows = g->channels * target_rows(problem);
    const double taps = mean_sources(problem, g->d) * mean_sources(problem, g->h);
    const double vectors = rows * (double)ceil_div(inputs, step);
    const double edges = 1 - (1 - edge_share(g->d, 1)) * (1 - edge_share(g->h, 1));
    cpu_work_t *work = &recipe->work;
    work->loads = vectors * taps;
    work->split_loads = work->loads * split_share(request, recipe->lanes, inputs | step);
    work->results = rows * (double)ceil_div(outputs, step);
    work->partial_results = (outputs | step) % recipe->lanes ? rows : 0;
    work->adds = work->loads - vectors + work->results * (g->w.window - 1);
    /* Each phase is picked from all of a step's vectors, and later windows shift it. */
    work->shuffles =
        work->results * (g->w.stride * (g->w.stride - 1) + greater(g->w.window - g->w.stride, 0));
    work->steps = work->results + rows * taps + edges * work->loads;
    work->loops = rows + edges * vectors * mean_sources(problem, g->d);
    work->placings = rows * (request->specialised ? edges : 1 + MOST_LAST_STEPS);
    count_streams(request, work, taps, g->source.h);
    count_overlaps(request, work, g, 1);
}

const char *propose_cpu_rows(const request_t *request, recipe_t *recipe)
{
    geometry_t *g = &recipe->geometry;
    const char *refusal = bind_small_window(request, recipe);
    if (refusal)
        return refusal;
    if (!flatten_rows(g))
        return "rows are not contiguous";
    const int64_t pixel = g->source.w;
    if (g->w.stride > LONGEST_STRIDE)
        return "the width's stride is too large";

    const int64_t inputs = g->w.size * pixel;
    const int64_t outputs = g->w.outputs * pixel;
    int lanes = native_lanes(request);
    while (lanes > FEWEST_LANES && lanes > inputs)
        lanes /= 2;
    while (request->specialised && lanes > FEWEST_LANES && lanes >= 2 * outputs &&
           taps_are_near(g->w, pixel, lanes / 2))
        lanes /= 2;
    if (g->w.stride > 1 && lanes < 2 * pixel)
        return "with a stride, a vector must hold several whole pixels";
    const int step = step_length(g->w, pixel, lanes);
    const int64_t steps = ceil_div(outputs, step);
    const int inner_steps = count_inner_steps(g->w, (int)pixel, lanes, step);
    if (lanes > inputs || !taps_are_near(g->w, pixel, lanes) ||
        steps > inner_steps + MOST_LAST_STEPS)
        return "a row is shorter than a vector, or a window wider";

    const int tiles = count_tiles(inner_steps);
    const int64_t band_height = tiles > 1 ? 1 : ceil_div(UNIT_OUTPUTS, outputs);
    recipe->lanes = lanes;
    recipe->tiling[SLOT_BAND_HEIGHT] = (int)band_height;
    APPEND(recipe->defines, " -DCLPOOL_PIXEL=%d -DCLPOOL_STEP=%d -DCLPOOL_NARROW=%d", (int)pixel,
           step, inner_steps == 0);
    plan_launch(request, recipe,
                (int64_t)g->channels * g->d.outputs * ceil_div(g->h.outputs, band_height) * tiles);
    count_work(request, step, recipe);
    set_cost(request, recipe);
    return NULL;
}
