/* A tile: a box's share of one axis, with tables that say what each of its targets sums. All that
 * is particular to a direction, a padding mode or adaptive bins is settled here. */
#include "cpu/places.h"
#include "cpu/separable.h"
#include "cpu/working.h"

#define FOLDS           \
    (CLPOOL_BACKWARD && \
     (CLPOOL_PADDING_MODE == PADDING_REPLICATE || CLPOOL_PADDING_MODE == PADDING_REFLECT))

/* The sources of a place: every few from `first` on, up to but not including `end`. If the place
 * leads a group (see pass.h), that ends at place `last`, and those of its places that are before
 * `unshared` start before the pivot. */
typedef struct {
    int first, end;
    int unshared, last;
} range_t;

typedef struct {
    axis_t axis;
    span_t targets, sources;
    span_t places; /* the targets, and any padding that folds onto them */
    bool is_identity;
    int step;                /* from one source of a range to the next */
    int period;              /* the ranges of places this far apart are in step with each other */
    int table_key;           /* the same for tiles whose tables are the same */
    WORKING range_t *ranges; /* of each place, counted from the first source */
    WORKING divisor_t *divisors; /* of each target */
    WORKING sum_t *weights;      /* of each source */
} tile_t;

#define NO_TABLES INT_MAX

INLINE int step_of(const tile_t *tile)
{
    return CLPOOL_DILATED ? tile->step : 1;
}

INLINE int period_of(const tile_t *tile)
{
    return CLPOOL_DILATED ? tile->period : 1;
}

INLINE int leading_places(const tile_t *tile)
{
    return FOLDS ? tile->targets.first - tile->axis.crop_begin - tile->places.first : 0;
}

/* The places that are not targets. */
INLINE int other_places(const tile_t *tile)
{
    return FOLDS ? tile->places.count - tile->targets.count : 0;
}

/* The sources that some places read, and their neighbours if that is fewer than `least`. */
INLINE span_t padded_sources(axis_t a, span_t places, int least)
{
    const span_t needed = sources_at(a, CLPOOL_BACKWARD, places);
    const int count = lesser(greater(needed.count, least), source_count(a));
    return (span_t){lesser(needed.first, source_count(a) - count), count, 1};
}

/* Away from the ends of a regular axis, the tables depend only on the phase of the stride. */
INLINE int table_key(axis_t a, const tile_t *tile, int length)
{
    const int first = CLPOOL_BACKWARD ? tile->sources.first : tile->targets.first;
    const int last = last_of(CLPOOL_BACKWARD ? tile->sources : tile->targets);
    const bool is_inner = !CLPOOL_ADAPTIVE && tile->targets.count == length &&
                          tile->places.count == length && first > 0 && last < a.outputs - 1 &&
                          axis_start(a, first - 1) >= 0 && axis_end(a, last + 1) <= a.size;
    if (!is_inner)
        return tile->targets.first;
    return CLPOOL_BACKWARD ? -1 - (tile->places.first + a.pad_begin) % a.stride : -1;
}

/* Returns the last place of the group that place `first` leads. An empty range is by itself. */
INLINE int find_group(const tile_t *tile, int first)
{
    range_t group = {tile->ranges[first].first, tile->ranges[first].end, first, first};
    for (int i = first + period_of(tile); group.first < group.end && i < tile->places.count;
         i += period_of(tile)) {
        const range_t next = tile->ranges[i];
        if (next.first >= lesser(group.end, next.end))
            break;
        group.unshared = next.first > tile->ranges[group.last].first ? i : group.unshared;
        group.last = i;
    }
    tile->ranges[first] = group;
    return group.last;
}

INLINE void fill_tables(axis_t a, tile_t *tile)
{
    FOR_SELDOM (i, tile->places.count) {
        const int place = tile->places.first + i;
        span_t taps = CLPOOL_BACKWARD ? axis_outputs_at(a, place) : axis_taps(a, place);
        if (CLPOOL_BACKWARD && !axis_holds_value(a, place))
            taps.count = 0;
        const int first = taps.first - tile->sources.first;
        tile->ranges[i] = (range_t){first, first + taps.count * tile->step};
    }
    FOR_SELDOM (phase, lesser(period_of(tile), tile->places.count))
        for (int first = phase; first < tile->places.count;)
            first = find_group(tile, first) + period_of(tile);
    FOR_SELDOM (i, tile->targets.count)
        tile->divisors[i] = target_divisor(a, tile->targets.first + i);
    FOR_SELDOM (i, CLPOOL_BACKWARD ? tile->sources.count : 0)
        tile->weights[i] = source_weight(a, tile->sources.first + i);
}

/* Moves on to the tile of `length` targets from `first`. Returns whether its tables are new. */
INLINE_IF_SPECIALISED bool move_tile(axis_t a, tile_t *tile, int first, int length,
                                     int least_sources)
{
    a = bind_modes(a);
    if (tile->table_key != NO_TABLES && tile->targets.first == first)
        return false;
    tile->targets = (span_t){first, lesser(length, target_count(a) - first), 1};
    tile->places = places_of(a, CLPOOL_BACKWARD, tile->targets);
    tile->sources = padded_sources(a, tile->places, least_sources);
    const int key = tile->sources.count > least_sources ? table_key(a, tile, length) : first;
    if (key == tile->table_key)
        return false;
    tile->table_key = key;
    fill_tables(a, tile);
    return true;
}

INLINE_IF_SPECIALISED void start_tile(axis_t a, tile_t *tile)
{
    a = bind_modes(a);
    const int reduced = a.dilation / greatest_common_divisor(a.stride, a.dilation);
    tile->axis = a;
    tile->is_identity = is_identity(a);
    tile->step = CLPOOL_BACKWARD ? reduced : a.dilation;
    tile->period = CLPOOL_BACKWARD ? a.dilation : reduced;
    tile->table_key = NO_TABLES;
}
