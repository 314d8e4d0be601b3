#include "cpu/spread.h"
#include "select/cpu/cpu.h"

#define UNIT_ELEMENTS 16384

static bool is_one_window(axis_t a)
{
    return a.outputs == 1 && axis_start(a, 0) <= 0 && axis_end(a, 0) >= a.size;
}

/* About how many intervals an axis has. Windows that end where others start make fewer. */
static double count_intervals(axis_t a)
{
    const bool ends_meet = a.adaptive ? a.size % a.outputs == 0 : a.window % a.stride == 0;
    return (double)min64((ends_meet ? 1 : 2) * (int64_t)a.outputs, a.size);
}

static void count_work(const request_t *request, bool global, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const double planes = (double)g->channels * g->d.size;
    const double rows = planes * g->h.size;
    const double values = planes * count_intervals(g->h) * count_intervals(g->w);
    const double fills = rows * count_intervals(g->w);
    cpu_work_t *work = &recipe->work;
    work->loads = work->adds = values * most_sources(problem);
    work->results = values;
    work->partial_results = rows;
    work->local_stores = work->steps = fills + rows * g->w.size / recipe->lanes;
    work->loops = global ? fills : fills + work->loads;
    work->placings = global ? 0 : values + planes * count_intervals(g->h);
    work->unstreamed_bytes = global ? 0 : (double)target_image_bytes(problem);
}

const char *propose_cpu_spread(const request_t *request, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    geometry_t *g = &recipe->geometry;
    if (!problem->backward || axis_has_real_padding(g->w))
        return "it takes backward layers with zero padding only";
    if (g->d.dilation > 1 || g->h.dilation > 1 || g->w.dilation > 1 || is_cropped(problem))
        return "it takes no dilation or negative pad";
    if (most_sources(problem) > LONGEST_PLAIN_SUM)
        return "too many windows overlap";
    *g = merged_geometry(problem);
    if (g->target.w != 1)
        return "rows are not contiguous";

    const int band_height = divide_up(UNIT_ELEMENTS, g->w.size);
    recipe->lanes = native_lanes(request);
    recipe->tiling[SLOT_BAND_HEIGHT] = band_height;
    const bool global = g->d.size == 1 && g->h.size == 1 && is_one_window(g->d) &&
                        is_one_window(g->h) && is_one_window(g->w);
    APPEND(recipe->defines, " -DCLPOOL_GLOBAL=%d", global);
    plan_launch(request, recipe,
                (int64_t)g->channels * g->d.size * divide_up(g->h.size, band_height));
    count_work(request, global, recipe);
    set_cost(request, recipe);
    return NULL;
}
