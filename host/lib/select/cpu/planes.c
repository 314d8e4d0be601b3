#include "cpu/planes.h"
#include "select/cpu/cpu.h"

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
    const double units = divide_up(recipe->geometry.channels, lanes);
    cpu_work_t *work = &recipe->work;
    for (int dim = DIM_W; dim >= DIM_D; dim--) {
        const axis_t a = problem_axis(problem, dim);
        const double taps = sources_along(problem, a);
        elements *= (double)targets_of(problem, a) / (problem->backward ? a.outputs : a.size);
        largest = elements > largest ? elements : largest;
        terms += taps;
        if (a.size > 1 || a.outputs > 1) {
            work->local_loads += units * elements * taps;
            work->local_stores += units * elements;
            work->placings += units * (double)targets_of(problem, a);
        }
    }
    if (largest > (double)capacity || capacity < lanes || terms > most_separable_terms(problem))
        return "a plane or a window is too large";

    recipe->lanes = lanes;
    APPEND(recipe->defines, " -DCLPOOL_CAPACITY=%d", (int)capacity);
    plan_launch(request, recipe, recipe->geometry.channels);
    work->loads = work->split_loads = units * inputs;
    work->results = units * elements;
    work->shuffles = (work->loads + work->results) * (bit_length(lanes) - 1);
    work->adds = work->steps = work->local_loads;
    work->local_stores += work->loads;
    work->jumps = recipe->geometry.channels;
    work->unstreamed_bytes = (double)target_image_bytes(problem);
    const double vector_bytes = lanes * problem_sum_size(problem);
    count_rereads(request, work, work->local_stores * vector_bytes,
                  PLANE_COPIES * largest * vector_bytes);
    set_cost(request, recipe);
    return NULL;
}
