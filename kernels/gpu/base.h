/* What every gpu kernel starts from: the shape of its launch, and its geometry by levels.
 *
 * Defines: GPU_GROUP, the items in a group; GPU_DECLARE_GROUP, whether to tell the compiler so.
 */
#ifndef CLPOOL_GPU_BASE_H
#define CLPOOL_GPU_BASE_H

#include "common/kernel.h"
#include "gpu/tiling.h"

#if GPU_DECLARE_GROUP
#define GPU_KERNEL kernel __attribute__((reqd_work_group_size(GPU_GROUP, 1, 1)))
#else
#define GPU_KERNEL kernel
#endif

/* llvmpipe crashes on a barrier that is more than one call away from the kernel. */
#define INLINE_BARRIER static inline __attribute__((always_inline))

#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

/* For loops that index a private array, which stays in registers only if they are unrolled. Mesa
 * ignores the pragma, but unrolls these forms if they run over the whole of an array.
 * docs/internals/gpu.md lists what else it keeps in memory. */
#ifdef CLPOOL_MESA
#define EACH(i, count) for (ptrdiff_t i = 0; i < (count); i++)
#define EACH_BACKWARD(i, count) for (ptrdiff_t i = (count)-1; i != -1; i--)
#else
#define EACH(i, count) UNROLLED for (int i = 0; i < (count); i++)
#define EACH_BACKWARD(i, count) UNROLLED for (int i = (count)-1; i >= 0; i--)
#endif
#define EACH_LEVEL(level) EACH_BACKWARD (level, LEVELS)

/* Whether an input's gradient also gathers from its copies in the padding. As a macro, it keeps
 * that code from Mesa, which would inline all of it before finding it dead. */
#define FOLDS_BACK      \
    (CLPOOL_BACKWARD && \
     (CLPOOL_PADDING_MODE == PADDING_REPLICATE || CLPOOL_PADDING_MODE == PADDING_REFLECT))

/* Compilers drop an addition to -0, but not to +0. */
#define EMPTY_SUM ((sum_tv)(sum_t)-0.0F)

/* These two give constants without going through `g`, so that LLVM has them before it inlines their
 * callers. Otherwise it unrolls loops only in part, or unrolls code that it has not yet folded. */
INLINE int slot(const geometry_t *g, int index)
{
#if CLPOOL_SPECIALISED
    return specialised_tiling[index];
#else
    return g->tiling[index];
#endif
}

INLINE axis_t axis_at(const geometry_t *g, int level)
{
    if (level == LEVEL_D)
        return BOUND_AXIS(CLPOOL_DEPTH, g->d);
    return level == LEVEL_H ? BOUND_AXIS(CLPOOL_HEIGHT, g->h) : BOUND_AXIS(CLPOOL_WIDTH, g->w);
}

INLINE int local_item(void)
{
    return (int)get_local_id(0);
}

/* Takes the innermost coordinate, of a dimension of this size, off an index. */
INLINE int pop_coordinate(uint *index, int size)
{
    if (size == 1) /* with run-time binding, this saves most divisions */
        return 0;
    const uint whole = *index;
    *index = whole / (uint)size;
    return (int)(whole - *index * (uint)size);
}

/* Splits an index over the whole batch into an image, which it returns, and an index within it. */
INLINE index_t split_image(size_t index, uint per_image, uint *within)
{
    const size_t image = index / per_image;
    *within = (uint)index - (uint)image * per_image;
    return (index_t)image;
}

INLINE int inner_channels(const geometry_t *g)
{
    return slot(g, SLOT_CHANNELS_INNER) ? g->channels : 1;
}

INLINE index_t pitch_at(const geometry_t *g, pitches_t pitches, int level)
{
    return level_pitch(pitches, g->channels == inner_channels(g), level);
}

/* Sources outside the tensor are loaded from the nearest one inside and then left out of the sum,
 * so that no branch keeps loads from being in flight together. */
INLINE bool source_exists(axis_t a, int position)
{
    return CLPOOL_BACKWARD ? position >= 0 && position < a.outputs : axis_holds_value(a, position);
}

INLINE int nearest_source(axis_t a, int position)
{
    const int source = CLPOOL_BACKWARD ? position : axis_source(a, position);
    return lesser(greater(source, 0), source_count(a) - 1);
}

#endif
