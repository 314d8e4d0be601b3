/* Large windows that barely overlap, such as global and adaptive ones, channels last, forward.
 *
 * An item reads STREAMS pixels side by side, each from its first channel to its last, and adds them
 * to a line of partial sums. So memory is read in a few long streams, however many channels there
 * are. There are at least LANES of them, and the last vector overlaps the one before.
 *
 * The padding is zeros. CLPOOL_LONG_SUMS cascades the sums, and CLPOOL_SPLIT is as in parts.h.
 *
 * Lint with: -DCLPOOL_MEMORY_HINTS=1 -DCLPOOL_LONG_SUMS=1 -DCLPOOL_SPLIT=1 -DCLPOOL_TILE_VECTORS=8
 */
#include "cpu/parts.h"

#define TILE_CHANNELS(g) ((g).tiling[1]) /* of a work unit; at most CLPOOL_TILE_VECTORS vectors */

#define STREAMS 4

typedef struct {
    int first_channel;
    local sum_tv *recent;
    local cascade_tv *earlier;
    int terms; /* in `recent` */
} sums_t;

INLINE int tile_vectors(geometry_t g)
{
    return divide_up(TILE_CHANNELS(g), LANES);
}

INLINE int channel_of(geometry_t g, const sums_t *sums, int v)
{
    return sums->first_channel + lesser(v * LANES, TILE_CHANNELS(g) - LANES);
}

INLINE void carry(geometry_t g, sums_t *sums)
{
    for (int v = 0; v < tile_vectors(g); v++) {
        cascade_tv earlier = sums->earlier[v];
        cascade_addv(&earlier, sums->recent[v]);
        sums->earlier[v] = earlier;
        sums->recent[v] = NOTHING;
    }
    sums->terms = 0;
}

/* Adds `count` pixels that are `apart`, and fetches what lies `lead` beyond them. */
INLINE void add_pixels(geometry_t g, sums_t *sums, global const element_t *pixel, int count,
                       index_t apart, index_t lead)
{
    for (int v = 0; v < tile_vectors(g); v++) {
        global const element_t *from = pixel + channel_of(g, sums, v);
        sum_tv sum = NOTHING;
        FOR_EACH (s, count) {
            fetch_ahead(from + s * apart + lead);
            sum += load_sumv(from + s * apart, g.scaling);
        }
        sums->recent[v] += sum;
    }
    if (CLPOOL_LONG_SUMS && ++sums->terms == 2 * CASCADE_BLOCK)
        carry(g, sums);
}

/* Each stream is one stretch of the row. */
INLINE void add_row(geometry_t g, sums_t *sums, global const element_t *row, span_t taps)
{
    const index_t step = taps.step * g.source.w;
    const int stretch = taps.count / STREAMS;
    const index_t lead = step * divide_up(LEAD / STREAMS, TILE_CHANNELS(g));
    row += taps.first * g.source.w;
    for (int k = 0; k < stretch; k++)
        add_pixels(g, sums, row + k * step, STREAMS, stretch * step, lead);
    int done = stretch * STREAMS;
    FOR_EACH (bit, 2) {
        const int count = STREAMS / 2 >> bit;
        if (taps.count & count)
            add_pixels(g, sums, row + done * step, count, step, lead);
        done += taps.count & count;
    }
}

INLINE void add_box(geometry_t g, sums_t *sums, global const element_t *image, box_t box)
{
    for (int v = 0; v < tile_vectors(g); v++) {
        sums->recent[v] = 0;
        if (CLPOOL_LONG_SUMS)
            sums->earlier[v] = (cascade_tv){0};
    }
    for (int i = 0; i < box.d.count; i++)
        for (int j = 0; j < box.h.count; j++)
            add_row(g, sums,
                    image + tap_source(g.d, box.d, i) * g.source.d +
                        tap_source(g.h, box.h, j) * g.source.h,
                    box.w);
    for (int v = 0; CLPOOL_LONG_SUMS && v < tile_vectors(g); v++) {
        const cascade_tv earlier = sums->earlier[v];
        sums->recent[v] += cascade_totalv(&earlier);
    }
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    local sum_tv recent[CLPOOL_TILE_VECTORS];
    local cascade_tv earlier[CLPOOL_LONG_SUMS ? CLPOOL_TILE_VECTORS : 1];
    const geometry_t g = bind_geometry(argument);
    const int parts = CLPOOL_SPLIT ? PARTS(g) : 1;
    const int tiles = divide_up(g.channels, TILE_CHANNELS(g));
    for (cursor_t unit = first_unit(batch * tiles, g.d.outputs, g.h.outputs, g.w.outputs, parts);
         unit.left > 0; next_unit(&unit)) {
        const index_t n = unit.at[0] / tiles;
        const int first = (int)(unit.at[0] % tiles) * TILE_CHANNELS(g);
        const int d = (int)unit.at[1];
        const int h = (int)unit.at[2];
        const int w = (int)unit.at[3];
        const int part = (int)unit.at[4];
        sums_t sums = {lesser(first, g.channels - TILE_CHANNELS(g)), recent, earlier, 0};
        add_box(g, &sums, source + source_offset + n * g.source.n, box_of(g, d, h, w, part));
        const sum_t norm = box_norm(g, d, h, w);
        global element_t *pixel = target + target_offset + n * g.target.n + d * g.target.d +
                                  h * g.target.h + w * g.target.w;
        for (int v = 0; v < tile_vectors(g); v++) {
            const int c = channel_of(g, &sums, v);
            if (CLPOOL_SPLIT)
                *(global unaligned_sum_tv *)(scratch + part_offset(g, n, d, h, w, part) + c) =
                    recent[v];
            else
                store_meanv(pixel + c, recent[v], (sum_tv)norm, g.scaling);
        }
    }
}
