/* What all gpu kernels and their selectors share, in the common subset of C and OpenCL C.
 * docs/internals/gpu.md defines the terms and draws the algorithms. */
#ifndef CLPOOL_GPU_TILING_H
#define CLPOOL_GPU_TILING_H

#include "common/geometry.h"

#define PACKET_BYTES 16 /* the widest access to global memory */
#define WORD_BYTES 4    /* of a register, and of a bank of local memory */

/* The most taps that are added without a cascade, as those from one window to the next are. */
#define LONGEST_PLAIN_SUM 32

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

/* The slots of geometry_t.tiling that several variants use. All but the last start a row with a
 * number for each level. */
enum {
    SLOT_TILE = 0,                                  /* the targets of a work-item */
    SLOT_TILE_SOURCES = SLOT_TILE + LEVELS,         /* the sources that they span */
    SLOT_BLOCK = SLOT_TILE_SOURCES + LEVELS,        /* the targets of a group */
    SLOT_BLOCK_SOURCES = SLOT_BLOCK + LEVELS,       /* the sources that those span */
    SLOT_LOCAL_PITCH = SLOT_BLOCK_SOURCES + LEVELS, /* of the block's sources, in local memory */
    SLOT_CHANNELS_INNER = TILING_SLOTS - 1,
};

INLINE int is_axis(int level)
{
    return level != LEVEL_OUTER && level != LEVEL_INNER;
}

/* The outer level steps from image to image if each is a single plane, or else by channel. */
INLINE index_t level_pitch(pitches_t p, int single_plane, int level)
{
    if (!is_axis(level))
        return level == LEVEL_OUTER && single_plane ? p.n : p.c;
    if (level == LEVEL_D)
        return p.d;
    return level == LEVEL_H ? p.h : p.w;
}

/* From the first tap of one target to that of the next. */
INLINE int source_step(axis_t a, int backward)
{
    return backward ? 1 : a.stride;
}

/* For b > 0. */
INLINE int floor_remainder(int a, int b)
{
    const int remainder = a % b;
    return remainder < 0 ? remainder + b : remainder;
}

#endif
