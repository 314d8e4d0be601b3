/* A pass: the sums along one axis, in at most two additions for each source, whatever the window.
 *
 * Targets are taken in groups whose ranges all hold one source, the pivot. Each sum is then a
 * suffix of the sources before the pivot, plus a prefix of the rest:
 *
 *     sources     a b c | d e f g      suffix        prefix
 *     target 0    a b c | d            c + b + a     d
 *     target 1      b c | d e          c + b         d + e
 *     target 2        c | d e f        c             d + e + f
 *     target 3          | d e f g                    d + e + f + g
 *
 * Nothing is subtracted, so a NaN stays in its own windows. */
#include "cpu/separable/chains.h"

INLINE void add_source(chains_t *chains, const reader_t *reader, const tile_t *tile,
                       index_t position)
{
    const axis_t padded = {.size = tile->axis.size, .padding_mode = CLPOOL_PADDING_MODE};
    const int first = tile->sources.first;
    if (!CLPOOL_BACKWARD && axis_has_real_padding(padded))
        position = axis_source(padded, first + (int)position) - first;
    add_term(chains, reader, position, CLPOOL_BACKWARD ? tile->weights[position] : 1);
}

/* Adds the sources from `position` up to `end`, and returns where it stopped. */
INLINE index_t add_sources(chains_t *chains, const reader_t *reader, const tile_t *tile,
                           index_t position, index_t end)
{
#pragma unroll 1
    for (; position < end; position += step_of(tile))
        add_source(chains, reader, tile, position);
    return position;
}

/* The places that are not targets are kept after the targets of all the runs that are summed
 * together, until they are folded. The next runs then overwrite them. */
INLINE index_t first_copy(const reader_t *reader, const tile_t *tile)
{
    return (reader->repeat_pitch ? FEW_CHAINS : 1) * reader->columns * tile->targets.count;
}

INLINE void store_place(const chains_t *chains, const reader_t *reader, const tile_t *tile,
                        index_t place, WORKING sum_tv *to, bool adds)
{
    index_t run = tile->targets.count;
    index_t index = place - leading_places(tile);
    if (FOLDS && (index < 0 || index >= run)) {
        to += first_copy(reader, tile);
        index = index < 0 ? place : place - run;
        run = other_places(tile);
    }
    store_chains(chains, to + index * reader->columns,
                 chain_pitch(chains, reader, run * reader->columns), adds);
}

INLINE void sum_group(chains_t *chains, const reader_t *reader, const tile_t *tile, index_t first,
                      WORKING sum_tv *to)
{
    const range_t leader = tile->ranges[first];
    const index_t period = period_of(tile);
    const index_t pivot = tile->ranges[leader.last].first;
    index_t position = pivot;
    clear_chains(chains);
#pragma unroll 1
    for (index_t i = leader.unshared - period; i >= first; i -= period) {
#pragma unroll 1
        for (const index_t start = tile->ranges[i].first; position > start;)
            add_source(chains, reader, tile, position -= step_of(tile));
        store_place(chains, reader, tile, i, to, false);
    }
    position = pivot;
    clear_chains(chains);
#pragma unroll 1
    for (index_t i = first; i < leader.unshared; i += period) {
        position = add_sources(chains, reader, tile, position, tile->ranges[i].end);
        store_place(chains, reader, tile, i, to, true);
    }
#pragma unroll 1
    for (index_t i = leader.unshared; i <= leader.last; i += period) {
        position = add_sources(chains, reader, tile, position, tile->ranges[i].end);
        store_place(chains, reader, tile, i, to, false);
    }
}

/* Sums [the tile's sources][columns] into [its targets][columns]. Its other places follow those. */
INLINE void sum_axis(const reader_t *reader, const tile_t *tile, WORKING sum_tv *to)
{
    for (int phase = 0; phase < lesser(period_of(tile), tile->places.count); phase++)
        for (index_t first = phase; first < tile->places.count;
             first = tile->ranges[first].last + period_of(tile))
            FOR_ALL_CHAINS(reader, sum_group(&chains, reader, tile, first, to + column));
}

INLINE void add_places(chains_t *chains, const reader_t *reader, span_t places, WORKING sum_tv *to,
                       index_t repeat_pitch, bool adds)
{
    clear_chains(chains);
#pragma unroll 1
    for (int i = 0; i < places.count; i++)
        add_term(chains, reader, places.first + i, 1);
    store_chains(chains, to, chain_pitch(chains, reader, repeat_pitch), adds);
}

/* After sum_axis(), adds to each target its copies in the padding. */
static __attribute__((noinline)) void fold_axis(index_t columns, bool has_repeats,
                                                const tile_t *tile, WORKING sum_tv *to)
{
    const axis_t a = bind_modes(tile->axis);
    const int targets = tile->targets.count;
    const int first = tile->targets.first - a.crop_begin;
    reader_t reader = {.columns = columns,
                       .adjoining = columns,
                       .pitch = columns,
                       .repeat_pitch = has_repeats ? other_places(tile) * columns : 0};
    reader.sums = to + first_copy(&reader, tile);
#pragma unroll 1
    for (int is_after = 0; is_after < 2; is_after++) {
        const int reach =
            a.padding_mode == PADDING_REFLECT ? (is_after ? a.pad_end : a.pad_begin) : 0;
        const int lowest = is_after ? a.size - 1 - reach : 0;
        for (int i = greater(lowest, first); i < lesser(lowest + reach + 1, first + targets); i++) {
            const span_t input = {i, 1, 1};
            span_t copies = is_after ? copies_after(a, input) : copies_before(a, input);
            copies.first -= tile->places.first + (is_after ? targets : 0);
            WORKING sum_tv *target = to + (i - first) * columns;
            if (copies.count > 0)
                FOR_ALL_CHAINS(&reader, add_places(&chains, &reader, copies, target + column,
                                                   targets * columns, true));
        }
    }
}

/* For a box that has no pass to read it. */
INLINE void copy_columns(const reader_t *reader, WORKING sum_tv *to)
{
    const span_t only = {0, 1, 1};
    FOR_ALL_CHAINS(reader, add_places(&chains, reader, only, to + column, 0, false));
}
