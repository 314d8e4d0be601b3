/* Small windows of stride 1 whose output has the shape of the input, over dense planes, forward.
 *
 * Each tap is then a fixed distance from its output, so the whole batch is one flat array, and
 * every vector is full however narrow the planes are. An item sums a chunk over the window's
 * depth, then each vector of that over the height, and gets the taps of the width by shifting those
 * sums between lanes. Each lane tracks its place in its plane, to find the taps that cross an edge.
 *
 * The dilation is 1, and reflected padding is as long at both ends. Vectors are aligned to the
 * output.
 *
 * Lint with: -DCLPOOL_NATIVE_CPU=1 -DCLPOOL_RANK=2 -DCLPOOL_WINDOW=3,1,1
 */
#include "cpu/flat.h"
#include "cpu/shifts.h"

typedef PASTE(u, MASK) fraction_t;
typedef PASTE(PASTE(u, MASK), LANES) fraction_tv;

/* How far the middle of each lane is through its row, its plane and its volume. These are
 * fixed-point fractions, which overflow to 0 at each edge, so that no step needs a division. */
typedef struct {
    fraction_tv w, h, d;
} place_t;

typedef struct {
    global const source_t *source;
    global target_t *target;
    index_t length;
    bool streaming;
} arrays_t;

/* An axis, as seen in a flat array. */
typedef struct {
    axis_t axis;
    int pitch;
} flat_axis_t;

#define WIDTH_OF(g) ((flat_axis_t){(g).w, 1})
#define HEIGHT_OF(g) ((flat_axis_t){(g).h, (g).w.size})
#define DEPTH_OF(g) ((flat_axis_t){(g).d, (g).h.size * (g).w.size})

INLINE int period(flat_axis_t a)
{
    return a.axis.size * a.pitch;
}

INLINE int tap_distance(flat_axis_t a, int tap)
{
    return (tap - a.axis.pad_begin) * a.pitch;
}

/* So many half elements, as a fraction of the axis. */
INLINE fraction_t fraction_of(flat_axis_t a, index_t halves)
{
    return (fraction_t)((ulong)halves * (LONG_MAX / period(a)) >> (64 - 8 * sizeof(fraction_t)));
}

INLINE fraction_tv places_at(flat_axis_t a, index_t x)
{
    return AS_UNSIGNED(LANE_NUMBERS) * fraction_of(a, 2) + fraction_of(a, x % period(a) * 2 + 1);
}

INLINE place_t next_place(geometry_t g, place_t place)
{
    return (place_t){place.w + fraction_of(WIDTH_OF(g), 2 * LANES),
                     place.h + fraction_of(HEIGHT_OF(g), 2 * LANES),
                     place.d + fraction_of(DEPTH_OF(g), 2 * LANES)};
}

/* The lanes that are still within the axis `offset` places further along it. */
INLINE mask_tv has_neighbour(flat_axis_t a, fraction_tv places, int offset)
{
    if (offset < 0)
        return places >= fraction_of(a, 2L * lesser(-offset, a.axis.size) * a.pitch);
    return places < fraction_of(a, 2L * greater(a.axis.size - offset, 0) * a.pitch);
}

/* The tap at an offset from the centre or, past an edge, the one that the padding repeats. */
INLINE sum_tv padded_tap(flat_axis_t a, fraction_tv places, const sum_tv *centre, int offset)
{
    const int outward = offset < 0 ? -1 : 1;
    sum_tv tap = centre[offset];
    FOR_EACH (i, a.axis.window) {
        const int edge = offset - (i + 1) * outward;
        const int source = CLPOOL_PADDING_MODE == PADDING_REFLECT ? 2 * edge - offset : edge;
        if (edge * outward >= 0)
            tap = has_neighbour(a, places, edge + outward) ? tap : centre[source];
    }
    return tap;
}

INLINE sum_tv window_sum(flat_axis_t a, fraction_tv places, const sum_tv *taps)
{
    const sum_tv *centre = taps + a.axis.pad_begin;
    sum_tv sum = *centre;
    FOR_EACH (i, a.axis.window - 1) {
        const int offset = i - a.axis.pad_begin + (i >= a.axis.pad_begin);
        sum = axis_has_real_padding(a.axis)
                  ? sum + padded_tap(a, places, centre, offset)
                  : add_where(sum, centre[offset], has_neighbour(a, places, offset));
    }
    return sum;
}

/* `each` times the target_divisor() of each lane. Counting taps shares the masks of their sum. */
INLINE sum_tv axis_divisors(flat_axis_t a, fraction_tv places, sum_tv each)
{
    if (CLPOOL_DIVISOR_MODE != DIVISOR_EXCLUDE_PAD || axis_has_real_padding(a.axis))
        return each * whole_window_divisor(a.axis);
    sum_tv taps[MOST_TAPS];
    FOR_EACH (i, MOST_TAPS) /* given only the window's, PoCL takes twice as long */
        taps[i] = each;
    return window_sum(a, places, taps);
}

INLINE sum_tv input_at(geometry_t g, const arrays_t *arrays, index_t x, bool guarded)
{
    return guarded ? widenv(load_within(arrays->source, x, arrays->length), g.scaling)
                   : load_sumv(arrays->source + x, g.scaling);
}

INLINE bool is_deep(geometry_t g)
{
    return g.d.window > 1;
}

