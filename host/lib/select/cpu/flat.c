#include "cpu/flat.h"
#include "select/cpu/cpu.h"

static const char *refuse_axis(axis_t a)
{
    /* The last test makes include_pad count every tap. */
    if (a.stride != 1 || a.dilation > 1 || a.outputs != a.size || a.crop_begin + a.crop_end > 0 ||
        !axis_stays_within(a, -a.pad_begin, a.size + a.pad_end))
        return "it needs stride and dilation 1 and an output shaped like the input";
    /* The kernel finds the values that it reflects among the window's own taps. */
    if (a.window > MOST_TAPS ||
        (a.padding_mode == PADDING_REFLECT && a.window != 2 * a.pad_begin + 1))
        return "the window is too long, or is reflected unevenly";
    return NULL;
}

/* To repeat a value, a tap takes a selection for each place that it is from the centre. */
static int padding_selections(axis_t a)
{
    const int after = a.window - 1 - a.pad_begin;
    return axis_has_real_padding(a) * (a.pad_begin * (a.pad_begin + 1) + after * (after + 1)) / 2;
}

static void count_work(const request_t *request, double vectors, recipe_t *recipe)
{
    const geometry_t *g = &recipe->geometry;
    const bool is_deep = g->d.window > 1;
    const double margin = (g->h.window - 1.0) * g->w.size / recipe->lanes;
    const double deep_vectors = is_deep ? vectors * (1 + margin / DEEP_CHUNK_VECTORS) : 0;
    const int masks = g->h.window + g->w.window - 2;
    const bool divisors_vary =
        g->w.divisor_mode == DIVISOR_EXCLUDE_PAD && !axis_has_real_padding(g->w);
    cpu_work_t *work = &recipe->work;
    work->loads = is_deep ? deep_vectors * g->d.window : vectors * g->h.window;
    work->local_loads = is_deep ? vectors * g->h.window : 0;
    work->local_stores = deep_vectors;
    work->split_loads =
        vectors * (g->h.window - 1) * split_share(request, recipe->lanes, g->w.size) +
        deep_vectors * (g->d.window - 1) * split_share(request, recipe->lanes, g->source.d);
    /* Each tap but the centre takes a comparison and an addition, and another addition if it
     * changes the divisor. */
    work->adds = vectors * (2 * masks + padding_selections(g->h) + padding_selections(g->w)) +
                 deep_vectors * (2 * (g->d.window - 1) + padding_selections(g->d)) +
                 vectors * divisors_vary * (masks + 2 * (g->d.window - 1));
    work->shuffles = vectors * (g->w.window - 1);
    work->results = work->steps = vectors;
    count_registers(request, work, vectors, masks + g->h.window + g->w.window);
    count_overlaps(request, work, g, 1);
}

const char *propose_cpu_flat(const request_t *request, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const char *refusal = bind_small_window(request, recipe);
    for (int dim = DIM_D; dim <= DIM_W && !refusal; dim++)
        refusal = refuse_axis(problem_axis(problem, dim));
    if (refusal)
        return refusal;
    const int64_t volume = saturating_product((int64_t)g->d.size * g->h.size, g->w.size);
    if (!is_dense_from(&problem->source, DIM_N) || !is_dense_from(&problem->target, DIM_N) ||
        volume > LARGEST_VOLUME)
        return "the planes are not dense, or are very large";
    recipe->lanes = native_lanes(request);
    if (g->w.window > recipe->lanes)
        return "the window is wider than a vector";
    if (g->d.window > 1 && !margin_suffices(*g, recipe->lanes))
        return "the rows under a deep window are too long";
    plan_launch(request, recipe, g->channels * volume);
    count_work(request, (double)(g->channels * volume) / recipe->lanes, recipe);
    set_cost(request, recipe);
    return NULL;
}
