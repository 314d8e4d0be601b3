/* Replicated and reflected padding along a line. Forward, inputs are copied into it. Backward, the
 * sums at those copies are folded: added to the sums at the inputs. */
#include "cpu/lines/line.h"

INLINE sum_tv reversed(sum_tv sums)
{
    return rearranged(sums, LANES / SHUFFLED_PIXEL - 1, -1, 1);
}

/* Fills or folds the copies on one side. `row` is position 0. */
INLINE void fill_or_fold(geometry_t g, WORKING sum_t *row, span_t copies)
{
    const int pixel = pixel_length(g);
    const int together = LANES / SHUFFLED_PIXEL;
    int place = copies.first;
    for (; is_shuffled(1) && place + together - 1 <= last_of(copies); place += together) {
        WORKING sum_t *copy = row + place * pixel;
        WORKING sum_t *input = row + axis_source(g.w, place + together - 1) * pixel;
        if (CLPOOL_BACKWARD)
            write_sums(input, read_sums(input) + reversed(read_sums(copy)));
        else if (CLPOOL_PADDING_MODE == PADDING_REFLECT)
            write_sums(copy, reversed(read_sums(input)));
        else
            write_sums(copy, rearranged(read_sums(input), 0, 0, 1));
    }
    for (; place <= last_of(copies); place++) {
        WORKING sum_t *input = row + axis_source(g.w, place) * pixel;
        if (CLPOOL_BACKWARD)
            add_sums(input, row + place * pixel, pixel);
        else
            move_sums(row + place * pixel, input, pixel);
    }
}

/* Folds the copies of one edge. A long run is halved first, which also keeps its error small. */
INLINE void fold_onto_edge(geometry_t g, WORKING sum_t *row, span_t copies)
{
    const int pixel = pixel_length(g);
    WORKING sum_t *first = row + copies.first * pixel;
    WORKING sum_t *edge = row + axis_source(g.w, copies.first) * pixel;
    int count = copies.count;
    for (; count > LANES; count -= count / 2)
        add_sums(first, first + (count - count / 2) * pixel, count / 2 * pixel);
    for (int c = 0; c < pixel && count > 0; c += LANES) {
        sum_tv sum = NOTHING;
        for (int i = 0; i < count; i++)
            sum += read_sums(first + i * pixel + c);
        write_sums(edge + c, add_where(read_sums(edge + c), sum, first_lanes(pixel - c)));
    }
}

INLINE void fill_padding(geometry_t g, line_t line)
{
    WORKING sum_t *row = line.values - (index_t)line.origin * pixel_length(g);
    const int end = lesser(line.origin + line.positions, g.w.size + g.w.pad_end);
    fill_or_fold(g, row, span_between(line.origin, -1));
    fill_or_fold(g, row, span_between(greater(g.w.size, line.origin + line.first_tap), end - 1));
}

/* Whether a gradient's tile has places in the padding. */
INLINE bool folds(geometry_t g, line_t line)
{
    return CLPOOL_BACKWARD && axis_has_real_padding(g.w) &&
           line.positions >= line.targets + axis_span(g.w);
}

INLINE void fold_padding(geometry_t g, line_t line)
{
    WORKING sum_t *row = line.sums - (index_t)line.origin * pixel_length(g);
    const span_t tile = {line.first_target, line.targets, 1};
    const span_t sides[] = {copies_before(g.w, tile), copies_after(g.w, tile)};
    FOR_EACH (i, 2) {
        if (CLPOOL_PADDING_MODE == PADDING_REPLICATE)
            fold_onto_edge(g, row, sides[i]);
        else
            fill_or_fold(g, row, sides[i]);
    }
}
