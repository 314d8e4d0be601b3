/* Tiles, as the selectors and kernels of gpu_direct and gpu_staged both see them. */
#ifndef CLPOOL_GPU_TILE_H
#define CLPOOL_GPU_TILE_H

#include "gpu/tiling.h"

/* Along an axis. A tile's three nested sums are not cascaded, and this keeps them within 1e-5. */
#define MOST_TILE_SOURCES 96

/* A gradient also gathers from the windows that hold an input's copies in the padding. Those may
 * all end before the input, or start after it, and these are the most by which they miss it. */
INLINE int fold_reach_back(axis_t a)
{
    const int farthest = a.padding_mode == PADDING_REFLECT ? a.pad_begin : 0;
    return axis_has_real_padding(a) ? greater(farthest + a.pad_begin + 1 - axis_span(a), 0) : 0;
}

INLINE int fold_reach_ahead(axis_t a)
{
    const int farthest = a.size - 1 - (a.padding_mode == PADDING_REFLECT ? a.pad_end : 0);
    const int start = lesser(axis_start(a, a.outputs - 1), a.size - 1 + a.pad_end);
    return axis_has_real_padding(a) ? greater(start - farthest, 0) : 0;
}

/* Whether the inputs that each end's padding copies are no more than a tile has. */
INLINE int folds_within_tile(axis_t a, int tile)
{
    return a.padding_mode != PADDING_REFLECT || greater(a.pad_begin, a.pad_end) <= tile;
}

/* The first source that target t or a later one may read. It can lie outside the tensor. */
INLINE int first_source(axis_t a, int t, int backward)
{
    if (!backward)
        return axis_start(a, t);
    if (a.adaptive)
        return axis_outputs_reaching(a, t, t).first;
    if (a.outputs == 1)
        return 0;
    const int input = t - a.crop_begin - fold_reach_back(a);
    const int position = input + a.pad_begin - axis_span(a) + a.stride;
    return (position - floor_remainder(position, a.stride)) / a.stride;
}

/* Whether all tiles of this size read their sources in the same pattern. */
INLINE int tiles_repeat(axis_t a, int tile, int backward)
{
    return !a.adaptive && (!backward || (a.outputs > 1 && tile % a.stride == 0));
}

/* How far apart the first sources of such tiles are. */
INLINE int tile_advance(axis_t a, int tile, int backward)
{
    return backward ? tile / a.stride : tile * a.stride;
}

#endif
