/* A sweep: neighbouring windows along one line, which all hold a common core of taps.
 *
 * Window i has the taps from i * advance on. The next one lacks some at its start, which are left
 * piece i, and has as many more at its end, which are right piece i. So a window is the sum of the
 * left pieces from its own on, the core, and the right pieces before its own.
 *
 * Backward, a source lies where its window starts and zeros fill the stride, so that every target
 * has a whole window of taps.
 */
#ifndef CLPOOL_GPU_SWEEP_H
#define CLPOOL_GPU_SWEEP_H

#include "gpu/axes.h"
#include "gpu/base.h"

/* The sources along an axis, in the source tensor or in scratch memory. */
typedef struct {
    global const source_t *in_tensor;
    global const sum_t *in_scratch;
    index_t pitch;
    axis_t axis;
    int is_in_tensor;
} line_t;

typedef struct {
    int first, gap; /* tap j is at position first + j * gap */
    int window, advance;
    int count;     /* of windows; with none, nothing is loaded */
    int low, high; /* the targets that it is for, both included */
    /* For the gradient of replicated padding, its positions. A source counts once for each of its
     * window's taps there. */
    int pad_begin, pad_end;
} sweep_t;

/* The windows of `count` targets, from target t on. */
INLINE sweep_t plain_sweep(axis_t a, int t, int count, int advance)
{
    const int crop = CLPOOL_BACKWARD ? a.crop_begin : 0;
    const int last = CLPOOL_BACKWARD ? crop + a.size - 1 : a.outputs - 1;
    const int first =
        CLPOOL_BACKWARD ? t - crop + a.pad_begin - (axis_span(a) - 1) : axis_start(a, t);
    const span_t bin = sources_of(a, t);
    if (a.adaptive)
        return (sweep_t){bin.first, 1, bin.count, 0, count, crop, last, 0, 0};
    return (sweep_t){first, a.dilation, a.window, advance, count, crop, last, 0, 0};
}

/* What the same targets get from one end's padding. A mirror gives windows that run the other way.
 * Replicated padding gives the edge one window, of all the sources that reach it. */
INLINE sweep_t folded_sweep(axis_t a, int t, int count, int fold)
{
    const bool at_end = fold == FOLD_END;
    const int edge = at_end ? a.size - 1 : 0;
    const int pad = at_end ? a.pad_end : a.pad_begin;
    if (a.padding_mode == PADDING_REFLECT) {
        const int first = edge - (t - a.crop_begin - edge) + a.pad_begin;
        const int low = a.crop_begin + (at_end ? edge - pad : 1);
        return (sweep_t){first, -a.dilation, a.window, 1, count, low, low + pad - 1, 0, 0};
    }
    const int begin = at_end ? a.size : -pad;
    const span_t outputs = axis_outputs_reaching(a, begin, begin + pad - 1);
    const int low = a.crop_begin + edge;
    const int high = pad > 0 && outputs.count > 0 ? low : low - 1;
    return (sweep_t){outputs.first * a.stride,
                     a.stride,
                     outputs.count,
                     0,
                     lesser(count, 1),
                     low,
                     high,
                     begin,
                     begin + pad};
}

/* Tap j, or zero unless it is wanted. */
INLINE sum_t load_tap(const line_t *line, const sweep_t *sweep, int j, bool wanted,
                      scaling_t scaling)
{
    const axis_t a = line->axis;
    const int position = sweep->first + (wanted ? j : 0) * sweep->gap;
    uint strides = position;
    const bool is_between = CLPOOL_BACKWARD && pop_coordinate(&strides, a.stride) != 0;
    const int index = position < 0 ? position : (int)strides;
    const int source = nearest_source(a, index);
    const int times = sweep->pad_begin == sweep->pad_end
                          ? 1
                          : axis_taps_within(a, source, sweep->pad_begin, sweep->pad_end).count;
    const sum_t value = line->is_in_tensor
                            ? load_sum(line->in_tensor + source * line->pitch, scaling)
                            : line->in_scratch[source * line->pitch];
    const bool is_source = source_exists(a, index) & !is_between;
    const bool counts = wanted & is_source & (times > 0);
    return (counts ? value : 0) * (source_weight(a, source) * times);
}

/* The first tap of window i, or of the last window if that is sooner. */
INLINE int first_tap(const sweep_t *sweep, int i)
{
    return lesser(i, sweep->count - 1) * sweep->advance;
}

/* One member's share of the taps from `begin` up to `end`. */
INLINE sum_t sum_range(const line_t *line, const sweep_t *sweep, int begin, int end, int member,
                       int members, scaling_t scaling)
{
    cascade_t total;
    cascade_clear(&total);
    ROLLED
    for (int next = begin + member; next < end; next += TAPS_IN_FLIGHT * members) {
        sum_t sum = EMPTY_SUM;
        UNROLLED
        for (int i = 0; i < TAPS_IN_FLIGHT; i++)
            sum += load_tap(line, sweep, next + i * members, next + i * members < end, scaling);
        cascade_add(&total, sum);
    }
    return cascade_total(&total);
}

/* Piece i: the left one, or with a whole window `ahead` the right one. Backward it is one tap, and
 * Mesa unrolls the loop around this only if it knows so. */
INLINE sum_t sum_piece(const line_t *line, const sweep_t *sweep, int i, int ahead,
                       scaling_t scaling)
{
    sum_t sum = EMPTY_SUM;
    for (int j = 0; j < (CLPOOL_BACKWARD ? 1 : sweep->advance); j++)
        sum +=
            load_tap(line, sweep, ahead + first_tap(sweep, i) + j, i < sweep->count - 1, scaling);
    return sum;
}

/* One member's share of the left or right pieces from `begin` up to `end`. */
INLINE sum_t share_pieces(const line_t *line, const sweep_t *sweep, int begin, int end, int ahead,
                          int member, int members, scaling_t scaling)
{
    return sum_range(line, sweep, ahead + first_tap(sweep, begin), ahead + first_tap(sweep, end),
                     member, members, scaling);
}

#endif
