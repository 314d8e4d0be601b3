/* Summing a band's height in a few additions for each row, whatever the window.
 *
 * Source rows come in blocks. A window is a suffix of one block, the totals of any whole blocks in
 * its middle, and a prefix of another. With blocks of 3:
 *
 *     rows      a b c | d e f | g h i
 *     window      b c | d e f | g h          suffix (b + c) + middle (d + e + f) + prefix (g + h)
 *
 * Blocks of about the window's square root need the least memory, and keep the error of a tall sum
 * small. Their suffixes read the source a second time. With CLPOOL_WINDOW_BLOCKS, a block is as
 * long as a window. Then there is no middle, and each row is kept until it becomes a suffix.
 *
 * Blocks lie at fixed places, so no sum depends on where a band starts. The height's dilation is 1.
 */
#include "cpu/lines/band.h"

/* What the rows of sums hold. Rows count from the first position that has a value. */
typedef struct {
    int next_row; /* the first that no prefix has taken in */
    int block_after_suffixes;
    span_t middle; /* the blocks whose sum is in the spare row */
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

INLINE WORKING sum_tv *suffix_of(geometry_t g, const band_t *band, int in_block)
{
    return row_of_sums(g, band, ROW_SUFFIXES + in_block);
}

/* A block's prefix, which ends up as its total. */
INLINE WORKING sum_tv *total_of(geometry_t g, const band_t *band, unsigned block)
{
    const int held = CLPOOL_WINDOW_BLOCKS ? 0 : (int)(block % (unsigned)g.tiling[SLOT_HELD_TOTALS]);
    return suffix_of(g, band, g.tiling[SLOT_BLOCK_ROWS] + held);
}

INLINE sum_tv read_row(geometry_t g, const band_t *band, int row, int v, index_t distance)
{
    return depth_sum(g, band, row - rows_before(g.h), source_vector(g, band, v), distance);
}

/* Adds a vector of a row to its block's prefix, and returns that. */
INLINE sum_tv extend_prefix(geometry_t g, const band_t *band, unsigned row, int v)
{
    const unsigned block_rows = g.tiling[SLOT_BLOCK_ROWS];
    const int in_block = (int)(row % block_rows);
    WORKING sum_tv *prefix = total_of(g, band, row / block_rows);
    const WORKING sum_tv *before = in_block > 0 ? prefix : row_of_sums(g, band, ROW_ZEROS);
    const sum_tv values = read_row(g, band, (int)row, v, band->line.source_distance);
    const sum_tv sum = before[v] + values;
    if (CLPOOL_WINDOW_BLOCKS)
        suffix_of(g, band, in_block)[v] = values;
    return prefix[v] = sum;
}

/* From `first` to the end of its block. */
INLINE void sum_suffixes(geometry_t g, const band_t *band, int first)
{
    const int start = first - first % g.tiling[SLOT_BLOCK_ROWS];
    const int last = lesser(start + g.tiling[SLOT_BLOCK_ROWS], row_count(g.h)) - 1;
    if (CLPOOL_WINDOW_BLOCKS) {
        for (int v = 0; v < source_vectors(g, band); v++) {
            sum_tv later = NOTHING;
            for (int row = last; row >= first; row--)
                suffix_of(g, band, row - start)[v] = later += suffix_of(g, band, row - start)[v];
        }
        return;
    }
    const WORKING sum_tv *later = row_of_sums(g, band, ROW_ZEROS);
    for (int row = last; row >= first; row--) {
        WORKING sum_tv *suffix = suffix_of(g, band, row - start);
        for (int v = 0; v < source_vectors(g, band); v++)
            suffix[v] = later[v] + read_row(g, band, row, v, -band->line.source_distance);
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

    int row =
        greater(held->next_row, CLPOOL_WINDOW_BLOCKS ? first : blocks.first * (int)block_rows);
    /* As a rule, the prefix takes in its last row on the way into the line. */
    const bool has_last_row = row < end && blocks.count > 0;
    for (; row < end - has_last_row; row++)
        for (int v = 0; v < source_vectors(g, band); v++)
            extend_prefix(g, band, row, v);
    held->next_row = greater(held->next_row, end);
    if (in_block > 0 && held->block_after_suffixes != blocks.first) {
        sum_suffixes(g, band, first);
        held->block_after_suffixes = blocks.first;
    }
    if (!CLPOOL_WINDOW_BLOCKS &&
        (held->middle.first != blocks.first || held->middle.count != blocks.count - 1)) {
        held->middle = (span_t){blocks.first, blocks.count - 1, 1};
        sum_middle(g, band, held->middle);
    }

    const WORKING sum_tv *zeros = row_of_sums(g, band, ROW_ZEROS);
    const WORKING sum_tv *suffix = in_block > 0 ? suffix_of(g, band, in_block) : zeros;
    const WORKING sum_tv *middle = blocks.count > 1 ? row_of_sums(g, band, ROW_SPARE) : zeros;
    const WORKING sum_tv *prefix = blocks.count > 0 ? total_of(g, band, last_of(blocks)) : zeros;
    FOR_EACH (extends, 2) { /* a copy of the loop for each value of has_last_row */
        for (int v = 0; extends == has_last_row && v < source_vectors(g, band); v++) {
            const sum_tv earlier = suffix[v] + (CLPOOL_WINDOW_BLOCKS ? NOTHING : middle[v]);
            put_sources(g, band->line, source_vector(g, band, v),
                        earlier + (extends ? extend_prefix(g, band, row, v) : prefix[v]));
        }
    }
}
