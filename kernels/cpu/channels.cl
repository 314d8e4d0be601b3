/* Large windows that barely overlap, such as global and adaptive ones, channels last, forward.
 *
 * An item reads a few pixels side by side, each from its first channel to its last, and adds them
 * to an array of sums. So memory is read in order, however many channels there are. There are at
 * least LANES of them, and the first and last vectors may overlap their neighbours. The pixels are
 * adjacent, or in a long row they come from as many streams, each a part of the row.
 *
 * A row's windows may overlap by whole strides. Each is then the sum of CLPOOL_SEGMENTS segments,
 * one stride wide, and keeps all but the first of them for the next.
 *
 * The padding is zeros. A work unit has at most CLPOOL_TILE_VECTORS vectors of channels.
 * With CLPOOL_IN_REGISTERS it has exactly that many, and the streams' sums stay in registers.
 * CLPOOL_LONG_SUMS is the levels of the sums' cascade, or 0.
 *
 * Lint with: -DCLPOOL_NATIVE_CPU=1 -DCLPOOL_LONG_SUMS=1 -DCLPOOL_SPLIT=1 -DCLPOOL_TILE_VECTORS=8
 * Lint with: -DCLPOOL_SEGMENTS=2 -DCLPOOL_IN_REGISTERS=0
 */
#define FLOAT_LEVELS (CLPOOL_LONG_SUMS ? CLPOOL_LONG_SUMS : 1)
#include "cpu/channels.h"
#include "cpu/parts.h"

#define MOST_VECTORS (CLPOOL_TILE_VECTORS + 1) /* with a skew */

/* A skew aligns a tile's loads, for one more vector. This many are worth it. */
#define SHORTEST_SKEWED 12

typedef struct {
    int channels, vectors;
    int skew; /* the lanes by which the tile starts past an aligned address */
    local sum_tv *recent;
    local cascade_tv *earlier;
    bool is_far; /* whether the source is too large for the cache */
    int terms;   /* in `recent` */
} channel_sums_t;

INLINE int channel_of(const channel_sums_t *sums, int v)
{
    return vector_start(v * LANES - sums->skew, sums->channels);
}

INLINE void carry(channel_sums_t *sums)
{
    for (int v = 0; v < sums->vectors; v++) {
        cascade_tv earlier = sums->earlier[v];
        cascade_addv(&earlier, sums->recent[v]);
        sums->earlier[v] = earlier;
        sums->recent[v] = NOTHING;
    }
    sums->terms = 0;
}

INLINE void count_terms(channel_sums_t *sums, int terms)
{
    if (CLPOOL_LONG_SUMS && (sums->terms += terms) == BLOCK_TERMS)
        carry(sums);
}

INLINE sum_tv sum_of_pixels(geometry_t g, global const source_t *from, int count, index_t apart)
{
    sum_tv sum = NOTHING;
    FOR_EACH (i, count)
        sum += load_sumv(from + i * apart, g.scaling);
    return sum;
}

/* Adds `count` pixels that are `apart`, and prefetches what lies `distance` beyond them. If that is
 * one run, it is prefetched from first to last, which memory serves faster. */
INLINE void add_pixels(geometry_t g, channel_sums_t *sums, global const source_t *pixel, int count,
                       index_t apart, index_t distance)
{
    for (int v = 0; v < sums->vectors; v++) {
        global const source_t *from = pixel + channel_of(sums, v);
        sums->recent[v] += sum_of_pixels(g, from, count, apart);
        if (apart == sums->channels) {
            FOR_EACH (i, divide_up(count * LANES, CACHE_LINE_SOURCES))
                prefetch_at(pixel + distance + v * count * LANES + i * CACHE_LINE_SOURCES);
        } else if (v * LANES % CACHE_LINE_SOURCES == 0) {
            FOR_EACH (i, count)
                prefetch_at(from + distance + i * apart);
        }
    }
    count_terms(sums, 1);
}

/* Adds the next `count` pixels of each of PIXELS_AT_ONCE streams that are `apart`. */
INLINE void add_streams(geometry_t g, channel_sums_t *sums, global const source_t *pixel, int count,
                        index_t step, index_t apart, bool prefetches)
{
#if CLPOOL_IN_REGISTERS
    sum_tv held[CLPOOL_TILE_VECTORS];
    FOR_EACH (v, CLPOOL_TILE_VECTORS)
        held[v] = sums->recent[v];
    for (int k = 0; k < count; k++, pixel += step) {
        FOR_EACH (v, CLPOOL_TILE_VECTORS) {
            global const source_t *from = pixel + channel_of(sums, v);
            held[v] += sum_of_pixels(g, from, PIXELS_AT_ONCE, apart);
            FOR_EACH (i, PIXELS_AT_ONCE)
                if (prefetches && v * LANES % CACHE_LINE_SOURCES == 0)
                    prefetch_at(from + i * apart + PREFETCH_DISTANCE / PIXELS_AT_ONCE);
        }
    }
    FOR_EACH (v, CLPOOL_TILE_VECTORS)
        sums->recent[v] = held[v];
#else
    /* Only the first and the last vector are out of step, which keeps the loop's tests few. */
    const int last = sums->vectors - 1;
    for (int k = 0; k < count; k++, pixel += step) {
        sums->recent[0] += sum_of_pixels(g, pixel, PIXELS_AT_ONCE, apart);
        for (int v = 1; v < last; v++)
            sums->recent[v] +=
                sum_of_pixels(g, pixel - sums->skew + v * LANES, PIXELS_AT_ONCE, apart);
        if (last > 0)
            sums->recent[last] +=
                sum_of_pixels(g, pixel + channel_of(sums, last), PIXELS_AT_ONCE, apart);
    }
#endif
    count_terms(sums, count);
}

