/* Channels last, either direction: each target pixel sums its window in full, with CLPOOL_VECTORS
 * vectors of channels held in registers. Sums are short enough to need no cascade.
 *
 * There are at least LANES channels, and the last vectors of a pixel overlap those before them.
 *
 * Lint with: -DCLPOOL_NATIVE_CPU=1 -DCLPOOL_VECTORS=4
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
    streaming_t streaming;
} pixel_t;

/* The first channel of vector v, in the block that is due at channel `first`. */
INLINE int channel_of(geometry_t g, int first, int v)
{
    if (g.channels >= BLOCK_CHANNELS)
        return lesser(first, g.channels - BLOCK_CHANNELS) + v * LANES;
    return lesser(v * LANES, g.channels - LANES);
}

INLINE void add_tap(geometry_t g, global const source_t *image, taps_t taps, int first, int i,
                    int j, int k, sum_tv *sums)
{
    const int d = tap_source(g.d, taps.d, i);
    const int h = tap_source(g.h, taps.h, j);
    const int w = tap_source(g.w, taps.w, k);
    const sum_t weight = source_weight(g.d, d) * source_weight(g.h, h) * source_weight(g.w, w);
    global const source_t *tap = image + d * g.source.d + h * g.source.h + w * g.source.w;
    FOR_EACH (v, CLPOOL_VECTORS)
        sums[v] += load_sumv(tap + channel_of(g, first, v), g.scaling) * weight;
}

INLINE void prefetch_block(geometry_t g, global const source_t *image, taps_t taps, int first)
{
    for (int i = first_new_tap(g.d, taps.d); i < taps.d.count; i++)
        for (int j = first_new_tap(g.h, taps.h); j < taps.h.count; j++)
            for (int k = first_new_tap(g.w, taps.w); k < taps.w.count; k++)
                FOR_EACH (v, CLPOOL_VECTORS)
                    if (v * LANES % CACHE_LINE_SOURCES == 0)
                        prefetch_at(image + row_offset(g, taps, i, j) +
                                    tap_source(g.w, taps.w, k) * g.source.w +
                                    channel_of(g, first, v) + PREFETCH_DISTANCE);
}

INLINE void write_block(geometry_t g, pixel_t pixel, int first, const sum_tv *sums,
                        streaming_t streaming)
{
    FOR_EACH (v, CLPOOL_VECTORS)
        store_results(pixel.target + channel_of(g, first, v),
                      finishv(sums[v], (divisor_tv)pixel.divisor, g.scaling), LANES, streaming);
}

INLINE void pool_pixel(geometry_t g, pixel_t pixel, taps_t taps)
{
    for (int first = 0; first < g.channels; first += BLOCK_CHANNELS) {
        sum_tv sums[CLPOOL_VECTORS];
        FOR_EACH (v, CLPOOL_VECTORS)
            sums[v] = 0;
        prefetch_block(g, pixel.image, taps, first);
        for (int i = 0; i < taps.d.count; i++)
            for (int j = 0; j < taps.h.count; j++)
                for (int k = 0; k < taps.w.count; k++)
                    add_tap(g, pixel.image, taps, first, i, j, k, sums);
        /* Tested once, a block's stores follow each other with no branch in between. */
        if (pixel.streaming == STREAMED)
            write_block(g, pixel, first, sums, STREAMED);
        else
            write_block(g, pixel, first, sums, pixel.streaming);
    }
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    const geometry_t g = bind_window(argument);
    const int width = target_count(g.w);
    const int tile = g.tiling[SLOT_TILE_WIDTH];
    target += target_offset;
    const streaming_t streaming = should_stream(g, batch, target, g.channels | g.target.w);
    for (units_t units =
             share_of_grid(batch, 1, target_count(g.d), target_count(g.h), divide_up(width, tile));
         units.left > 0; next_unit(&units)) {
        position_t at = present_unit(units);
        const divisor_t divisor = target_divisor(g.d, at.d) * target_divisor(g.h, at.h);
        const int end = lesser(at.w * tile + tile, width);
        taps_t taps = {taps_of(g.d, at.d), taps_of(g.h, at.h)};
        for (at.w *= tile; at.w < end; at.w++) {
            const pixel_t pixel = {source + source_offset + at.n * g.source.n,
                                   target + offset_at(g.target, at),
                                   divisor * target_divisor(g.w, at.w), streaming};
            taps.w = taps_of(g.w, at.w);
            /* Most pixels have the usual window, which the compiler can then unroll. */
            const taps_t usual = {usual_taps(g.d, taps.d), usual_taps(g.h, taps.h),
                                  usual_taps(g.w, taps.w)};
            if (WINDOW_IS_CONSTANT && taps.d.count == usual.d.count &&
                taps.h.count == usual.h.count && taps.w.count == usual.w.count)
                pool_pixel(g, pixel, usual);
            else
                pool_pixel(g, pixel, taps);
        }
    }
}
