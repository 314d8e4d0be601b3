#include "cpu/planes.h"
#include "select/cpu/cpu.h"

/* In additions, apart from those named `times_`. */
static const struct {
    double unit, read, write, sum, find_taps, times_out_of_cache, times_forward;
} planes_costs = {150, 5, 4, 2, 10, 1.5, 1.5};

#define MOST_ELEMENTS 4096

const char *propose_cpu_planes(const request_t *request, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    if (!is_dense_from(&problem->source, DIM_D) || !is_dense_from(&problem->target, DIM_D) ||
        is_cropped(problem))
        return "the planes are not dense, or are cropped";
    const char *refusal = refuse_long_padding(problem);
    refusal = refusal ? refusal : refuse_long_divisor(request);
    if (refusal)
        return refusal;

    const int lanes = native_lanes(request);
    const int64_t capacity =
        min64(local_room(request) / problem_sum_size(problem) / (PLANE_COPIES * lanes + 1),
              MOST_ELEMENTS);
    const double inputs =
        (double)view_image_elements(&problem->source) / (double)problem->source.size[DIM_C];
    double elements = inputs;
    double largest = inputs;
    double terms = 0;
    double cycles = planes_costs.read * inputs + planes_costs.unit;
    for (int dim = DIM_W; dim >= DIM_D; dim--) {
        const axis_t a = problem_axis(problem, dim);
        const double taps = sources_along(problem, a);
        elements *= (double)targets_of(problem, a) / (problem->backward ? a.outputs : a.size);
        largest = elements > largest ? elements : largest;
        terms += taps;
        if (a.size > 1 || a.outputs > 1)
            cycles += elements * (planes_costs.sum + taps) +
                      planes_costs.find_taps * (double)targets_of(problem, a);
    }
    if (largest > (double)capacity || capacity < lanes || terms > most_separable_terms(problem))
        return "a plane or a window is too large";

    recipe->lanes = lanes;
    APPEND(recipe->defines, " -DCLPOOL_CAPACITY=%d", (int)capacity);
    plan_launch(request, recipe, recipe->geometry.channels);
    /* Past this size, the planes outgrow the first level of cache. */
    const double spill = largest > 384 ? planes_costs.times_out_of_cache : 1;
    /* Memory is idle while this kernel sums, whereas its forward rivals keep memory busy. */
    const double waits = problem->backward ? 1 : planes_costs.times_forward;
    recipe->work.adds = recipe->work.local_loads = spill * waits * (cycles + planes_costs.write * elements) * recipe->geometry.channels /
                 lanes;
    recipe->work.unstreamed_bytes = (double)target_image_bytes(problem);
    set_cost(request, recipe);
    return NULL;
}