/* Long rows are prefetched some pixels ahead. For short ones, the distance is about that to the
 * same row of the next window, which after a row's last window is the first of the rows below. */
INLINE index_t prefetch_distance(geometry_t g, taps_t taps, int channels)
{
    const index_t step = taps.w.step * g.source.w;
    if (g.h.window == 1 || g.w.window * step >= PREFETCH_DISTANCE)
        return step * PIXELS_AT_ONCE * divide_up(PREFETCH_DISTANCE / PIXELS_AT_ONCE, channels);
    const bool ends_row = taps.w.first + taps.w.count >= g.w.size;
    return taps.w.count * step + (ends_row ? (taps.h.count - 2) * g.source.h : 0);
}

INLINE void add_row(geometry_t g, channel_sums_t *sums, global const source_t *row, taps_t taps)
{
    const index_t distance = prefetch_distance(g, taps, sums->channels);
    const index_t step = taps.w.step * g.source.w;
    row += taps.w.first * g.source.w;
    const int length = taps.w.count / PIXELS_AT_ONCE;
    /* The tile at hand follows the batch, which must not change the order of the additions. */
    if (splits_row(length, g.tiling[SLOT_WIDEST_TILE], sizeof(source_t))) {
        for (int k = 0, count; k < length; k += count) {
            count = CLPOOL_LONG_SUMS ? lesser(length - k, BLOCK_TERMS - sums->terms) : length;
            /* A core's own prefetcher falls behind short pixels whose loads cross cache lines. */
            if (CLPOOL_IN_REGISTERS && sums->is_far && (size_t)row % sizeof(source_tv) != 0)
                add_streams(g, sums, row + k * step, count, step, length * step, true);
            else
                add_streams(g, sums, row + k * step, count, step, length * step, false);
        }
    } else {
        for (int k = 0; k < length; k++)
            add_pixels(g, sums, row + k * PIXELS_AT_ONCE * step, PIXELS_AT_ONCE, step, distance);
    }
    row += length * step * PIXELS_AT_ONCE;
#pragma unroll
    for (int count = PIXELS_AT_ONCE / 2; count > 0; count /= 2) {
        if (taps.w.count & count)
            add_pixels(g, sums, row, count, step, distance);
        row += (taps.w.count & count) * step;
    }
}

/* Leaves the sums in `recent`. */
INLINE void sum_taps(geometry_t g, channel_sums_t *sums, global const source_t *image, taps_t taps)
{
    sums->terms = 0;
    for (int v = 0; v < sums->vectors; v++) {
        sums->recent[v] = 0;
        if (CLPOOL_LONG_SUMS)
            sums->earlier[v] = (cascade_tv){0};
    }
    for (int i = 0; i < taps.d.count; i++)
        for (int j = 0; j < taps.h.count; j++)
            add_row(g, sums, image + row_offset(g, taps, i, j), taps);
    for (int v = 0; CLPOOL_LONG_SUMS && v < sums->vectors; v++) {
        const cascade_tv earlier = sums->earlier[v];
        sums->recent[v] += cascade_totalv(&earlier);
    }
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    local sum_tv segments[CLPOOL_SEGMENTS * MOST_VECTORS];
    local cascade_tv earlier[CLPOOL_LONG_SUMS ? MOST_VECTORS : 1];
    const geometry_t g = bind_geometry(argument);
    geometry_t segmented = g; /* the layer whose windows are the segments */
    segmented.w.window /= CLPOOL_SEGMENTS;
    segmented.w.outputs += CLPOOL_SEGMENTS - 1;
    const int tile = batch >= (index_t)get_global_size(0) ? g.tiling[SLOT_WIDEST_TILE]
                                                          : g.tiling[SLOT_TILE_CHANNELS];
    const bool is_skewed =
        !CLPOOL_IN_REGISTERS && g.source.w % LANES == 0 && tile >= SHORTEST_SKEWED * LANES;
    int kept = 0;
    for (units_t units = share_of_grid(batch, divide_up(g.channels, tile), g.d.outputs,
                                       g.h.outputs * PARTS(g), g.w.outputs);
         units.left > 0; next_unit(&units)) {
        position_t at = present_unit(units);
        const int part = pop_part(g, &at.h);
        at.c = lesser(at.c * tile, g.channels - tile);
        global const source_t *image = source + source_offset + at.n * g.source.n + at.c;
        const int skew = is_skewed ? (int)((size_t)image / sizeof(source_t) % LANES) : 0;
        channel_sums_t sums = {tile, divide_up(tile + skew, LANES), skew, segments, earlier};
        sums.is_far = outgrows_cache(g, batch);
        for (int s = at.w > 0 ? kept : 0; s < CLPOOL_SEGMENTS; s++) {
            const position_t segment = {.d = at.d, .h = at.h, .w = at.w + s};
            sums.recent = segments + segment.w % CLPOOL_SEGMENTS * MOST_VECTORS;
            sum_taps(g, &sums, image, taps_of_part(segmented, segment, part));
        }
        kept = CLPOOL_SEGMENTS - 1;
        const divisor_tv divisor = divisor_at(g, at.d, at.h, at.w);
        for (int v = 0; v < sums.vectors; v++) {
            const int c = channel_of(&sums, v);
            sum_tv sum = NOTHING;
            FOR_EACH (s, CLPOOL_SEGMENTS)
                sum += segments[(at.w + s) % CLPOOL_SEGMENTS * MOST_VECTORS + v];
            if (CLPOOL_SPLIT)
                *(global unaligned_sum_tv *)(scratch + part_offset(g, at, part) + c) = sum;
            else
                store_results(target + target_offset + offset_at(g.target, at) + c,
                              finishv(sum, divisor, g.scaling), LANES, CACHED);
        }
    }
}
