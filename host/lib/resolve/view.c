#include "resolve/view.h"

#include "base/numbers.h"

#include <stdlib.h>

static int dim_of_shape_index(const clpool_desc *desc, int index)
{
    const int rank = desc->ndim - 2;
    const int axis = index - shape_index_of_axis(desc, 0);
    if (axis >= 0 && axis < rank)
        return DIM_COUNT - rank + axis;
    return index == 0 ? DIM_N : DIM_C;
}

view_t view_of(const clpool_desc *desc, const int64_t *shape, const int64_t *strides)
{
    view_t view = {.size = {1, 1, 1, 1, 1}};
    for (int i = 0; i < desc->ndim; i++) {
        view.size[dim_of_shape_index(desc, i)] = shape[i];
        view.pitch[dim_of_shape_index(desc, i)] = strides[i];
    }
    return view;
}

int64_t view_elements(const view_t *view)
{
    int64_t elements = 1;
    for (int i = 0; i < DIM_COUNT; i++)
        elements = saturating_product(elements, view->size[i]);
    return elements;
}

/* The extent of the dimensions whose pitch is no multiple of `period`; of all, if that is 0. */
static extent_t extent_within_period(const view_t *view, int64_t period)
{
    extent_t extent = {0, 1};
    for (int i = 0; i < DIM_COUNT; i++) {
        if (period != 0 && view->pitch[i] % period == 0)
            continue;
        const int64_t reach = (view->size[i] - 1) * view->pitch[i];
        extent.begin += min64(reach, 0);
        extent.end += max64(reach, 0);
    }
    return extent;
}

int64_t view_image_elements(const view_t *view)
{
    view_t image = *view;
    image.size[DIM_N] = 1;
    return view_elements(&image);
}

extent_t view_extent(const view_t *view)
{
    return view_elements(view) == 0 ? (extent_t){0, 0} : extent_within_period(view, 0);
}

bool view_is_nested(const view_t *view)
{
    for (int i = 0; i < DIM_COUNT; i++) {
        int64_t inner_reach = 0;
        for (int j = 0; j < DIM_COUNT; j++)
            if (j != i && llabs(view->pitch[j]) <= llabs(view->pitch[i]))
                inner_reach += (view->size[j] - 1) * llabs(view->pitch[j]);
        if (view->size[i] > 1 && llabs(view->pitch[i]) <= inner_reach)
            return false;
    }
    return true;
}

bool view_is_gapless(const view_t *view)
{
    const view_t packed = view_packed(view);
    for (int i = 0; i < DIM_COUNT; i++)
        if (view->size[i] > 1 && llabs(view->pitch[i]) != packed.pitch[i])
            return false;
    return true;
}

void view_order(const view_t *view, int order[DIM_COUNT])
{
    for (int dim = 0; dim < DIM_COUNT; dim++) {
        int place = dim;
        for (; place > 0 && llabs(view->pitch[order[place - 1]]) < llabs(view->pitch[dim]); place--)
            order[place] = order[place - 1];
        order[place] = dim;
    }
}

view_t view_packed(const view_t *view)
{
    int order[DIM_COUNT];
    view_order(view, order);
    view_t packed = *view;
    int64_t pitch = 1;
    for (int i = DIM_COUNT - 1; i >= 0; i--) {
        if (view->pitch[order[i]] == 0)
            continue;
        packed.pitch[order[i]] = pitch;
        pitch *= max64(view->size[order[i]], 1);
    }
    return packed;
}

/* extent_within_period(), with the period and the result in bytes. */
static extent_t bytes_within_period(const view_t *view, int64_t size, int64_t period)
{
    const int64_t elements = period % size == 0 ? period / size : period;
    const extent_t extent = extent_within_period(view, elements);
    return (extent_t){extent.begin * size, extent.end * size};
}

/* Whether two extents keep to different parts of each `period`. */
static bool interleave(extent_t first, extent_t second, int64_t distance, int64_t period)
{
    const int64_t gap = distance + second.begin - first.begin;
    const int64_t start = gap - floor_div(gap, period) * period;
    return start >= first.end - first.begin && start + second.end - second.begin <= period;
}

bool views_may_overlap(const view_t *a, int64_t a_size, const view_t *b, int64_t b_size,
                       int64_t distance)
{
    const extent_t first = bytes_within_period(a, a_size, 0);
    const extent_t second = bytes_within_period(b, b_size, 0);
    if (view_elements(a) == 0 || view_elements(b) == 0 ||
        max64(first.begin, second.begin + distance) >= min64(first.end, second.end + distance))
        return false;
    for (int i = 0; i < 2 * DIM_COUNT; i++) {
        const int64_t period = llabs(i % 2 ? a->pitch[i / 2] * a_size : b->pitch[i / 2] * b_size);
        if (period != 0 && interleave(bytes_within_period(a, a_size, period),
                                      bytes_within_period(b, b_size, period), distance, period))
            return false;
    }
    return true;
}
