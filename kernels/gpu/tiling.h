/* What the host and the gpu kernels agree on, in the common subset of C and OpenCL C. */
#ifndef CLPOOL_GPU_TILING_H
#define CLPOOL_GPU_TILING_H

#include "common/geometry.h"

/* The widest access to global memory. */
#define PACKET_BYTES 16

/* A tensor's dimensions in memory order. Channels are either the inner level, or part of the outer
 * one along with the batch. */
enum {
    LEVEL_OUTER,
    LEVEL_D,
    LEVEL_H,
    LEVEL_W,
    LEVEL_INNER,
    LEVELS,
};

/* The slots of geometry_t.tiling. Those that are LEVELS apart hold a number for each level. */
enum {
    SLOT_TILE = 0,                                  /* the targets of a work-item */
    SLOT_REACH = SLOT_TILE + LEVELS,                /* the sources that they span */
    SLOT_BLOCK = SLOT_REACH + LEVELS,               /* the targets of a group */
    SLOT_BOX = SLOT_BLOCK + LEVELS,                 /* the sources that those span */
    SLOT_SOURCE_PITCH = SLOT_BOX + LEVELS,          /* of the box, in local memory */
    SLOT_TARGET_PITCH = SLOT_SOURCE_PITCH + LEVELS, /* of the block, in local memory */
    SLOT_SOURCE_RUN = SLOT_TARGET_PITCH + LEVELS,   /* the level from which a box is contiguous */
    SLOT_TARGET_RUN,
    SLOT_TARGET_BASE, /* where the block starts in local memory, in packets */
    SLOT_CHANNELS_INNER,
    SLOT_COUNT,
};

/* gpu_reduce has slots of its own. */
enum {
    SLOT_TEAM_COLUMNS, /* items side by side on different channels */
    SLOT_TEAM_ROWS,    /* items that share out the taps of one channel */
    SLOT_PARTS,        /* the most teams that share out a window */
    SLOT_PART_BUDGET,  /* the most images times parts that scratch memory may hold */
    SLOT_EVEN_TAPS,    /* whether a window's taps are all one pitch apart */
};

INLINE int is_axis(int level)
{
    return level != LEVEL_OUTER && level != LEVEL_INNER;
}

/* For b > 0. */
INLINE int floor_remainder(int a, int b)
{
    const int remainder = a % b;
    return remainder < 0 ? remainder + b : remainder;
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
    const int position = t + a.pad_begin - axis_span(a) + a.stride;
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
