/* Reading adjacent columns side by side, each into a chain of additions of its own. A column is one
 * vector, at each place along an axis. */
#ifndef CLPOOL_CPU_CHAINS_H
#define CLPOOL_CPU_CHAINS_H

#include "cpu/separable/box.h"

/* What is read: an array of sums, or else a box of the source. */
typedef struct {
    bool is_source;
    index_t columns;
    index_t adjoining; /* the leading columns that can be read CLPOOL_CHAINS at a time, as a run */
    index_t pitch;     /* from one place to the next */
    const WORKING sum_tv *sums;
    /* If this is not 0, the chains are one column of FEW_CHAINS repeats, which lie so far apart. */
    index_t repeat_pitch;
    global const source_t *source;
    const WORKING index_t *offsets; /* of each column, in the source */
    index_t prefetch_distance;
    int short_row; /* the length of a row, if a whole vector might leave the tensor; or 0 */
    scaling_t scaling;
} reader_t;

typedef struct {
    int count; /* a constant */
    const WORKING sum_tv *sums;
    global const source_t *sources[FEW_CHAINS];
    sum_tv recent[CLPOOL_CHAINS];
    /* With CLPOOL_LONG_SUMS, the recent sums are carried over every few terms. */
    uint terms;
    sum_tv earlier[CLPOOL_CHAINS];
    cascade_tv *cascades;
} chains_t;

INLINE void start_chains(chains_t *chains, const reader_t *reader, index_t column, int count)
{
    chains->count = count;
    chains->sums = reader->sums + column;
    FOR_EACH (c, FEW_CHAINS)
        if (reader->is_source && c < count)
            chains->sources[c] = reader->source + reader->offsets[column + c];
}

INLINE bool guards_loads(const reader_t *reader)
{
    return CLPOOL_SHORT_ROWS && reader->short_row > 0;
}

/* Runs a statement for `count` chains in `width` columns, while that many are before `end`. */
#define FOR_CHAINS_OF(count, width, end, reader, statement)                  \
    _Pragma("unroll 1") for (; column + (width) <= (end); column += (width)) \
    {                                                                        \
        start_chains(&chains, reader, column, count);                        \
        statement;                                                           \
    }

/* The statement sees `chains`, and the first of their columns as `column`. */
#define FOR_ALL_CHAINS(reader, statement)                                                       \
    do {                                                                                        \
        cascade_tv cascades[CLPOOL_CHAINS];                                                     \
        chains_t chains;                                                                        \
        chains.cascades = cascades;                                                             \
        index_t column = 0;                                                                     \
        if (CLPOOL_CHAINS > FEW_CHAINS)                                                         \
            FOR_CHAINS_OF(CLPOOL_CHAINS, CLPOOL_CHAINS, (reader)->adjoining, reader, statement) \
        FOR_CHAINS_OF(FEW_CHAINS, (reader)->repeat_pitch ? 1 : FEW_CHAINS,                      \
                      guards_loads(reader) ? 0 : (reader)->columns, reader, statement)          \
        FOR_CHAINS_OF(1, 1, (reader)->columns, reader, statement)                               \
    } while (0)

INLINE void clear_chains(chains_t *chains)
{
    chains->terms = 0;
    FOR_EACH (c, chains->count)
        chains->recent[c] = chains->earlier[c] = 0;
}

INLINE sum_tv chain_sum(const chains_t *chains, int c)
{
    return CLPOOL_LONG_SUMS ? chains->earlier[c] + chains->recent[c] : chains->recent[c];
}

/* From one chain's vector to the next's, in an array whose repeats are `repeat_pitch` apart. */
INLINE index_t chain_pitch(const chains_t *chains, const reader_t *reader, index_t repeat_pitch)
{
    return chains->count == FEW_CHAINS && reader->repeat_pitch ? repeat_pitch : 1;
}

INLINE void store_chains(const chains_t *chains, WORKING sum_tv *to, index_t pitch, bool adds)
{
    FOR_EACH (c, chains->count)
        to[c * pitch] = (adds ? to[c * pitch] : NOTHING) + chain_sum(chains, c);
}

INLINE sum_tv read_source(const chains_t *chains, const reader_t *reader, int c, index_t offset)
{
    global const source_t *from = chains->count > FEW_CHAINS
                                      ? chains->sources[0] + c * LANES + offset
                                      : chains->sources[c % FEW_CHAINS] + offset;
    if (c * LANES % CACHE_LINE_SOURCES == 0)
        prefetch_at(from + reader->prefetch_distance);
    if (chains->count == 1 && guards_loads(reader))
        return widenv(load_within(from, 0, reader->short_row), reader->scaling);
    return load_sumv(from, reader->scaling);
}

/* Returns the sum of all that has been carried. */
static __attribute__((noinline)) sum_tv carry(cascade_tv *cascade, sum_tv recent, bool is_first)
{
    if (is_first)
        cascade_clearv(cascade);
    cascade_addv(cascade, recent);
    return cascade_totalv(cascade);
}

INLINE void add_term(chains_t *chains, const reader_t *reader, index_t place, sum_t weight)
{
    const index_t offset = place * reader->pitch;
    const index_t pitch = chain_pitch(chains, reader, reader->repeat_pitch);
    FOR_EACH (c, chains->count)
        chains->recent[c] += weight * (reader->is_source ? read_source(chains, reader, c, offset)
                                                         : chains->sums[offset + c * pitch]);
    if (!CLPOOL_LONG_SUMS || ++chains->terms % CASCADE_BLOCK != 0)
        return;
    FOR_EACH (c, chains->count) {
        chains->earlier[c] =
            carry(&chains->cascades[c], chains->recent[c], chains->terms == CASCADE_BLOCK);
        chains->recent[c] = 0;
    }
}

#endif
