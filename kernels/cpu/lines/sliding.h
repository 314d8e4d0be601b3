/* Summing a band's height in three additions for each row, whatever the window.
 *
 * Source rows come in blocks of one window, so each window is a suffix of one block and a prefix of
 * the next. With a window of 4:
 *
 *     rows      a b c d | e f g h
 *     window        c d | e f           suffix (c + d) + prefix (e + f)
 *
 * A ring holds the last block's suffix sums, and the present block's rows replace them as they are
 * used up. The height's dilation is 1, and backward so is its stride.
 */
#include "cpu/lines/band.h"

/* Turns a block's rows, from row 1 on, into the sums of each row and those after it. */
INLINE void sum_suffixes(WORKING sum_tv *ring, int rows, int vectors)
{
    for (int v = 0; v < vectors; v++) {
        sum_tv later = NOTHING;
        for (int row = rows - 1; row >= 1; row--)
            ring[row * vectors + v] = later += ring[row * vectors + v];
    }
}

/* What is special about a source row. */
typedef struct {
    bool holds_value, ends_window, has_suffix, starts_block;
} row_kind_t;

/* No window needs the suffix at row 0 of the ring, so that holds the prefix. */
INLINE void take_row(geometry_t g, const band_t *band, WORKING sum_tv *ring, int position,
                     int in_block, row_kind_t kind)
{
    const int vectors = divide_up(source_length(g, band), LANES);
    WORKING sum_tv *row = ring + in_block * vectors;
    for (int v = 0; v < vectors; v++) {
        const int x = source_vector(g, band, v);
        const sum_tv values =
            kind.holds_value ? depth_sum(g, band, axis_source(g.h, position), x) : (sum_tv)0;
        const sum_tv prefix = kind.starts_block ? values : ring[v] + values;
        row[v] = values;
        ring[v] = prefix;
        if (kind.ends_window)
            put_sources(g, band->line, x, kind.has_suffix ? row[vectors + v] + prefix : prefix);
    }
}

/* Takes in the source row at a position, which is row `in_block` of its block. If a window ends
 * there, its sums go into the line. */
INLINE void slide(geometry_t g, const band_t *band, WORKING sum_tv *ring, int position,
                  int in_block, bool ends_window)
{
    const row_kind_t kind = {
        .holds_value = CLPOOL_BACKWARD ? position >= 0 && position < g.h.outputs
                                       : axis_holds_value(g.h, position),
        .ends_window = ends_window,
        .has_suffix = (in_block < g.h.window - 1),
        .starts_block = in_block == 0,
    };
    /* Given the usual kind as constants, the compiler drops the loop's branches. */
    if (kind.holds_value && kind.ends_window && kind.has_suffix && !kind.starts_block)
        take_row(g, band, ring, position, in_block, (row_kind_t){true, true, true});
    else
        take_row(g, band, ring, position, in_block, kind);
}

INLINE void pool_sliding(geometry_t g, const band_t *band, WORKING sum_tv *ring)
{
    int position = CLPOOL_BACKWARD ? band->first_row + g.h.pad_begin - (g.h.window - 1)
                                   : axis_start(g.h, band->first_row);
    int window_end = position + g.h.window - 1;
    int in_block = 0;
    for (int row = band->first_row; row < band->end_row; position++) {
        slide(g, band, ring, position, in_block, position == window_end);
        if (position == window_end) {
            write_row(g, band, row++);
            window_end += g.h.stride;
        }
        if (++in_block == g.h.window) {
            sum_suffixes(ring, g.h.window, divide_up(source_length(g, band), LANES));
            in_block = 0;
        }
    }
}
