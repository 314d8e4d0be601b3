/* The counts that the variants' limits and estimates are made of. */
#include "base/type.h"
#include "select/cpu/cpu.h"

int64_t targets_of(const problem_t *problem, axis_t a)
{
    return problem->backward ? a.crop_begin + a.size + a.crop_end : a.outputs;
}

int sources_along(const problem_t *problem, axis_t a)
{
    if (!problem->backward)
        return axis_has_real_padding(a) ? a.window : lesser(a.window, a.size);
    if (a.adaptive)
        return lesser(divide_up(a.bin_outputs, a.bin_inputs) + 1, a.outputs);
    return lesser(divide_up(axis_span(a), a.stride), lesser(a.window, a.outputs));
}

int sources_under(const problem_t *problem, axis_t a, int64_t targets)
{
    int64_t sources = (targets - 1) * a.stride + axis_span(a);
    if (a.adaptive && problem->backward)
        sources = ceil_div(targets * a.bin_outputs, a.bin_inputs) + 1;
    else if (a.adaptive)
        sources = ceil_div(targets * a.bin_inputs, a.bin_outputs) + 1;
    else if (problem->backward)
        sources = (targets + axis_span(a) - 2) / a.stride + 1;
    return (int)min64(sources, (int64_t)source_count(problem, a));
}

double most_sources(const problem_t *problem)
{
    const geometry_t *g = &problem->geometry;
    return (double)sources_along(problem, g->d) * sources_along(problem, g->h) *
           sources_along(problem, g->w);
}

double target_rows(const problem_t *problem)
{
    const geometry_t *g = &problem->geometry;
    return (double)targets_of(problem, g->d) * (double)targets_of(problem, g->h);
}

int64_t source_image_bytes(const problem_t *problem)
{
    return view_image_elements(&problem->source) * problem_source_size(problem);
}

double source_count(const problem_t *problem, axis_t a)
{
    return problem->backward ? a.outputs : a.size;
}

/* About how many taps are lost at one end, where the outermost window leaves the input by so much.
 */
static double lost_taps(axis_t a, int64_t overhang)
{
    const double windows = (double)min64(ceil_div(max64(overhang, 0), a.stride), a.outputs);
    return windows * ((double)overhang - (windows - 1) * a.stride / 2) / a.dilation;
}

double mean_sources(const problem_t *problem, axis_t a)
{
    const double targets = (double)targets_of(problem, a);
    if (a.adaptive)
        return (a.size - 1.0 + a.outputs) / targets;
    const double lost = axis_has_real_padding(a)
                            ? 0
                            : lost_taps(a, a.pad_begin) +
                                  lost_taps(a, (int64_t)axis_end(a, a.outputs - 1) - a.size);
    const double mean = ((double)a.window * a.outputs - lost) / targets;
    return bounded(mean, problem->backward ? 0 : 1, sources_along(problem, a));
}

double edge_share(axis_t a, int together)
{
    if (a.adaptive || axis_stays_within(a, 0, a.size))
        return a.adaptive || a.outputs % together == 0 ? 0 : 1.0 / divide_up(a.outputs, together);
    const int64_t at_each_end = max64(ceil_div(a.pad_begin, (int64_t)a.stride * together), 1);
    const int ends = a.pad_begin > 0 ? 2 : 1;
    return bounded((double)(ends * at_each_end) / divide_up(a.outputs, together), 0, 1);
}

int64_t target_image_bytes(const problem_t *problem)
{
    return view_image_elements(&problem->target) * problem_target_size(problem);
}
