#include "select/cpu/cpu.h"

static const char *propose(const request_t *request, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    geometry_t *g = &recipe->geometry;
    if (problem->backward || axis_has_real_padding(g->w))
        return "it takes forward layers with zero padding only";
    merge_whole_rows(problem, g);
    if (g->source.w != 1 || g->w.dilation > 1)
        return "a window's rows are not contiguous";
    const int run = lesser(g->w.adaptive ? g->w.size / g->w.outputs : g->w.window, g->w.size);
    if (run < FEWEST_LANES)
        return "the window is too narrow";

    recipe->lanes = lanes_within(request, run);
    const double rows = (double)g->d.window * g->h.window;
    const double vectors = divide_up(g->w.window, recipe->lanes);
    APPEND(recipe->defines, " -DCLPOOL_LONG_SUMS=%d",
           rows > LONGEST_PLAIN_SUM / 2.0 || rows * vectors > 4 * LONGEST_PLAIN_SUM);
    plan_parts(request, recipe, (int64_t)g->channels * g->d.outputs * g->h.outputs * g->w.outputs);
    const double per_row = vectors + (g->w.adaptive || problem_leaves_input(problem) ? 5 : 1);
    set_cost(request, recipe, (double)image_elements(&problem->target) * (9 + rows * per_row));
    return NULL;
}

const variant_t cpu_runs = {
    .name = "cpu_runs",
    .file = "cpu/runs.cl",
    .summary = "each window's rows are summed as contiguous runs",
    .propose = propose,
};
