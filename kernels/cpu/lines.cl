/* Contiguous rows, either direction, summed separably. For each target row:
 *
 *     source rows --(sum over depth and height)--> line --(sum along width)--> target row
 *                    band.h, or sliding.h          line.h  width.h
 *
 * CLPOOL_SLIDING chooses sliding.h. Unless CLPOOL_SHORT_ROWS is set, each tile's sources fill a
 * vector. Unless CLPOOL_DEEP is, each target has one source in depth.
 *
 * Lint with: -DCLPOOL_NATIVE_CPU=1 -DCLPOOL_SLIDING=1 -DCLPOOL_DEEP=1
 * Lint with: -DCLPOOL_LOCAL_VECTORS=1024 -DCLPOOL_SHORT_ROWS=1
 */
#include "cpu/lines/sliding.h"

INLINE void pool_band(geometry_t g, const band_t *band, WORKING sum_tv *ring)
{
    if (CLPOOL_SLIDING)
        pool_sliding(g, band, ring);
    else
        pool_directly(g, band);
}

INLINE streaming_t streams_rows(geometry_t g, index_t batch, global const target_t *target)
{
    const index_t tiles = target_count(g.w) * g.target.w | g.tiling[SLOT_TILE_WIDTH] * g.target.w;
    const index_t planes = g.channels > 1 ? g.target.c : 0;
    return should_stream(g, batch, target, tiles | planes);
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    const geometry_t g = bind_geometry(argument);
    const index_t length = g.tiling[SLOT_LINE_VECTORS];
    DECLARE_WORKING_MEMORY(memory, LINE_ARRAYS * length + g.tiling[SLOT_RING_VECTORS]);
    WORKING sum_tv *ring = memory + LINE_ARRAYS * length;
    const int width = target_count(g.w);
    const int height = target_count(g.h);
    const int tile_width = g.tiling[SLOT_TILE_WIDTH];
    const int band_height = g.tiling[SLOT_BAND_HEIGHT];
    const int bands = divide_up(height, band_height);
    band_t band = {.end = source + source_offset + batch * g.source.n,
                   .line = {.sums = (WORKING sum_t *)(memory + LINE_SUMS * length),
                            .values = (WORKING sum_t *)(memory + LINE_VALUES * length),
                            .divisors = (WORKING sum_t *)(memory + LINE_DIVISORS * length),
                            .firsts = (WORKING int *)(memory + LINE_FIRSTS * length),
                            .counts = (WORKING int *)(memory + LINE_COUNTS * length),
                            .source_distance = distance_in_rows(g.source.h),
                            .target_distance = distance_in_rows(g.target.h),
                            .streaming = streams_rows(g, batch, target + target_offset)}};
    int prepared = -1;
    /* Tiles are outside even the batch, since each change of tile prepares the line again. */
    for (units_t units = share_of_grid(divide_up(width, tile_width) * batch, g.channels,
                                       target_count(g.d), bands, 1);
         units.left > 0; next_unit(&units)) {
        position_t at = present_unit(units);
        at.w = width > tile_width ? (int)(at.n / batch) * tile_width : 0;
        at.n = width > tile_width ? at.n % batch : at.n;
        set_tile(&band.line, g.w, at.w, lesser(tile_width, width - at.w));
        if (prepared != at.w)
            prepare_line(g, band.line);
        prepared = at.w;
        band.first_row = at.h * band_height;
        /* The item takes its adjoining bands as one, which saves starting each. That changes no
         * sum, since each band starts a block of sliding.h. */
        while (units.left > 1 && present_unit(units).h + 1 < bands)
            next_unit(&units);
        band.end_row = (int)min((present_unit(units).h + 1L) * band_height, (index_t)height);
        at.h = 0;
        band.source = source + source_offset + at.n * g.source.n + at.c * g.source.c +
                      band.line.first_source * g.source.w;
        band.target = target + target_offset + offset_at(g.target, at);
        band.depths = taps_of(g.d, at.d);
        band.divisor = target_divisor(g.d, at.d);
        /* Given the usual depth as a constant, the compiler unrolls it. */
        if (!CLPOOL_DEEP || (CLPOOL_SPECIALISED && band.depths.count == g.d.window)) {
            band_t usual = band;
            usual.depths.count = CLPOOL_DEEP ? g.d.window : 1;
            pool_band(g, &usual, ring);
        } else {
            pool_band(g, &band, ring);
        }
    }
}
