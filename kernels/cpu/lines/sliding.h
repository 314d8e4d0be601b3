/* Summing a band's height in a few additions for each row, whatever the window.
 *
 * Source rows come in blocks, none longer than a window. So a window is a suffix of one block, the
 * totals of any whole blocks in its middle, and a prefix of another. With blocks of 3:
 *
 *     rows      a b c | d e f | g h i
 *     window      b c | d e f | g h          suffix (b + c) + middle (d + e + f) + prefix (g + h)
 *
 * Blocks of about the window's square root need the least memory, and keep the error of a tall sum
 * small. They lie at fixed places, so no sum depends on where a band starts. The height's dilation
 * is 1.
 */
#include "cpu/lines/band.h"

/* What the rows of sums hold. Rows count from the first position that has a value. */
typedef struct {
    int next_row;     /* the first that no prefix has taken in */
    int suffixes_end; /* the block after the one whose suffixes are held */
    span_t middle;    /* the blocks whose sum is in the spare row */
} sliding_t;

INLINE int rows_before(axis_t a)
{
    return !CLPOOL_BACKWARD && axis_has_real_padding(a) ? a.pad_begin : 0;
}

INLINE int row_count(axis_t a)
{
    const bool has_padding = !CLPOOL_BACKWARD && axis_has_real_padding(a);
    return has_padding ? a.pad_begin + a.size + a.pad_end : source_count(a);
}

/* A block's prefix, which ends up as its total. */
INLINE WORKING sum_tv *total_of(geometry_t g, const band_t *band, unsigned block)
{
    const int first = ROW_SUFFIXES + g.tiling[SLOT_BLOCK_ROWS];
    return row_of_sums(g, band, first + (int)(block % (unsigned)g.tiling[SLOT_TOTALS]));
}

INLINE void add_row(geometry_t g, const band_t *band, WORKING sum_tv *to,
                    const WORKING sum_tv *from, int row, index_t distance)
{
    for (int v = 0; v < source_vectors(g, band); v++)
        to[v] = from[v] +
                depth_sum(g, band, row - rows_before(g.h), source_vector(g, band, v), distance);
}

/* From `first` to the end of its block. */
INLINE void sum_suffixes(geometry_t g, const band_t *band, int first)
{
    const int block_rows = g.tiling[SLOT_BLOCK_ROWS];
    const int start = first - first % block_rows;
    const WORKING sum_tv *later = row_of_sums(g, band, ROW_ZEROS);
    for (int row = lesser(start + block_rows, row_count(g.h)) - 1; row >= first; row--) {
        WORKING sum_tv *suffix = row_of_sums(g, band, ROW_SUFFIXES + row - start);
        add_row(g, band, suffix, later, row, -band->line.source_distance);
        later = suffix;
    }
}

INLINE void sum_middle(geometry_t g, const band_t *band, span_t blocks)
{
    WORKING sum_tv *middle = row_of_sums(g, band, ROW_SPARE);
    const WORKING sum_tv *from = row_of_sums(g, band, ROW_ZEROS);
    for (int block = blocks.first; block <= last_of(blocks); block++, from = middle) {
        const WORKING sum_tv *total = total_of(g, band, block);
        for (int v = 0; v < source_vectors(g, band); v++)
            middle[v] = from[v] + total[v];
    }
}

/* fill_line(), for windows that come in order. */
INLINE void slide(geometry_t g, const band_t *band, sliding_t *held, span_t taps)
{
    const unsigned block_rows = g.tiling[SLOT_BLOCK_ROWS];
    const int first = taps.count > 0 ? taps.first + rows_before(g.h) : 0;
    const int end = first + taps.count;
    const int in_block = (int)(first % block_rows);
    /* Those that start within the window. */
    const span_t blocks =
        span_between(divide_up(first, (int)block_rows), divide_up(end, (int)block_rows) - 1);
    const WORKING sum_tv *zeros = row_of_sums(g, band, ROW_ZEROS);

    if (in_block > 0 && held->suffixes_end != blocks.first) {
        sum_suffixes(g, band, first);
        held->suffixes_end = blocks.first;
    }
    held->next_row = greater(held->next_row, blocks.first * (int)block_rows);
    for (; held->next_row < end; held->next_row++) {
        WORKING sum_tv *total = total_of(g, band, held->next_row / block_rows);
        add_row(g, band, total, held->next_row % block_rows > 0 ? total : zeros, held->next_row,
                band->line.source_distance);
    }
    const bool may_have_middle = g.tiling[SLOT_TOTALS] > 1;
    if (may_have_middle &&
        (held->middle.first != blocks.first || held->middle.count != blocks.count - 1)) {
        held->middle = (span_t){blocks.first, blocks.count - 1, 1};
        sum_middle(g, band, held->middle);
    }

    const WORKING sum_tv *suffix =
        in_block > 0 ? row_of_sums(g, band, ROW_SUFFIXES + in_block) : zeros;
    const WORKING sum_tv *middle = blocks.count > 1 ? row_of_sums(g, band, ROW_SPARE) : zeros;
    const WORKING sum_tv *prefix = blocks.count > 0 ? total_of(g, band, last_of(blocks)) : zeros;
    for (int v = 0; v < source_vectors(g, band); v++)
        put_sources(g, band->line, source_vector(g, band, v),
                    suffix[v] + prefix[v] + (may_have_middle ? middle[v] : NOTHING));
}
