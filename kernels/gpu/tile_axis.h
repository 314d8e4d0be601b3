/* A tile along one axis: its sources, which of its targets read each, and their divisors.
 *
 * Targets are numbered u and sources r, from the tile's first. In a specialised build the tests
 * here fold to constants, except at the edges that some tile really crosses.
 */
#ifndef CLPOOL_GPU_TILE_AXIS_H
#define CLPOOL_GPU_TILE_AXIS_H

#include "gpu/base.h"
#include "gpu/tile.h"

typedef struct {
    axis_t axis;
    int targets, sources;
    int first_target, first_source;
} tile_axis_t;

INLINE int tile_count(const geometry_t *g, int level)
{
    return divide_up(target_count(axis_at(g, level)), slot(g, SLOT_TILE + level));
}

INLINE int first_source_of_tile(axis_t a, int tile, int index)
{
    if (CLPOOL_SPECIALISED && tiles_repeat(a, tile, CLPOOL_BACKWARD))
        return first_source(a, 0, CLPOOL_BACKWARD) + index * tile_advance(a, tile, CLPOOL_BACKWARD);
    return first_source(a, index * tile, CLPOOL_BACKWARD);
}

/* The tile at this index along the level. */
INLINE tile_axis_t tile_axis(const geometry_t *g, int level, int index)
{
    const axis_t a = axis_at(g, level);
    const int targets = slot(g, SLOT_TILE + level);
    return (tile_axis_t){a, targets, slot(g, SLOT_TILE_SOURCES + level), index * targets,
                         first_source_of_tile(a, targets, index)};
}

/* Source r of the axis's first tile, and of its last. */
INLINE int lowest_source(const tile_axis_t *tile, int r)
{
    return first_source_of_tile(tile->axis, tile->targets, 0) + r;
}

INLINE int highest_source(const tile_axis_t *tile, int r)
{
    const int last_tile = (target_count(tile->axis) - 1) / tile->targets;
    return first_source_of_tile(tile->axis, tile->targets, last_tile) + r;
}

/* Whether source r of every tile is inside the tensor. */
INLINE bool always_inside(const tile_axis_t *tile, int r)
{
    return CLPOOL_SPECIALISED && lowest_source(tile, r) >= 0 &&
           highest_source(tile, r) < source_count(tile->axis);
}

/* Source r, or the nearest one inside the tensor. */
INLINE int source_at(const tile_axis_t *tile, int r)
{
    return always_inside(tile, r) ? tile->first_source + r
                                  : nearest_source(tile->axis, tile->first_source + r);
}

/* The source that addresses are taken from. It is the first that no tile has in the leading
 * padding, so that most others are a constant away. */
INLINE int base_source(const tile_axis_t *tile)
{
    const int r = CLPOOL_SPECIALISED ? greater(-lowest_source(tile, 0), 0) : 0;
    return source_at(tile, lesser(r, tile->sources - 1));
}

INLINE int distance_from_base(const tile_axis_t *tile, int r)
{
    return source_at(tile, r) - base_source(tile);
}

INLINE bool holds_value(const tile_axis_t *tile, int r)
{
    return always_inside(tile, r) || source_exists(tile->axis, tile->first_source + r);
}

INLINE bool window_holds(const tile_axis_t *tile, int u, int r)
{
    const axis_t a = tile->axis;
    const bool same_as_first_tile =
        CLPOOL_SPECIALISED && tiles_repeat(a, tile->targets, CLPOOL_BACKWARD);
    const int t = same_as_first_tile ? u : tile->first_target + u;
    const int s = same_as_first_tile ? lowest_source(tile, r) : tile->first_source + r;
    const int output = CLPOOL_BACKWARD ? s : t;
    const int input = CLPOOL_BACKWARD ? t - a.crop_begin : s;
    const int tap = input - axis_start(a, output);
    const int span = axis_end(a, output) - axis_start(a, output);
    return ((uint)tap < (uint)span) & (a.dilation == 1 || tap % a.dilation == 0);
}

/* How often target u reads source r. Only a gradient that folds back from the padding does so more
 * than once. Where one tile at each end holds all such cases of target u, they are constants. */
INLINE int times_read(const tile_axis_t *tile, int u, int r)
{
    const axis_t a = tile->axis;
    int times = window_holds(tile, u, r);
    if (!FOLDS_BACK)
        return times;
    if (!CLPOOL_SPECIALISED || !folds_within_tile(a, tile->targets))
        return multiplicity(a, tile->first_target + u, tile->first_source + r);
    const int mirror = a.padding_mode == PADDING_REFLECT;
    EACH (end, 2) {
        const int last = a.crop_begin + (end ? a.size - 1 - mirror : mirror + tile->targets - 1);
        const int index = (last - u) / tile->targets;
        const int source = first_source_of_tile(a, tile->targets, index) + r;
        if (tile->first_target == index * tile->targets)
            times = multiplicity(a, index * tile->targets + u, source);
    }
    return times;
}

/* The weight of a source that is read so many times, if at all. */
INLINE sum_t repeated(sum_t weight, int times)
{
    return FOLDS_BACK ? weight * times : weight;
}

/* A gradient is zero where no window may see the input. */
INLINE bool is_cropped(const tile_axis_t *tile, int u)
{
    const axis_t a = tile->axis;
    return CLPOOL_BACKWARD && a.crop_begin + a.crop_end > 0 &&
           (uint)(tile->first_target + u - a.crop_begin) >= (uint)a.size;
}

/* Whether all the outputs from `low` to `high` divide by the whole window. */
INLINE bool divide_by_window(axis_t a, int low, int high)
{
    return CLPOOL_SPECIALISED && !a.adaptive && !axis_divisor_is_uniform(a) &&
           axis_divisor(a, low) == a.window && axis_divisor(a, high) == a.window;
}

/* These two are constants wherever no tile is near an edge. */
INLINE sum_t weight_at(const tile_axis_t *tile, int r)
{
    const axis_t a = tile->axis;
    const bool whole =
        weighs_sources(a) && divide_by_window(a, lowest_source(tile, r), highest_source(tile, r));
    return whole ? 1 / (sum_t)a.window : source_weight(a, source_at(tile, r));
}

INLINE divisor_t divisor_along(const tile_axis_t *tile, int u)
{
    const axis_t a = tile->axis;
    const int highest = (a.outputs - 1 - u) / tile->targets * tile->targets + u;
    const bool whole = !CLPOOL_BACKWARD && divide_by_window(a, u, highest);
    return whole ? (divisor_t)a.window : target_divisor(a, tile->first_target + u);
}

/* The axis's last tile may lack some. */
INLINE bool has_target(const tile_axis_t *tile, int u)
{
    const int count = target_count(tile->axis);
    const bool in_every_tile = CLPOOL_SPECIALISED && u <= (count - 1) % tile->targets;
    return u < tile->targets && (in_every_tile || tile->first_target + u < count);
}

#endif
