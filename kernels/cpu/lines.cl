/* Contiguous rows, either direction, summed separably. For each target row:
 *
 *     source rows --(sum over depth and height)--> line --(sum along width)--> target row
 *                    band.h, or sliding.h          line.h  width.h
 *
 * CLPOOL_SLIDING chooses sliding.h. Unless CLPOOL_SHORT_ROWS is set, each tile's sources fill a
 * vector. Unless CLPOOL_DEEP is, each target has one source in depth.
 *
 * Shuffles need constant patterns in every build. So CLPOOL_PIXEL is a pixel's length if a vector
 * holds it, and CLPOOL_TAP_STEP is tap_step() if that is less than a vector. Otherwise they are 0.
 *
 * Lint with: -DCLPOOL_NATIVE_CPU=1 -DCLPOOL_SLIDING=1 -DCLPOOL_DEEP=1 -DCLPOOL_SHORT_ROWS=1
 * Lint with: -DCLPOOL_LOCAL_VECTORS=1024 -DCLPOOL_PIXEL=1 -DCLPOOL_TAP_STEP=1
 * Lint with: -DCLPOOL_WINDOW_BLOCKS=0
 */
#include "cpu/lines/sliding.h"

/* Backward, the rows under one stride often have the same sources, and so the same line. */
INLINE void pool_band(geometry_t g, const band_t *band)
{
    sliding_t sliding = {0};
    span_t held = {0, -1, 0};
    for (int row = band->first_row; row < band->end_row; row++) {
        const span_t taps = taps_of(g.h, row);
        const bool is_copied = has_copies(g.h, row);
        if (!CLPOOL_BACKWARD || is_copied || taps.first != held.first || taps.count != held.count) {
            if (is_copied) {
                fill_line_with_copies(g, band, row);
                sliding.middle.count = 0; /* that overwrote the middle's sum */
            } else if (CLPOOL_SLIDING) {
                slide(g, band, &sliding, taps);
            } else {
                fill_line(g, band, row, taps);
            }
            sum_line(g, band->line);
        }
        held = (span_t){taps.first, is_copied ? -1 : taps.count, 0}; /* -1 matches no row */
        write_targets(g, band->line, band->target + row * g.target.h,
                      band->divisor * target_divisor(g.h, row));
    }
}

INLINE WORKING sum_t *line_array(geometry_t g, WORKING sum_tv *memory, int array)
{
    return (WORKING sum_t *)(memory + array * g.tiling[SLOT_LINE_VECTORS] + LINE_LEAD_VECTORS);
}

/* Moves a band on to a tile. Its sources start on a whole vector, so that no store of them crosses
 * a cache line. */
INLINE void start_tile(geometry_t g, band_t *band, WORKING sum_tv *memory, int first, int count)
{
    set_tile(&band->line, g.w, first, count);
    band->line.values =
        line_array(g, memory, LINE_VALUES) + (-sources_start(g, band->line) & (LANES - 1));
}

INLINE streaming_t streams_rows(geometry_t g, index_t batch, global const target_t *target)
{
    const index_t tiles = target_count(g.w) * g.target.w | g.tiling[SLOT_TILE_WIDTH] * g.target.w;
    const index_t planes = g.channels > 1 ? g.target.c : 0;
    return should_stream(g, batch, target, tiles | planes);
}

/* The working memory before the rows of sums. */
INLINE index_t line_vectors(geometry_t g)
{
    return (index_t)LINE_ARRAYS(CLPOOL_ADAPTIVE) * g.tiling[SLOT_LINE_VECTORS];
}

/* Tiles are outside even the batch, since each change of tile prepares the line again. */
INLINE units_t share_of_bands(geometry_t g, index_t batch)
{
    return share_of_grid(divide_up(target_count(g.w), g.tiling[SLOT_TILE_WIDTH]) * batch,
                         g.channels, target_count(g.d),
                         divide_up(target_count(g.h), g.tiling[SLOT_BAND_HEIGHT]), 1);
}

KERNEL_BODY void pool_bands(global const source_t *source, global target_t *target, index_t batch,
                            geometry_t argument, units_t units, WORKING sum_tv *memory)
{
    const geometry_t g = bind_geometry(argument);
    const int width = target_count(g.w);
    const int height = target_count(g.h);
    const int tile_width = g.tiling[SLOT_TILE_WIDTH];
    const int band_height = g.tiling[SLOT_BAND_HEIGHT];
    const int bands = divide_up(height, band_height);
    band_t band = {.end = source + batch * g.source.n,
                   .rows = memory + line_vectors(g),
                   .line = {.sums = line_array(g, memory, LINE_SUMS),
                            .divisors = line_array(g, memory, LINE_DIVISORS),
                            .bins = line_array(g, memory, LINE_BINS),
                            .firsts = (WORKING int *)line_array(g, memory, LINE_FIRSTS),
                            .extra_taps = (WORKING int *)line_array(g, memory, LINE_EXTRA_TAPS),
                            .source_distance = distance_in_rows(g.source.h),
                            .target_distance = distance_in_rows(g.target.h),
                            .streaming = streams_rows(g, batch, target)}};
    int prepared = -1;
    for (; units.left > 0; next_unit(&units)) {
        position_t at = present_unit(units);
        at.w = width > tile_width ? (int)(at.n / batch) * tile_width : 0;
        at.n = width > tile_width ? at.n % batch : at.n;
        start_tile(g, &band, memory, at.w, lesser(tile_width, width - at.w));
        if (prepared != at.w) {
            prepare_line(g, band.line);
            for (int v = 0; g.tiling[SLOT_ROW_VECTORS] > 0 && v < source_vectors(g, &band); v++)
                row_of_sums(g, &band, ROW_ZEROS)[v] = 0;
        }
        prepared = at.w;
        band.first_row = at.h * band_height;
        /* The item takes its adjoining bands as one, which saves starting each. */
        while (units.left > 1 && present_unit(units).h + 1 < bands)
            next_unit(&units);
        band.end_row = (int)min((present_unit(units).h + 1L) * band_height, (index_t)height);
        at.h = 0;
        band.source =
            source + at.n * g.source.n + at.c * g.source.c + band.line.first_source * g.source.w;
        band.target = target + offset_at(g.target, at);
        band.depths = taps_of(g.d, at.d);
        band.divisor = target_divisor(g.d, at.d);
        /* Given the usual depth as a constant, the compiler unrolls it. */
        if (!CLPOOL_DEEP || (CLPOOL_SPECIALISED && band.depths.count == g.d.window)) {
            band_t usual = band;
            usual.depths.count = CLPOOL_DEEP ? g.d.window : 1;
            pool_band(g, &usual);
        } else {
            pool_band(g, &band);
        }
    }
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    const geometry_t g = bind_geometry(argument);
    DECLARE_WORKING_MEMORY(memory, line_vectors(g) + g.tiling[SLOT_ROW_VECTORS]);
    pool_bands(source + source_offset, target + target_offset, batch, argument,
               share_of_bands(g, batch), memory);
}
