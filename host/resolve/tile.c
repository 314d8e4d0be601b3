#include "base/numbers.h"
#include "resolve/problem.h"

/* The inputs that positions [low, high) need. Under real padding, these include the edge that is
 * repeated or mirrored. */
static extent_t inputs_for(axis_t a, int low, int high)
{
    if (!axis_has_real_padding(a))
        return (extent_t){clamp64(low, 0, a.size), clamp64(high, 0, a.size)};
    const int last_position = a.size + a.pad_end - 1;
    const int from = axis_source(a, lesser(low, last_position));
    const int to = axis_source(a, lesser(high - 1, last_position));
    return (extent_t){low < 0 ? 0 : lesser(from, to),
                      high > a.size ? a.size : greater(from, to) + 1};
}

/* Narrows an axis to `count` outputs, and returns where its inputs start in the uncropped source.
 */
static int tile_axis(axis_t *a, int first, int count)
{
    const int low = axis_start(*a, first);
    const extent_t inputs = inputs_for(*a, low, axis_end(*a, first + count - 1));
    const int origin = a->crop_begin + (int)inputs.begin;
    if (a->adaptive)
        a->bin_phase = (int)(((int64_t)first * a->bin_inputs + a->bin_phase) % a->bin_outputs);
    a->pad_begin = (int)inputs.begin - low;
    a->pad_end = inputs.end == a->size ? a->pad_end : 0;
    a->size = (int)(inputs.end - inputs.begin);
    a->outputs = count;
    a->crop_begin = a->crop_end = 0;
    return origin;
}

problem_t problem_tile(const problem_t *problem, const box_t *outputs, box_t *inputs)
{
    problem_t tile = *problem;
    geometry_t *g = &tile.geometry;
    axis_t *const axes[DIM_COUNT] = {[DIM_D] = &g->d, [DIM_H] = &g->h, [DIM_W] = &g->w};
    *inputs = *outputs;
    for (int dim = 0; dim < DIM_COUNT; dim++) {
        if (axes[dim]) {
            inputs->first[dim] =
                tile_axis(axes[dim], (int)outputs->first[dim], (int)outputs->count[dim]);
            inputs->count[dim] = axes[dim]->size;
        }
        tile.source.size[dim] = inputs->count[dim];
        tile.target.size[dim] = outputs->count[dim];
    }
    g->channels = (int)outputs->count[DIM_C];
    tile.crop_offset = 0;
    return tile;
}
