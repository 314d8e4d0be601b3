/* Windows so large and so few that they must be split to keep every core busy. With CLPOOL_SPLIT,
 * the first launch leaves the sum of each part of each window in scratch memory, as
 * [n][d][h][w][part][channel], and the second launch adds the parts. */
#ifndef CLPOOL_CPU_PARTS_H
#define CLPOOL_CPU_PARTS_H

#include "cpu/work.h"

#define PARTS(g) (CLPOOL_SPLIT ? (g).tiling[SLOT_PARTS] : 1)

/* Takes the part off a grid coordinate that counts each output's parts in turn. Unsigned division
 * lets the compiler work out that the parts are equal, where they are. */
INLINE int pop_part(geometry_t g, int *coordinate)
{
    const uint both = *coordinate;
    *coordinate = (int)(both / PARTS(g));
    return (int)(both % PARTS(g));
}

INLINE span_t part_of_span(span_t span, int part, int parts)
{
    const int first = (int)((index_t)span.count * part / parts);
    span.count = (int)((index_t)span.count * (part + 1) / parts) - first;
    span.first += first * span.step;
    return span;
}

/* One part of an output's window, which is cut along its longest axis. */
INLINE taps_t taps_of_part(geometry_t g, position_t at, int part)
{
    taps_t taps = {taps_of(g.d, at.d), taps_of(g.h, at.h), taps_of(g.w, at.w)};
    if (g.w.window >= g.h.window && g.w.window >= g.d.window)
        taps.w = part_of_span(taps.w, part, PARTS(g));
    else if (g.h.window >= g.d.window)
        taps.h = part_of_span(taps.h, part, PARTS(g));
    else
        taps.d = part_of_span(taps.d, part, PARTS(g));
    return taps;
}

/* Where a part's sum lies in scratch memory. */
INLINE index_t part_offset(geometry_t g, position_t at, int part)
{
    const index_t pixel = ((at.n * g.d.outputs + at.d) * g.h.outputs + at.h) * g.w.outputs + at.w;
    return (pixel * PARTS(g) + part) * g.channels + at.c;
}

#if CLPOOL_SPLIT
CPU_KERNEL add_parts(POOL_PARAMETERS)
{
    const geometry_t g = bind_geometry(argument);
    const int step = g.target.c == 1 && g.channels >= LANES ? LANES : 1;
    for (units_t units = share_of_grid(batch, 1, g.d.outputs, g.h.outputs, g.w.outputs);
         units.left > 0; next_unit(&units)) {
        position_t at = present_unit(units);
        const divisor_t divisor = divisor_at(g, at.d, at.h, at.w);
        for (int c = 0; c < g.channels; c += step) {
            at.c = lesser(c, g.channels - step);
            sum_tv sums = 0;
            for (int part = 0; part < PARTS(g); part++) {
                global const sum_t *from = scratch + part_offset(g, at, part);
                sums += step > 1 ? *(global const unaligned_sum_tv *)from : (sum_tv)*from;
            }
            store_results(target + target_offset + offset_at(g.target, at),
                          finishv(sums, (divisor_tv)divisor, g.scaling), step, CACHED);
        }
    }
}
#endif

#endif
