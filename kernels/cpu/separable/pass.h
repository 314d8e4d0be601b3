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

/* The places from `first` to `last`. Those before `unshared` start before the pivot. */
typedef struct {
    index_t first, unshared, last;
} group_t;

/* An empty range is a group by itself. */
INLINE group_t group_from(const tile_t *tile, index_t first)
{
    const range_t leader = tile->ranges[first];
    group_t group = {first, first, first};
    for (index_t i = first + period_of(tile); leader.first < leader.end && i < tile->places.count;
         i += period_of(tile)) {
        const range_t next = tile->ranges[i];
        if (next.first >= lesser(leader.end, next.end))
            break;
        group.unshared = next.first > tile->ranges[group.last].first ? i : group.unshared;
        group.last = i;
    }
    return group;
}

INLINE void sum_group(chains_t *chains, const reader_t *reader, const tile_t *tile, group_t group,
                      WORKING sum_tv *to)
{
    const index_t period = period_of(tile);
    const index_t pivot = tile->ranges[group.last].first;
    index_t position = pivot;
    clear_chains(chains);
#pragma unroll 1
    for (index_t i = group.unshared - period; i >= group.first; i -= period) {
#pragma unroll 1
        for (const index_t start = tile->ranges[i].first; position > start;)
            add_source(chains, reader, tile, position -= step_of(tile));
        store_chains(chains, to + i * reader->columns);
    }
    position = pivot;
    clear_chains(chains);
#pragma unroll 1
    for (index_t i = group.first; i < group.unshared; i += period) {
        position = add_sources(chains, reader, tile, position, tile->ranges[i].end);
        FOR_EACH (c, chains->count)
            to[i * reader->columns + c] += chain_sum(chains, c);
    }
#pragma unroll 1
    for (index_t i = group.unshared; i <= group.last; i += period) {
        position = add_sources(chains, reader, tile, position, tile->ranges[i].end);
        store_chains(chains, to + i * reader->columns);
    }
}

/* Sums [the tile's sources][columns] into [its places][columns]. */
INLINE void sum_axis(const reader_t *reader, const tile_t *tile, WORKING sum_tv *to)
{
    for (int phase = 0; phase < lesser(period_of(tile), tile->places.count); phase++) {
        for (index_t first = phase; first < tile->places.count;) {
            const group_t group = group_from(tile, first);
            FOR_ALL_CHAINS(reader, sum_group(&chains, reader, tile, group, to + column));
            first = group.last + period_of(tile);
        }
    }
}

INLINE void add_places(chains_t *chains, const reader_t *reader, span_t places)
{
#pragma unroll 1
    for (int i = 0; i < places.count; i++)
        add_term(chains, reader, places.first + i, 1);
}

/* Adds up a place and its copies in the padding. */
INLINE void fold_place(chains_t *chains, const reader_t *reader, int place, span_t before,
                       span_t after, WORKING sum_tv *to)
{
    clear_chains(chains);
    add_term(chains, reader, place, 1);
    add_places(chains, reader, before);
    add_places(chains, reader, after);
    store_chains(chains, to);
}

/* Sums [the tile's places][columns] into [its targets][columns]. */
INLINE void fold_axis(const reader_t *reader, const tile_t *tile, WORKING sum_tv *to)
{
    axis_t a = tile->axis;
    a.padding_mode = CLPOOL_PADDING_MODE;
    for (int t = 0; t < tile->targets.count; t++, to += reader->columns) {
        const span_t input = {tile->targets.first + t - a.crop_begin, 1, 1};
        span_t before = copies_before(a, input);
        span_t after = copies_after(a, input);
        before.first -= tile->places.first;
        after.first -= tile->places.first;
        FOR_ALL_CHAINS(reader, fold_place(&chains, reader, input.first - tile->places.first, before,
                                          after, to + column));
    }
}

/* For a box that has no pass to read it. */
INLINE void copy_columns(const reader_t *reader, WORKING sum_tv *to)
{
    const span_t none = {0};
    FOR_ALL_CHAINS(reader, fold_place(&chains, reader, 0, none, none, to + column));
}
