/* A band: some rows of one tile of one target plane. Each row's sources are summed over the
 * window's depth and height into the line. This file sums each window's height in full. */
#include "cpu/lines/width.h"

typedef struct {
    line_t line;
    global const source_t *source; /* the tile's first source, in row 0 of depth 0 */
    global target_t *target;       /* the tile's first target, in row 0 */
    global const source_t *end;    /* of the source, up to which a short row's load may run on */
    span_t depths;
    sum_t divisor; /* of the depth */
    int first_row, end_row;
} band_t;

INLINE int source_length(geometry_t g, const band_t *band)
{
    return band->line.sources * pixel_length(g);
}

/* The flat index of a vector of sources. */
INLINE int source_vector(geometry_t g, const band_t *band, int v)
{
    return vector_start(v * LANES, source_length(g, band));
}

/* A vector of one source row, summed over the window's depth. */
INLINE sum_tv depth_sum(geometry_t g, const band_t *band, int row, int x)
{
    const int length = source_length(g, band);
    global const source_t *from = band->source + row * g.source.h + x;
    sum_tv sum = band->depths.count > 0 ? NOTHING : (sum_tv)0;
    prefetch_at(from + tap_source(g.d, band->depths, band->depths.count - 1) * g.source.d +
                band->line.source_distance);
    for (int i = 0; i < band->depths.count; i++) {
        const int d = tap_source(g.d, band->depths, i);
        global const source_t *at = from + d * g.source.d;
        const bool is_whole = !CLPOOL_SHORT_ROWS || length >= LANES ||
                              (g.tiling[SLOT_SOURCE_IS_DENSE] && band->end - at >= LANES);
        const sum_tv values =
            is_whole ? load_sumv(at, g.scaling) : widenv(load_within(at, 0, length), g.scaling);
        sum += values * (source_weight(g.d, d) * source_weight(g.h, row));
    }
    return sum;
}

INLINE void write_row(geometry_t g, const band_t *band, int row)
{
    write_targets(g, band->line, band->target + row * g.target.h,
                  band->divisor * target_divisor(g.h, row));
}

INLINE void fill_line(geometry_t g, const band_t *band, int row, span_t taps)
{
    for (int v = 0; v * LANES < source_length(g, band); v++) {
        const int x = source_vector(g, band, v);
        sum_tv sum = 0;
        for (int j = 0; j < taps.count; j++)
            sum += depth_sum(g, band, tap_source(g.h, taps, j), x);
#if CLPOOL_BACKWARD
        if (divides_sources(g))
            sum = divide_by_floatv(sum, band->divisor * target_divisor(g.h, row) *
                                            column_divisors(g, band->line, x));
#endif
        put_sources(g, band->line, x, sum);
    }
}

/* Backward, the rows under one stride often have the same sources, and so the same line. */
INLINE void pool_directly(geometry_t g, const band_t *band)
{
    span_t held = {0, -1, 0};
    for (int row = band->first_row; row < band->end_row; row++) {
        const span_t taps = taps_of(g.h, row);
        if (!CLPOOL_BACKWARD || taps.first != held.first || taps.count != held.count)
            fill_line(g, band, row, taps);
        held = taps;
        write_row(g, band, row);
    }
}