/* Fills `sums` with the inputs of [x, end), summed over the window's depth. */
INLINE void sum_depth(geometry_t g, const arrays_t *arrays, index_t x, index_t end, sum_tv *sums,
                      bool guarded)
{
    const flat_axis_t depth = DEPTH_OF(g);
    for (fraction_tv places = places_at(depth, x); x < end; x += LANES) {
        sum_tv planes[MOST_TAPS];
        FOR_EACH (i, g.d.window)
            planes[i] = input_at(g, arrays, x + tap_distance(depth, i), guarded);
        *sums++ = window_sum(depth, places, planes);
        places += fraction_of(depth, 2 * LANES);
    }
}

/* `deep` is x's place in what sum_depth() left. */
INLINE sum_tv column_sums(geometry_t g, const arrays_t *arrays, index_t x, const sum_t *deep,
                          place_t place, bool guarded)
{
    sum_tv rows[MOST_TAPS];
    FOR_EACH (j, g.h.window) {
        const int distance = tap_distance(HEIGHT_OF(g), j);
        rows[j] = is_deep(g) ? *(const unaligned_sum_tv *)(deep + distance)
                             : input_at(g, arrays, x + distance, guarded);
    }
    return window_sum(HEIGHT_OF(g), place.h, rows);
}

INLINE sum_tv column_divisors(geometry_t g, place_t place)
{
    return axis_divisors(HEIGHT_OF(g), place.h, axis_divisors(DEPTH_OF(g), place.d, 1));
}

INLINE target_tv means_at(geometry_t g, neighbours_t sums, sum_tv divisors, place_t place)
{
    sum_tv columns[MOST_TAPS];
    FOR_EACH (k, g.w.window)
        columns[k] = shifted(sums, tap_distance(WIDTH_OF(g), k));
    return finishv(window_sum(WIDTH_OF(g), place.w, columns),
                   axis_divisors(WIDTH_OF(g), place.w, divisors), g.scaling);
}

/* Writes outputs [x, end). Only a `guarded` chunk checks its loads and stores against the ends of
 * the tensors. */
INLINE void pool_chunk(geometry_t g, const arrays_t *arrays, index_t x, index_t end, bool guarded)
{
    const int farthest =
        tap_distance(DEPTH_OF(g), g.d.window - 1) + tap_distance(HEIGHT_OF(g), g.h.window - 1);
    const int before = divide_up(-tap_distance(HEIGHT_OF(g), 0), LANES) + 1;
    const int after = tap_distance(HEIGHT_OF(g), g.h.window - 1) + LANES;
    sum_tv depth_sums[DEEP_CHUNK_VECTORS + MARGIN_VECTORS];
    const sum_t *deep = (const sum_t *)(depth_sums + (is_deep(g) ? before : 1));
    if (is_deep(g))
        sum_depth(g, arrays, x - before * LANES, end + after + LANES - 1, depth_sums, guarded);
    place_t place = {places_at(WIDTH_OF(g), x - LANES), places_at(HEIGHT_OF(g), x - LANES),
                     places_at(DEPTH_OF(g), x - LANES)};
    neighbours_t sums = {.here = column_sums(g, arrays, x - LANES, deep - LANES, place, guarded)};
    place = next_place(g, place);
    sums.after = column_sums(g, arrays, x, deep, place, guarded);
    sum_tv divisors = column_divisors(g, place);
    for (; x < end; x += LANES) {
        const place_t next = next_place(g, place);
        prefetch_at(arrays->source + x + farthest + PREFETCH_DISTANCE +
                    (is_deep(g) ? PREFETCH_DISTANCE / 2 : 0));
        deep += is_deep(g) ? LANES : 0;
        advance(&sums, column_sums(g, arrays, x + LANES, deep, next, guarded));
        const target_tv means = means_at(g, sums, divisors, place);
        divisors = column_divisors(g, next);
        store_results(arrays->target + x, means,
                      guarded ? (int)min(end - x, (index_t)LANES) : LANES,
                      !guarded && arrays->streaming ? STREAMED : CACHED);
        place = next;
    }
}

INLINE void pool_range(geometry_t g, const arrays_t *arrays, index_t x, index_t end, bool guarded)
{
    const int chunk = (is_deep(g) ? DEEP_CHUNK_VECTORS : CHUNK_VECTORS) * LANES;
    for (; x < end; x += chunk)
        pool_chunk(g, arrays, x, min(x + chunk, end), guarded);
}

/* Out of line, or its calls would cost the main loop its registers. */
static __attribute__((noinline)) void pool_end(geometry_t argument, arrays_t arrays, index_t x,
                                               index_t end)
{
    pool_range(bind_window(argument), &arrays, x, end, true);
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    const geometry_t g = bind_window(argument);
    const arrays_t arrays = {source + source_offset, target + target_offset,
                             batch * g.channels * period(DEPTH_OF(g)), outgrows_cache(g, batch)};
    const int line = CACHE_LINE_TARGETS;
    const int reach =
        (g.d.window - 1) * DEPTH_OF(g).pitch + (g.h.window - 1) * g.w.size + 3 * LANES;
    /* The middle is whole cache lines of the output, whose taps are all in the input. */
    const index_t misalignment = (index_t)((size_t)arrays.target / sizeof(target_t) % line);
    const index_t middle =
        min((reach + misalignment + line - 1) / line * line - misalignment, arrays.length);
    const index_t lines = max(arrays.length - reach - middle, 0L) / line;
    const index_t items = (index_t)get_global_size(0);
    const index_t item = (index_t)get_global_id(0);
    pool_range(g, &arrays, middle + lines * item / items * line,
               middle + lines * (item + 1) / items * line, false);
    if (item == 0)
        pool_end(argument, arrays, 0, middle);
    if (item == items - 1)
        pool_end(argument, arrays, middle + lines * line, arrays.length);
}
