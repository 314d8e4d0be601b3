/* A band: some rows of one tile of one target plane. Each row's sources are summed over the
 * window's depth and height into the line. This file sums each window's height in full. */
#include "cpu/lines/width.h"

typedef struct {
    line_t line;
    WORKING sum_tv *rows;          /* of sums; see lines.h */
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

INLINE int source_vectors(geometry_t g, const band_t *band)
{
    return divide_up(source_length(g, band), LANES);
}

/* The flat index of a vector of sources. */
INLINE int source_vector(geometry_t g, const band_t *band, int v)
{
    const int length = source_length(g, band);
    return CLPOOL_SHORT_ROWS ? vector_start(v * LANES, length) : lesser(v * LANES, length - LANES);
}

INLINE WORKING sum_tv *row_of_sums(geometry_t g, const band_t *band, int row)
{
    return band->rows + row * source_vectors(g, band);
}

/* A vector of the source row at a position, summed over the window's depth. It prefetches the
 * sources that are `distance` further on. */
INLINE sum_tv depth_sum(geometry_t g, const band_t *band, int position, int x, index_t distance)
{
    const int length = source_length(g, band);
    const int row = CLPOOL_BACKWARD ? position : axis_source(g.h, position);
    global const source_t *from = band->source + row * g.source.h + x;
    sum_tv sum = band->depths.count > 0 ? NOTHING : (sum_tv)0;
    prefetch_at(from + tap_source(g.d, band->depths, band->depths.count - 1) * g.source.d +
                distance);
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

INLINE void fill_line(geometry_t g, const band_t *band, int row, span_t taps)
{
    for (int v = 0; v < source_vectors(g, band); v++) {
        const int x = source_vector(g, band, v);
        sum_tv sum = 0;
        for (int j = 0; j < taps.count; j++)
            sum += depth_sum(g, band, taps.first + j * taps.step, x, band->line.source_distance);
#if CLPOOL_BACKWARD
        if (divides_sources(g))
            sum = divide_by_floatv(sum, band->divisor * target_divisor(g.h, row) *
                                            column_divisors(g, band->line, x));
#endif
        put_sources(g, band->line, x, sum);
    }
}

/* Whether a gradient's row has copies in the padding. */
INLINE bool has_copies(axis_t a, int row)
{
    const span_t own = {row, 1, 1};
    return CLPOOL_BACKWARD && copies_before(a, own).count + copies_after(a, own).count > 0;
}

/* fill_line() for such a row. It can be in a window several times. */
INLINE void fill_line_with_copies(geometry_t g, const band_t *band, int row)
{
    const span_t outputs = sources_of(g.h, row);
    const WORKING sum_tv *from = row_of_sums(g, band, ROW_ZEROS);
    WORKING sum_tv *to = row_of_sums(g, band, ROW_SPARE);
    for (int j = 0; j < outputs.count; j++) {
        const int output = outputs.first + j * outputs.step;
        const sum_t times = (sum_t)multiplicity(g.h, row, output);
        if (times == 0) /* the source may be NaN */
            continue;
        for (int v = 0; v < source_vectors(g, band); v++)
            to[v] = from[v] + times * depth_sum(g, band, output, source_vector(g, band, v), 0);
        from = to;
    }
    for (int v = 0; v < source_vectors(g, band); v++)
        put_sources(g, band->line, source_vector(g, band, v), from[v]);
}
