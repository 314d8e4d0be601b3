/* What cpu_separable's selector and kernel share.
 *
 * A work unit is a box of targets. Its elements are held as rows, each of which is a contiguous run
 * in both tensors. A row has a pixel's channels, and the last `row_axes` of the three axes. */
#ifndef CLPOOL_CPU_SEPARABLE_H
#define CLPOOL_CPU_SEPARABLE_H

#include "cpu/family.h"

enum {
    AXIS_D,
    AXIS_H,
    AXIS_W,
    AXES,
};

enum {
    SLOT_BOX_TARGETS, /* one for each axis */
    SLOT_BOX_PLANES = SLOT_BOX_TARGETS + AXES,
    SLOT_BOX_CHANNELS,
    SLOT_PIXEL_CHANNELS, /* the contiguous ones. geometry_t.channels counts the planes */
    SLOT_ROW_AXES,
    SLOT_READ_AXIS, /* the one that is summed as the source is read, or else AXES */
    SLOT_SOURCE_IS_DENSE,
    SLOT_PREFETCHES_BOXES,
    /* Where each thing starts in working memory, in vectors. */
    SLOT_RANGES,
    SLOT_DIVISORS = SLOT_RANGES + AXES,
    SLOT_WEIGHTS = SLOT_DIVISORS + AXES,
    SLOT_ROW_DIVISORS = SLOT_WEIGHTS + AXES,
    SLOT_OFFSETS,
    SLOT_FIRST_ARRAY,
    SLOT_SECOND_ARRAY,
    SLOT_WORKING_VECTORS,
};

/* A pass sums CLPOOL_CHAINS vectors side by side. Of those that are left, or do not adjoin, it sums
 * this many, which still hides the adder's latency. */
#define FEW_CHAINS 4

/* A transpose does about half the work for so few rows, or such short ones. */
#define NARROW_SQUARE(lanes) ((lanes) / 4)

/* The targets that go through a write buffer at once. */
#define LONGEST_RUN 256

/* The size of an array of sums. It is laid out as [other axes][planes][a row's vectors]. */
typedef struct {
    int extent[AXES];
    int planes, channels, row_axes;
} shape_t;

INLINE int first_row_axis(const shape_t *shape)
{
#ifdef CLPOOL_ROW_AXES /* a constant, even in a function that is not inlined */
    return AXES - CLPOOL_ROW_AXES;
#else
    return greater(lesser(AXES - shape->row_axes, AXES), 0);
#endif
}

INLINE index_t extent_of(const shape_t *shape, int first_axis, int end_axis)
{
    index_t product = 1;
    for (int k = 0; k < AXES; k++)
        product *= k >= first_axis && k < end_axis ? shape->extent[k] : 1;
    return product;
}

INLINE index_t count_rows(const shape_t *shape)
{
    return extent_of(shape, 0, first_row_axis(shape)) * shape->planes;
}

INLINE index_t row_length(const shape_t *shape)
{
    return extent_of(shape, first_row_axis(shape), AXES) * shape->channels;
}

/* The vectors from one place along axis k to the next. Along a row, the array is transposed. */
INLINE index_t axis_pitch(const shape_t *shape, int k, int lanes)
{
    const int end = first_row_axis(shape);
    if (k >= end)
        return extent_of(shape, k + 1, AXES) * shape->channels *
               ((count_rows(shape) + lanes - 1) / lanes);
    return extent_of(shape, k + 1, end) * shape->planes * ((row_length(shape) + lanes - 1) / lanes);
}

/* How many times the array repeats axis k. */
INLINE index_t axis_repeats(const shape_t *shape, int k)
{
    const int end = first_row_axis(shape);
    return extent_of(shape, k >= end ? end : 0, k);
}

/* How many of those repeats a pass takes at once. Several give chains where columns are too few. */
INLINE int repeats_together(index_t pitch, index_t repeats, int chains)
{
    return pitch < chains && pitch % FEW_CHAINS != 0 && repeats >= FEW_CHAINS ? FEW_CHAINS : 1;
}

/* Whether each image's planes go on where the last one's left off. */
INLINE int images_adjoin(const geometry_t *g)
{
    return g->source.n == g->channels * g->source.c && g->target.n == g->channels * g->target.c;
}

/* Whether each target along an axis is just the source at its place. */
INLINE int is_identity(axis_t a)
{
    return a.window == 1 && a.size == a.outputs && a.crop_begin + a.crop_end == 0 &&
           axis_start(a, 0) == 0 && axis_start(a, a.outputs - 1) == a.size - 1;
}

#endif
