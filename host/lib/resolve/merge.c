#include "resolve/merge.h"

#include "base/numbers.h"

bool axis_is_global(axis_t a)
{
    return a.outputs == 1 && axis_start(a, 0) == 0 && axis_end(a, 0) == a.size;
}

static axis_t stretched(axis_t a, int factor)
{
    a.size *= factor;
    a.window *= factor;
    a.stride *= factor;
    a.pad_begin *= factor;
    a.pad_end *= factor;
    a.crop_begin *= factor;
    a.crop_end *= factor;
    a.bin_inputs *= factor;
    return a;
}

bool merge_axes(axis_t *outer, axis_t *inner)
{
    const axis_t h = *outer;
    axis_t w = *inner;
    if (!axis_is_global(w) || w.dilation > 1 || w.crop_begin + w.crop_end > 0 || h.dilation > 1 ||
        (h.adaptive && !axis_is_global(h)))
        return false;
    const int64_t rows = max64(h.crop_begin + h.size + h.crop_end, axis_end(h, h.outputs - 1));
    if (max64(rows + h.pad_begin + h.pad_end, h.stride) * w.size >= CLPOOL_MAX_EXTENT / 2)
        return false;
    *inner = stretched(h, w.size);
    w.size = w.window = w.stride = 1;
    w.pad_end = 0;
    w.bin_inputs = w.adaptive;
    *outer = w;
    return true;
}

static view_t with_rows_joined(view_t view)
{
    view.size[DIM_W] *= view.size[DIM_H];
    view.size[DIM_H] = view.size[DIM_D];
    view.size[DIM_D] = 1;
    view.pitch[DIM_H] = view.pitch[DIM_D];
    return view;
}

bool merge_rows(problem_t *problem)
{
    view_t *input = problem->backward ? &problem->target : &problem->source;
    view_t *output = problem->backward ? &problem->source : &problem->target;
    geometry_t *g = &problem->geometry;
    const bool rows_follow_on =
        input->size[DIM_H] == 1 || input->pitch[DIM_H] == g->w.size * input->pitch[DIM_W];
    if (!rows_follow_on || g->w.adaptive || problem_repeats_values(problem) ||
        !merge_axes(&g->h, &g->w))
        return false;
    const axis_t unit = g->h;
    g->h = g->d;
    g->d = unit;
    if (g->w.outputs > 1)
        output->pitch[DIM_W] = output->pitch[DIM_H];
    const view_t source = with_rows_joined(problem->source);
    const view_t target = with_rows_joined(problem->target);
    problem_set_views(problem, &source, &target);
    return true;
}

geometry_t merged_geometry(const problem_t *problem)
{
    problem_t merged = *problem;
    if (merge_rows(&merged))
        merge_rows(&merged);
    return merged.geometry;
}
