/* The places that a tile of targets is summed at, and the sources that they read.
 *
 * A gradient with replicated or reflected padding is summed at the padding's places too, as if they
 * were inputs. Each of those is then folded onto the input that it is a copy of. */
#ifndef CLPOOL_CPU_PLACES_H
#define CLPOOL_CPU_PLACES_H

#include "common/axis.h"

INLINE span_t span_between(int first, int last)
{
    return (span_t){first, greater(last - first + 1, 0), 1};
}

INLINE int last_of(span_t span)
{
    return span.first + span.count - 1;
}

/* The copies of some inputs in the padding before them. */
INLINE span_t copies_before(axis_t a, span_t inputs)
{
    if (a.padding_mode == PADDING_REFLECT)
        return span_between(-lesser(last_of(inputs), a.pad_begin), -greater(inputs.first, 1));
    const int has_edge = inputs.first <= 0 && last_of(inputs) >= 0;
    return span_between(a.padding_mode == PADDING_REPLICATE && has_edge ? -a.pad_begin : 0, -1);
}

INLINE span_t mirrored(axis_t a, span_t span)
{
    return (span_t){a.size - 1 - last_of(span), span.count, 1};
}

INLINE span_t copies_after(axis_t a, span_t inputs)
{
    a.pad_begin = a.pad_end;
    return mirrored(a, copies_before(a, mirrored(a, inputs)));
}

/* Backward, places count from the first input that is not cropped. */
INLINE span_t places_of(axis_t a, int backward, span_t targets)
{
    if (!backward)
        return targets;
    targets.first -= a.crop_begin;
    const span_t before = copies_before(a, targets);
    const span_t after = copies_after(a, targets);
    return span_between(before.count > 0 ? before.first : targets.first,
                        last_of(after.count > 0 ? after : targets));
}

INLINE span_t sources_at(axis_t a, int backward, span_t places)
{
    if (backward)
        return axis_outputs_reaching(a, places.first, last_of(places));
    return axis_inputs_between(a, axis_start(a, places.first), axis_end(a, last_of(places)) - 1);
}

/* The most that the copies of the padding add to a tile's places. */
INLINE index_t copies_reach(axis_t a)
{
    return axis_has_real_padding(a) ? 2 * ((index_t)a.pad_begin + a.pad_end) : 0;
}

#endif
