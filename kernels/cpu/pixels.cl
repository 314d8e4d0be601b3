/* Channels last, any window, either direction: each target pixel sums its window in full, with
 * CLPOOL_VECTORS vectors of channels held in registers.
 *
 * There are at least LANES channels. The last vectors of a pixel overlap those before them, so that
 * none is partial.
 *
 * CLPOOL_LONG_SUMS cascades the sums, and CLPOOL_SPLIT is as in parts.h.
 *
 * Lint with: -DCLPOOL_MEMORY_HINTS=1
 * Lint with: -DCLPOOL_VECTORS=4 -DCLPOOL_LONG_SUMS=1 -DCLPOOL_SPLIT=1
 */
#include "cpu/parts.h"

#define TILE_WIDTH(g) ((g).tiling[1]) /* of a work unit, in pixels */

#define TILE_CHANNELS(g) ((g).tiling[2])
#define BLOCK_CHANNELS (CLPOOL_VECTORS * LANES)

/* A work unit: some pixels of one target row. */
typedef struct {
    global const element_t *image;
    global element_t *row;
    global sum_t *parts; /* in place of `row`, if windows are split */
    int first_channel;
    sum_t norm; /* of all but the width */
    bool streaming;
} unit_t;

/* The sums of one block of a pixel's channels. */
typedef struct {
    int channel[CLPOOL_VECTORS];
    sum_tv sum[CLPOOL_VECTORS];
    int terms; /* in `sum`, since it was last moved to `earlier` */
    cascade_tv *earlier;
} block_t;

INLINE void add_pixel(geometry_t g, block_t *block, global const element_t *pixel, sum_t norm,
                      bool is_new)
{
    FOR_EACH (v, CLPOOL_VECTORS) {
        if (is_new && v * sizeof(element_tv) % LINE_BYTES == 0)
            fetch_ahead(pixel + block->channel[v] + LEAD);
        block->sum[v] += load_sumv(pixel + block->channel[v], g.scaling) * norm;
    }
}

INLINE void carry(block_t *block)
{
    FOR_EACH (v, CLPOOL_VECTORS) {
        cascade_addv(&block->earlier[v], block->sum[v]);
        block->sum[v] = NOTHING;
    }
    block->terms = 0;
}

INLINE void add_row(geometry_t g, block_t *block, global const element_t *row, span_t taps,
                    sum_t norm, bool is_new)
{
    for (int k = 0; k < taps.count; k++) {
        const int w = tap_source(g.w, taps, k);
        add_pixel(g, block, row + w * g.source.w, norm * source_norm(g.w, w),
                  is_new && is_first_use(g.w, taps, k));
        if (CLPOOL_LONG_SUMS && ++block->terms == 2 * CASCADE_BLOCK)
            carry(block);
    }
}

INLINE void add_box(geometry_t g, block_t *block, global const element_t *image, box_t box)
{
    for (int i = 0; i < box.d.count; i++) {
        const int d = tap_source(g.d, box.d, i);
        for (int j = 0; j < box.h.count; j++) {
            const int h = tap_source(g.h, box.h, j);
            add_row(g, block, image + d * g.source.d + h * g.source.h, box.w,
                    source_norm(g.d, d) * source_norm(g.h, h),
                    is_first_use(g.d, box.d, i) && is_first_use(g.h, box.h, j));
        }
    }
}

/* Writes the block of pixel w's channels that starts at `first`. */
INLINE void pool_block(geometry_t g, const unit_t *unit, box_t box, int first, sum_t norm, int w)
{
    cascade_tv earlier[CLPOOL_VECTORS] = {{0}};
    block_t block = {.earlier = earlier};
    FOR_EACH (v, CLPOOL_VECTORS) {
        block.channel[v] = channel_of_vector(g, first, v, CLPOOL_VECTORS);
        block.sum[v] = NOTHING;
    }
    add_box(g, &block, unit->image, box);
    FOR_EACH (v, CLPOOL_VECTORS) {
        const sum_tv sum =
            block.sum[v] + (CLPOOL_LONG_SUMS ? cascade_totalv(&earlier[v]) : NOTHING);
        if (CLPOOL_SPLIT)
            *(global unaligned_sum_tv *)(unit->parts + part_offset(g, 0, 0, 0, w, 0) +
                                         block.channel[v]) = sum;
        else
            store_whole(unit->row + w * g.target.w + block.channel[v],
                        finishv(sum, (sum_tv)norm, g.scaling), unit->streaming);
    }
}

/* The sources that a target away from the edges has along an axis, or the most that it has. */
INLINE int usual_count(axis_t a)
{
    return CLPOOL_BACKWARD ? divide_up(a.window, a.stride) : a.window;
}

INLINE void pool_pixel(geometry_t g, const unit_t *unit, box_t box, int w)
{
    const sum_t norm = unit->norm * target_norm(g.w, w);
    const int first = g.channels > TILE_CHANNELS(g) ? unit->first_channel : 0;
    for (int c = first; c < lesser(first + TILE_CHANNELS(g), g.channels); c += BLOCK_CHANNELS)
        pool_block(g, unit, box, c, norm, w);
}

/* Most pixels have the usual window. Given its size as constants, the compiler unrolls it. */
INLINE void pool_pixels(geometry_t g, const unit_t *unit, int d, int h, int first, int part)
{
    for (int w = first; w < lesser(first + TILE_WIDTH(g), target_count(g.w)); w++) {
        const box_t box = box_of(g, d, h, w, part);
        const box_t usual = {{box.d.first, usual_count(g.d), box.d.step},
                             {box.h.first, usual_count(g.h), box.h.step},
                             {box.w.first, usual_count(g.w), box.w.step}};
        if (CLPOOL_SPECIALISED && !CLPOOL_ADAPTIVE && !CLPOOL_LONG_SUMS &&
            box.d.count == usual.d.count && box.h.count == usual.h.count &&
            box.w.count == usual.w.count)
            pool_pixel(g, unit, usual, w);
        else
            pool_pixel(g, unit, box, w);
    }
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    const geometry_t g = bind_geometry(argument);
    const int parts = CLPOOL_SPLIT ? PARTS(g) : 1;
    const int channel_tiles = divide_up(g.channels, TILE_CHANNELS(g));
    target += target_offset;
    const bool streaming = should_stream(g, batch, target, g.channels | g.target.w);
    for (cursor_t at =
             first_unit(batch, target_count(g.d), target_count(g.h),
                        divide_up(target_count(g.w), TILE_WIDTH(g)), parts * channel_tiles);
         at.left > 0; next_unit(&at)) {
        const index_t n = at.at[0];
        const int d = (int)at.at[1];
        const int h = (int)at.at[2];
        const int part = (int)at.at[4] / channel_tiles;
        const unit_t unit = {
            .image = source + source_offset + n * g.source.n,
            .row = target + n * g.target.n + d * g.target.d + h * g.target.h,
            .parts = scratch + part_offset(g, n, d, h, 0, part),
            .first_channel = (int)at.at[4] % channel_tiles * TILE_CHANNELS(g),
            .norm = layer_norm(g) * target_norm(g.d, d) * target_norm(g.h, h),
            .streaming = streaming,
        };
        pool_pixels(g, &unit, d, h, (int)at.at[3] * TILE_WIDTH(g), part);
    }
}
