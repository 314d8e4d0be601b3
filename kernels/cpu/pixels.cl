/* Channels last, either direction: each target pixel sums its window in full, with CLPOOL_VECTORS
 * vectors of channels held in registers. Sums are short enough to need no cascade.
 *
 * There are at least LANES channels, and the last vectors of a pixel overlap those before them.
 * With CLPOOL_THROTTLED, each block of a streaming job waits for the one before.
 *
 * Lint with: -DCLPOOL_MEMORY_HINTS=1 -DCLPOOL_VECTORS=4 -DCLPOOL_THROTTLED=1
 */
#include "cpu/pixels.h"
#include "cpu/work.h"

#define BLOCK_CHANNELS (CLPOOL_VECTORS * LANES)

#if CLPOOL_SPECIALISED || defined(CLPOOL_WINDOW)
#define WINDOW_IS_CONSTANT !CLPOOL_ADAPTIVE
#else
#define WINDOW_IS_CONSTANT 0
#endif

typedef struct {
    global const source_t *image;
    global target_t *target;
    divisor_t divisor;
    bool streaming;
    index_t distance; /* of prefetches */
    int hidden_zero;  /* for throttle() */
} pixel_t;

/* The first channel of vector v, in the block that is due at channel `first`. */
INLINE int channel_of(geometry_t g, int first, int v)
{
    if (g.channels >= BLOCK_CHANNELS)
        return lesser(first, g.channels - BLOCK_CHANNELS) + v * LANES;
    return lesser(v * LANES, g.channels - LANES);
}

/* The prefetch distance from the block at channel `first` of tap k. If the taps that are new to a
 * window adjoin, they are prefetched as one run from first to last, which memory serves faster. */
INLINE index_t tap_distance(geometry_t g, pixel_t pixel, span_t taps, int k, int first)
{
    const bool is_one_run = !CLPOOL_BACKWARD && !CLPOOL_ADAPTIVE && g.w.stride <= g.w.window &&
                            g.w.dilation == 1 && g.source.w == g.channels;
    const int new_tap = k - (taps.count - g.w.stride);
    return pixel.distance +
           (is_one_run ? new_tap * (BLOCK_CHANNELS - g.source.w) + (index_t)first * (g.w.stride - 1)
                       : 0);
}

INLINE void add_tap(geometry_t g, pixel_t pixel, taps_t taps, int first, int i, int j, int k,
                    sum_tv *sums)
{
    const int d = tap_source(g.d, taps.d, i);
    const int h = tap_source(g.h, taps.h, j);
    const int w = tap_source(g.w, taps.w, k);
    const sum_t weight = source_weight(g.d, d) * source_weight(g.h, h) * source_weight(g.w, w);
    const bool is_new = is_first_use(g.d, taps.d, i) && is_first_use(g.h, taps.h, j) &&
                        is_first_use(g.w, taps.w, k);
    global const source_t *tap = pixel.image + d * g.source.d + h * g.source.h + w * g.source.w;
    FOR_EACH (v, CLPOOL_VECTORS) {
        global const source_t *from = tap + channel_of(g, first, v);
        if (is_new && v * LANES % CACHE_LINE_SOURCES == 0)
            prefetch_at(from + tap_distance(g, pixel, taps.w, k, first));
        sums[v] += load_sumv(from, g.scaling) * weight;
    }
}

INLINE void pool_pixel(geometry_t g, pixel_t pixel, taps_t taps, int *zero)
{
    for (int first = 0; first < g.channels; first += BLOCK_CHANNELS) {
        pixel_t block = pixel;
        block.image += *zero;
        sum_tv sums[CLPOOL_VECTORS];
        FOR_EACH (v, CLPOOL_VECTORS)
            sums[v] = 0;
        for (int i = 0; i < taps.d.count; i++)
            for (int j = 0; j < taps.h.count; j++)
                for (int k = 0; k < taps.w.count; k++)
                    add_tap(g, block, taps, first, i, j, k, sums);
        if (CLPOOL_THROTTLED && pixel.streaming)
            *zero = throttle(sums[CLPOOL_VECTORS - 1], pixel.hidden_zero);
        FOR_EACH (v, CLPOOL_VECTORS)
            store_results(pixel.target + channel_of(g, first, v),
                          finishv(sums[v], (divisor_tv)pixel.divisor, g.scaling), LANES,
                          pixel.streaming);
    }
}

/* Prefetches lead by a whole number of windows, and so skip what no window reads. A window has
 * several rows as a rule, which share the lead. */
INLINE distance_t plan_prefetches(geometry_t g)
{
    const index_t step = g.source.w * g.w.stride;
    if (CLPOOL_BACKWARD || CLPOOL_ADAPTIVE || step <= 0)
        return (distance_t){PREFETCH_DISTANCE, PREFETCH_DISTANCE};
    const int windows = (int)((PREFETCH_DISTANCE + step - 1) / step);
    return distance_ahead(windows, g.w.outputs, step, g.source.h * g.h.stride);
}

INLINE void pool_units(geometry_t g, global const source_t *source, global target_t *target,
                       index_t batch, bool streaming, int hidden_zero)
{
    const int width = target_count(g.w);
    const int tile = g.tiling[SLOT_TILE_WIDTH];
    const distance_t distances = plan_prefetches(g);
    int zero = 0;
    for (units_t units =
             share_of_grid(batch, 1, target_count(g.d), target_count(g.h), divide_up(width, tile));
         units.left > 0; next_unit(&units)) {
        position_t at = present_unit(units);
        const divisor_t divisor = target_divisor(g.d, at.d) * target_divisor(g.h, at.h);
        const int end = lesser(at.w * tile + tile, width);
        taps_t taps = {taps_of(g.d, at.d), taps_of(g.h, at.h)};
        for (at.w *= tile; at.w < end; at.w++) {
            const pixel_t pixel = {
                source + at.n * g.source.n,          target + offset_at(g.target, at),
                divisor * target_divisor(g.w, at.w), streaming,
                distance_at(distances, at.w),        hidden_zero};
            taps.w = taps_of(g.w, at.w);
            /* Most pixels have the usual window, which the compiler can then unroll. */
            const taps_t usual = {usual_taps(g.d, taps.d), usual_taps(g.h, taps.h),
                                  usual_taps(g.w, taps.w)};
            if (WINDOW_IS_CONSTANT && taps.d.count == usual.d.count &&
                taps.h.count == usual.h.count && taps.w.count == usual.w.count)
                pool_pixel(g, pixel, usual, &zero);
            else
                pool_pixel(g, pixel, taps, &zero);
        }
    }
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    const geometry_t g = bind_window(argument);
    source += source_offset;
    target += target_offset;
    const bool streaming = should_stream(g, batch, target, g.channels | g.target.w);
    /* In one copy of the loops, a job that is not throttled would still wait for the test. */
    if (CLPOOL_THROTTLED && !streaming)
        pool_units(g, source, target, batch, false, 0);
    else
        pool_units(g, source, target, batch, streaming, argument.channels < 0);
}
