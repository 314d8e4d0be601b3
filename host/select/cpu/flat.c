#include "select/cpu/cpu.h"

static bool is_dense_planes(const view_t *view)
{
    int64_t dense = 1;
    for (int dim = DIM_W; dim >= DIM_N; dense *= view->size[dim--])
        if ((view->size[dim] > 1 || dim == DIM_N) && view->pitch[dim] != dense)
            return false;
    return true;
}

/* Whether the output has the input's shape, and include_pad counts every tap. */
static bool keeps_its_shape(const problem_t *problem)
{
    for (int dim = DIM_D; dim <= DIM_W; dim++) {
        const axis_t a = problem_axis(problem, dim);
        if (a.stride != 1 || a.outputs != a.size || a.crop_begin + a.crop_end > 0 ||
            !axis_stays_within(a, -a.pad_begin, a.size + a.pad_end) || a.dilation > 1)
            return false;
    }
    return true;
}

static const char *propose(const request_t *request, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const char *refusal = bind_small_window(request, recipe);
    if (refusal)
        return refusal;
    if (!keeps_its_shape(problem) || axis_has_real_padding(g->w))
        return "it needs stride and dilation 1, zero padding, and an output shaped like the input";
    const int64_t volume = saturating_product((int64_t)g->d.size * g->h.size, g->w.size);
    if (!is_dense_planes(&problem->source) || !is_dense_planes(&problem->target) ||
        volume > 1 << 24)
        return "the planes are not dense, or are very large";
    recipe->lanes = native_lanes(request);
    if (g->w.window > recipe->lanes)
        return "the window is wider than a vector";
    plan_launch(request, recipe, g->channels * volume);
    recipe->cost = 0.85 + 0.06 * (overlap_of(g->d) * overlap_of(g->h) + overlap_of(g->w) / 2);
    return NULL;
}

const variant_t cpu_flat = {
    .name = "cpu_flat",
    .file = "cpu/flat.cl",
    .summary = "all planes are summed as one flat array, with masks at their edges",
    .propose = propose,
};
