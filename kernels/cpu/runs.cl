/* Planes whose windows are wide and barely overlap, such as global and adaptive ones, forward. Each
 * row of a window is a contiguous run, which is summed a vector at a time; the lanes are added up
 * once for each output.
 *
 * The padding is zeros, and the width's dilation 1. CLPOOL_LONG_SUMS cascades the sums, and
 * CLPOOL_SPLIT is as in parts.h.
 *
 * Lint with: -DCLPOOL_MEMORY_HINTS=1
 * Lint with: -DCLPOOL_LONG_SUMS=1 -DCLPOOL_SPLIT=1
 */
#include "cpu/parts.h"

/* A long run is read as this many streams, which hides the adder's latency and memory's. */
#define STREAMS 4

typedef struct {
    sum_tv recent;
    cascade_tv earlier;
} total_t;

INLINE void add_term(total_t *total, sum_tv term)
{
    if (CLPOOL_LONG_SUMS)
        cascade_addv(&total->earlier, term);
    else
        total->recent += term;
}

/* Adds STREAMS stretches of `length` vectors each. */
INLINE void add_streams(geometry_t g, total_t *total, global const element_t *run, int length)
{
    for (int first = 0; first < length; first += CASCADE_BLOCK) {
        sum_tv sums[STREAMS] = {NOTHING, NOTHING, NOTHING, NOTHING};
        for (int i = first; i < lesser(first + CASCADE_BLOCK, length); i++) {
            FOR_EACH (s, STREAMS) {
                global const element_t *from = run + (s * length + i) * LANES;
                fetch_ahead(from + (length * LANES > 2 * LEAD ? LEAD / STREAMS : LEAD));
                sums[s] += load_sumv(from, g.scaling);
            }
        }
        add_term(total, (sums[0] + sums[1]) + (sums[2] + sums[3]));
    }
}

INLINE void add_run(geometry_t g, total_t *total, global const element_t *run, int count)
{
    if (count < LANES) {
        const sum_tv all = widenv(load_within(run, 0, 0, count), g.scaling);
        add_term(total, add_where(NOTHING, all, lanes_below(LANE_NUMBERS, count)));
        return;
    }
    const int stream_length = g.w.window >= STREAMS * LANES ? count / (STREAMS * LANES) : 0;
    add_streams(g, total, run, stream_length);
    sum_tv rest = NOTHING;
    int done = stream_length * STREAMS * LANES;
    for (; done + LANES <= count; done += LANES) {
        fetch_ahead(run + done + LEAD);
        rest += load_sumv(run + done, g.scaling);
    }
    /* The last vector ends with the run, and its lanes that were already added are left out. */
    if (done < count)
        rest = add_where(rest, load_sumv(run + count - LANES, g.scaling),
                         LANE_NUMBERS >= (MASK)(LANES - (count - done)));
    add_term(total, rest);
}

INLINE sum_t box_sum(geometry_t g, global const element_t *plane, box_t box)
{
    total_t total = {0, {0}};
    for (int i = 0; i < box.d.count; i++)
        for (int j = 0; j < box.h.count && box.w.count > 0; j++)
            add_run(g, &total,
                    plane + tap_source(g.d, box.d, i) * g.source.d +
                        tap_source(g.h, box.h, j) * g.source.h + box.w.first,
                    box.w.count);
    return sum_of_lanes(CLPOOL_LONG_SUMS ? cascade_totalv(&total.earlier) : total.recent);
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    geometry_t g = bind_geometry(argument);
    g.w.dilation = 1;
    const int parts = CLPOOL_SPLIT ? PARTS(g) : 1;
    for (cursor_t unit =
             first_unit(batch, g.channels, g.d.outputs, g.h.outputs, (index_t)g.w.outputs * parts);
         unit.left > 0; next_unit(&unit)) {
        const index_t n = unit.at[0];
        const index_t c = unit.at[1];
        const int d = (int)unit.at[2];
        const int h = (int)unit.at[3];
        const int w = (int)(unit.at[4] / parts);
        const int part = (int)(unit.at[4] % parts);
        const sum_t sum = box_sum(g, source + source_offset + n * g.source.n + c * g.source.c,
                                  box_of(g, d, h, w, part));
        if (CLPOOL_SPLIT)
            scratch[part_offset(g, n, d, h, w, part) + c] = sum;
        else
            store_mean(target + target_offset + n * g.target.n + c * g.target.c + d * g.target.d +
                           h * g.target.h + w * g.target.w,
                       sum, box_norm(g, d, h, w), g.scaling);
    }
}
