/* The gradient of wide windows over planes, such as global and adaptive ones. Along a row, it is
 * constant until a window starts or ends, so each such interval is worked out once and filled in.
 * Rows that the same windows hold are filled together.
 *
 * The padding is zeros, nothing is cropped or dilated, and few windows hold any one input. With
 * CLPOOL_GLOBAL, a plane is one row, all of it under one window.
 *
 * Lint with: -DCLPOOL_NATIVE_CPU=1 -DCLPOOL_GLOBAL=0
 */
#include "cpu/spread.h"
#include "cpu/write_buffer.h"

#define LONGEST_RUN 512

/* The end of the interval that just these windows hold. */
INLINE int interval_end(axis_t a, span_t outputs)
{
    const int next = outputs.first + outputs.count;
    const int next_start = next < a.outputs ? lesser(axis_start(a, next), a.size) : a.size;
    return outputs.count > 0 ? lesser(axis_end(a, outputs.first), next_start) : next_start;
}

/* Moves on from the windows that hold one interval to those that hold the next, at input i. */
INLINE span_t outputs_from(axis_t a, span_t outputs, int i)
{
    int end = outputs.first + outputs.count;
    while (end < a.outputs && axis_start(a, end) <= i)
        end++;
    while (outputs.first < end && axis_end(a, outputs.first) <= i)
        outputs.first++;
    outputs.count = end - outputs.first;
    return outputs;
}

INLINE sum_t sum_taps(geometry_t g, global const source_t *plane, taps_t taps)
{
    sum_t sum = 0;
    for (int d = taps.d.first; d < taps.d.first + taps.d.count; d++)
        for (int h = taps.h.first; h < taps.h.first + taps.h.count; h++)
            for (int w = taps.w.first; w < taps.w.first + taps.w.count; w++)
                sum +=
                    load_sum(plane + d * g.source.d + h * g.source.h + w * g.source.w, g.scaling) *
                    (source_weight(g.d, d) * source_weight(g.h, h) * source_weight(g.w, w));
    return sum;
}

/* A vector may run on past `end`, since the row's later intervals overwrite it. */
INLINE void fill(global target_t *row, int x, int end, int row_end, target_tv value)
{
    for (; x < end && x + LANES <= row_end; x += LANES) {
        prefetch_at(row + x + PREFETCH_DISTANCE);
        store_results(row + x, value, LANES, CACHED);
    }
    if (x < end)
        store_results(row + x, value, end - x, CACHED);
}

INLINE void fill_rows(geometry_t g, global const source_t *plane, taps_t taps,
                      global target_t *first_row, int rows, divisor_t divisor)
{
    for (int x = 0; x < g.w.size;) {
        taps.w = outputs_from(g.w, taps.w, x);
        const int end = interval_end(g.w, taps.w);
        const target_tv value = finishv((sum_tv)sum_taps(g, plane, taps),
                                        (divisor_tv)(divisor * target_divisor(g.w, x)), g.scaling);
        for (int r = 0; r < rows; r++)
            fill(first_row + r * g.target.h, x, end, g.w.size, value);
        x = end;
    }
}

INLINE void fill_bands(geometry_t g, global const source_t *source, global target_t *target,
                       index_t batch)
{
    const int band = g.tiling[SLOT_BAND_HEIGHT];
    for (units_t units = share_of_grid(batch, g.channels, g.d.size, divide_up(g.h.size, band), 1);
         units.left > 0; next_unit(&units)) {
        position_t at = present_unit(units);
        at.h *= band;
        const int end_row = lesser(at.h + band, g.h.size);
        taps_t taps = {axis_outputs_at(g.d, at.d), axis_outputs_at(g.h, at.h)};
        while (at.h < end_row) {
            taps.h = outputs_from(g.h, taps.h, at.h);
            const int rows = lesser(interval_end(g.h, taps.h), end_row) - at.h;
            fill_rows(g, source + at.n * g.source.n + at.c * g.source.c, taps,
                      target + offset_at(g.target, at), rows,
                      target_divisor(g.d, at.d) * target_divisor(g.h, at.h));
            at.h += rows;
        }
    }
}

INLINE void fill_planes(geometry_t g, global const source_t *source, global target_t *target,
                        index_t batch, write_buffer_t buffer)
{
    const divisor_t divisor = divisor_at(g, 0, 0, 0);
    run_t run = {.buffered = outgrows_cache(g, batch)};
    for (units_t units = share_of_grid(batch, g.channels, 1, 1, 1); units.left > 0;
         next_unit(&units)) {
        const position_t at = present_unit(units);
        const sum_t sum = load_sum(source + offset_at(g.source, at), g.scaling);
        const target_tv value = (target_tv)finish(sum, divisor, g.scaling);
        for (int first = 0; first < g.w.size; first += LONGEST_RUN) {
            const int count = lesser(g.w.size - first, LONGEST_RUN);
            begin_run(&run, &buffer, target + offset_at(g.target, at) + first, count);
            for (int x = 0; x < count; x += LANES)
                write_run(&run, x, value, count - x);
        }
    }
    flush(&buffer);
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    local target_tv held[BUFFER_VECTORS(LONGEST_RUN / LANES)];
    geometry_t g = bind_geometry(argument);
    g.d.dilation = g.h.dilation = g.w.dilation = 1;
    if (CLPOOL_GLOBAL)
        fill_planes(g, source + source_offset, target + target_offset, batch,
                    (write_buffer_t){(local target_t *)held});
    else
        fill_bands(g, source + source_offset, target + target_offset, batch);
}
