/* What gpu_axes's selector and kernel share. */
#ifndef CLPOOL_GPU_AXES_H
#define CLPOOL_GPU_AXES_H

#include "gpu/tiling.h"

#define TAPS_IN_FLIGHT 4 /* where an item sums a long range of them */

/* Each starts a row, with a number for the pass along each level. */
enum {
    SLOT_LINES = 0,                       /* a team's columns, which take neighbouring lines */
    SLOT_MEMBERS = SLOT_LINES + LEVELS,   /* its rows, which share a line: a power of two */
    SLOT_SEGMENT = SLOT_MEMBERS + LEVELS, /* the windows of a member in one round */
    SLOT_SWEEP = SLOT_SEGMENT + LEVELS,   /* those of a team in all of its rounds */
    SLOT_PHASES = SLOT_SWEEP + LEVELS,    /* targets this far apart have their taps in step */
    SLOT_ADVANCE = SLOT_PHASES + LEVELS,  /* the taps from one such window to the next */
};

/* A gradient gathers from the input itself, and from the copies in each end's padding. */
enum {
    FOLD_NONE,
    FOLD_BEGIN,
    FOLD_END,
    FOLD_KINDS,
};

/* Pieces that are too long for a plain sum get a segment of one window, and so many members. */
INLINE int piece_members(int members, int sweep, int advance)
{
    return advance > LONGEST_PLAIN_SUM ? greater(members / sweep, 1) : 1;
}

#endif
