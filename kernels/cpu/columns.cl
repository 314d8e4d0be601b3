/* Small windows that overlap, channels last, forward, in one pass.
 *
 * A work unit is a strip: CLPOOL_PLANES by CLPOOL_ROWS output rows, for a range of columns and of
 * channels. An item steps along it from left to right. It sums each input column over the window's
 * depth and height once, and adds that to each window that holds the column. With a window of 3:
 *
 *     column sums    a   b   c   d        step 0 reads c. It closes window 0, which held a + b,
 *     window 0       a + b + c            adds c to window 1, and opens window 2.
 *     window 1           b + c + d
 *     window 2               c + d ...
 *
 * Each step goes through all of the strip's channels, so that each input row is read in order. The
 * open windows, CLPOOL_OPEN at most, wait in the first level of cache.
 *
 * There are at least LANES channels, and the last vector of a pixel overlaps the one before. The
 * dilation is 1. Unless CLPOOL_BUFFERED_VECTORS is 0, a strip has all of the channels, in that many
 * vectors, and each row of a large job goes through a write buffer.
 *
 * Lint with: -DCLPOOL_NATIVE_CPU=1 -DCLPOOL_RANK=2 -DCLPOOL_WINDOW=3,1,1 -DCLPOOL_THROTTLED=1
 * Lint with: -DCLPOOL_PLANES=1 -DCLPOOL_ROWS=2 -DCLPOOL_OPEN=64 -DCLPOOL_BUFFERED_VECTORS=2
 */
#include "cpu/columns/prefetch.h"
#include "cpu/columns/sums.h"
#include "cpu/write_buffer.h"

#define ROW_BUFFER_VECTORS BUFFER_VECTORS(CLPOOL_BUFFERED_VECTORS)

/* How a job uses memory. */
typedef struct {
    bool prefetches, buffered;
    streaming_t streaming;
    distance_t source_distance, target_distance; /* in the present strip */
    write_buffer_t *buffers;                     /* one for each row of a strip */
    int hidden_zero;                             /* for throttle() */
} traffic_t;

INLINE void reserve_column(geometry_t g, const strip_t *strip, write_buffer_t *buffers, int step)
{
#pragma unroll 1
    for (int r = 0; r < STRIP_ROWS; r++)
        if (has_row(g, strip, r))
            reserve(&buffers[r], target_at(g, strip, r, step), g.channels);
}

INLINE void write_column(geometry_t g, const strip_t *strip, traffic_t traffic, int step, int c,
                         strip_sums_t sums)
{
    const int column = strip->corner.w + step;
    const divisor_t divisor =
        lies_inside(g.w, column) ? whole_window_divisor(g.w) : target_divisor(g.w, column);
    FOR_EACH (r, STRIP_ROWS) {
        const write_buffer_t *buffer = &traffic.buffers[r];
        const run_t run = {target_at(g, strip, r, step), buffer->held + buffer->end - g.channels,
                           traffic.streaming, traffic.buffered};
        if (has_row(g, strip, r))
            write_run(&run, c, finishv(sums.row[r], divisor * strip->divisors[r], g.scaling),
                      LANES);
    }
}

/* Step s closes the window of column s. The steps before 0 only open the first windows. */
INLINE void pool_strip(geometry_t g, strip_t strip, bool inside, traffic_t traffic,
                       strip_sums_t *windows)
{
    strip.inside = inside;
    int zero = 0;
    for (int step = -open_windows(g.w); step < strip.width; step++) {
        strip_sums_t *open = windows;
        if (traffic.buffered && step >= 0)
            reserve_column(g, &strip, traffic.buffers, step);
        for (int done = 0; done < strip.channels; done += LANES, open += open_windows(g.w)) {
            const int c = g.channels % LANES == 0 ? done : lesser(done, strip.channels - LANES);
            const strip_sums_t sums = close_window(g, &strip, step, c + zero, open);
            if (traffic.prefetches && done % CACHE_LINE_SOURCES == 0) {
                prefetch_sources(g, &strip, traffic.source_distance, step, c);
                if (!traffic.streaming && !traffic.buffered)
                    prefetch_targets(g, &strip, traffic.target_distance, step, c);
                zero = throttle(sums.row[STRIP_ROWS - 1], traffic.hidden_zero);
            }
            if (step >= 0)
                write_column(g, &strip, traffic, step, c, sums);
        }
    }
}

INLINE void pool_strips(geometry_t g, global const source_t *source, global target_t *target,
                        index_t batch, traffic_t traffic)
{
    strip_sums_t windows[CLPOOL_OPEN]; /* with an initialiser, Mesa takes a minute to compile it */
    for (int i = 0; i < CLPOOL_OPEN; i++)
        windows[i] = no_sums();
    for (units_t units = share_of_strips(g, batch); units.left > 0;) {
        const strip_t strip = strip_at(g, source, target, corner_of(g, units));
        next_unit(&units);
        traffic.source_distance = distance_in(g, window_pitches(g), &strip, corner_of(g, units));
        traffic.target_distance = distance_in(g, g.target, &strip, corner_of(g, units));
        /* Given `inside` as a constant, the compiler drops the tests for padding. */
        if (strip.inside)
            pool_strip(g, strip, true, traffic, windows);
        else
            pool_strip(g, strip, false, traffic, windows);
    }
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    local target_tv held[STRIP_ROWS * ROW_BUFFER_VECTORS];
    const geometry_t g = bind_window(argument);
    source += source_offset;
    target += target_offset;
    write_buffer_t buffers[STRIP_ROWS];
    FOR_EACH (r, STRIP_ROWS)
        buffers[r] = (write_buffer_t){(local target_t *)(held + r * ROW_BUFFER_VECTORS)};
    const index_t lengths = g.channels | g.target.w | g.tiling[SLOT_STRIP_CHANNELS];
    traffic_t traffic = {.prefetches = outgrows_cache(g, batch),
                         .streaming = should_stream(g, batch, target, lengths),
                         .buffers = buffers,
                         .hidden_zero = argument.channels < 0};
    if (CLPOOL_BUFFERED_VECTORS > 0 && traffic.prefetches) {
        traffic.buffered = true;
        pool_strips(g, source, target, batch, traffic);
        for (int r = 0; r < STRIP_ROWS; r++)
            flush(&buffers[r]);
    } else {
        pool_strips(g, source, target, batch, traffic);
    }
}
