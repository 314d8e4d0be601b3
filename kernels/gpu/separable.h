/* What gpu_separable's selector and kernel share. Its SLOT_TILE holds the windows in a segment. */
#ifndef CLPOOL_GPU_SEPARABLE_H
#define CLPOOL_GPU_SEPARABLE_H

#include "gpu/tiling.h"

/* The level along which a vector's lanes lie. */
INLINE int lane_level(int channels_inner)
{
    return channels_inner ? LEVEL_INNER : LEVEL_W;
}

/* The position of the first source of target t. It can lie outside the tensor. */
INLINE int window_start(axis_t a, int t, int backward)
{
    return backward ? t + a.pad_begin - (a.window - 1) : axis_start(a, t);
}

/* A block's sources are loaded from the start of a packet. This many come before the first that it
 * needs, in every block. */
INLINE int alignment_gap(axis_t a, int lanes, int backward)
{
    return floor_remainder(window_start(a, 0, backward), lanes);
}

#endif
