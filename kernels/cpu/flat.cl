/* Small windows of stride 1 whose output has the shape of the input, over dense planes, forward.
 *
 * Each tap is then a fixed distance from its output, so the whole batch is one flat array, and
 * every vector is full however narrow the planes are. An item sums each vector over the window's
 * depth and height, and gets the taps of the width by shifting those sums between lanes. Each lane
 * tracks its place in its plane, to find the taps that cross an edge.
 *
 * The dilation is 1, and reflected padding is as long at both ends. Vectors are aligned to the
 * output.
 *
 * Lint with: -DCLPOOL_MEMORY_HINTS=1 -DCLPOOL_RANK=2
 * Lint with: -DCLPOOL_WINDOW=3,1,1
 */
#include "cpu/shifts.h"

#define MAX_TAPS 17 /* along an axis */

/* Phases drift by up to 2^-32 a step. In this many, that is far less than half an element of the
 * largest volume, which has 2^20. */
#define CHUNK (1024 * LANES)

typedef PASTE(u, MASK) phase_t;
typedef PASTE(PASTE(u, MASK), LANES) phase_tv;

/* How far the middle of each lane is through its row, its plane and its volume. These fractions
 * span their type, and so wrap around by themselves. */
typedef struct {
    phase_tv w, h, d;
} place_t;

typedef struct {
    global const element_t *input;
    global element_t *output;
    index_t length;
    bool streaming;
} job_t;

/* An axis, as seen in a flat array. */
typedef struct {
    axis_t axis;
    int pitch;
} flat_axis_t;

INLINE flat_axis_t width_of(geometry_t g)
{
    return (flat_axis_t){g.w, 1};
}

INLINE flat_axis_t height_of(geometry_t g)
{
    return (flat_axis_t){g.h, g.w.size};
}

INLINE flat_axis_t depth_of(geometry_t g)
{
    return (flat_axis_t){g.d, g.h.size * g.w.size};
}

INLINE int period(flat_axis_t a)
{
    return a.axis.size * a.pitch;
}

INLINE int tap_distance(flat_axis_t a, int tap)
{
    return (tap - a.axis.pad_begin) * a.pitch;
}

/* The phase that so many half elements span. */
INLINE phase_t phase_at(flat_axis_t a, index_t halves)
{
    return (phase_t)((ulong)halves * (LONG_MAX / period(a)) >> (64 - 8 * sizeof(phase_t)));
}

INLINE phase_tv phases_at(flat_axis_t a, index_t x)
{
    return AS_UNSIGNED(LANE_NUMBERS) * phase_at(a, 2) + phase_at(a, x % period(a) * 2 + 1);
}

INLINE place_t next_place(geometry_t g, place_t place)
{
    return (place_t){place.w + phase_at(width_of(g), 2 * LANES),
                     place.h + phase_at(height_of(g), 2 * LANES),
                     place.d + phase_at(depth_of(g), 2 * LANES)};
}

/* The lanes that are still within the axis `offset` places further along it. */
INLINE mask_tv has_neighbour(flat_axis_t a, phase_tv phases, int offset)
{
    if (offset < 0)
        return phases >= phase_at(a, 2L * lesser(-offset, a.axis.size) * a.pitch);
    return phases < phase_at(a, 2L * greater(a.axis.size - offset, 0) * a.pitch);
}

/* The tap at an offset from the centre or, past an edge, the one that the padding repeats. */
INLINE sum_tv padded_tap(flat_axis_t a, phase_tv phases, const sum_tv *centre, int offset)
{
    const int outward = offset < 0 ? -1 : 1;
    sum_tv tap = centre[offset];
    FOR_EACH (i, a.axis.window) {
        const int edge = offset - (i + 1) * outward;
        const int source = CLPOOL_PADDING_MODE == PADDING_REFLECT ? 2 * edge - offset : edge;
        if (edge * outward >= 0)
            tap = has_neighbour(a, phases, edge + outward) ? tap : centre[source];
    }
    return tap;
}

INLINE sum_tv window_sum(flat_axis_t a, phase_tv phases, const sum_tv *taps)
{
    const sum_tv *centre = taps + a.axis.pad_begin;
    sum_tv sum = *centre;
    FOR_EACH (i, a.axis.window - 1) {
        const int offset = i - a.axis.pad_begin + (i >= a.axis.pad_begin);
        sum = axis_has_real_padding(a.axis)
                  ? sum + padded_tap(a, phases, centre, offset)
                  : add_where(sum, centre[offset], has_neighbour(a, phases, offset));
    }
    return sum;
}

/* The target_norm() of each lane. */
INLINE sum_tv axis_norms(flat_axis_t a, phase_tv phases)
{
    const int before = a.axis.pad_begin;
    const int after = a.axis.window - 1 - before;
    sum_tv norms = whole_window_norm(a.axis);
    if (CLPOOL_DIVISOR_MODE != DIVISOR_EXCLUDE_PAD)
        return norms;
    FOR_EACH (i, before)
        norms = has_neighbour(a, phases, i - before) ? norms
                                                     : (sum_tv)target_norm(a.axis, before - 1 - i);
    FOR_EACH (i, after)
        norms = has_neighbour(a, phases, after - i)
                    ? norms
                    : (sum_tv)target_norm(a.axis, a.axis.size - after + i);
    return norms;
}

INLINE sum_tv column_sums(geometry_t g, const job_t *job, index_t x, place_t place, bool guarded)
{
    sum_tv planes[MAX_TAPS];
    FOR_EACH (i, g.d.window) {
        sum_tv rows[MAX_TAPS];
        FOR_EACH (j, g.h.window) {
            const index_t at = x + tap_distance(depth_of(g), i) + tap_distance(height_of(g), j);
            rows[j] = guarded ? widenv(load_within(job->input, at, 0, job->length), g.scaling)
                              : load_sumv(job->input + at, g.scaling);
        }
        planes[i] = window_sum(height_of(g), place.h, rows);
    }
    return window_sum(depth_of(g), place.d, planes);
}

INLINE sum_tv column_norms(geometry_t g, place_t place)
{
    return layer_norm(g) * axis_norms(depth_of(g), place.d) * axis_norms(height_of(g), place.h);
}

INLINE element_tv means_at(geometry_t g, neighbours_t sums, sum_tv norms, place_t place)
{
    sum_tv columns[MAX_TAPS];
    FOR_EACH (k, g.w.window)
        columns[k] = shifted(sums, tap_distance(width_of(g), k));
    return finishv(window_sum(width_of(g), place.w, columns),
                   norms * axis_norms(width_of(g), place.w), g.scaling);
}

/* Writes outputs [x, end). Unless it is `guarded`, they are whole vectors away from the ends. */
INLINE void pool_chunk(geometry_t g, const job_t *job, index_t x, index_t end, bool guarded)
{
    const int farthest =
        tap_distance(depth_of(g), g.d.window - 1) + tap_distance(height_of(g), g.h.window - 1);
    place_t place = {phases_at(width_of(g), x - LANES), phases_at(height_of(g), x - LANES),
                     phases_at(depth_of(g), x - LANES)};
    neighbours_t sums = {.here = column_sums(g, job, x - LANES, place, guarded)};
    place = next_place(g, place);
    sums.after = column_sums(g, job, x, place, guarded);
    sum_tv norms = column_norms(g, place);
    for (; x < end; x += LANES) {
        const place_t next = next_place(g, place);
        fetch_ahead(job->input + x + farthest + LEAD);
        advance(&sums, column_sums(g, job, x + LANES, next, guarded));
        const element_tv means = means_at(g, sums, norms, place);
        norms = column_norms(g, next);
        if (guarded)
            store_first(job->output + x, means, (int)min(end - x, (index_t)LANES));
        else
            store_ahead(job->output + x, means, job->streaming);
        place = next;
    }
}

INLINE void pool_range(geometry_t g, const job_t *job, index_t x, index_t end, bool guarded)
{
    for (; x < end; x += CHUNK)
        pool_chunk(g, job, x, min(x + CHUNK, end), guarded);
}

/* Out of line, or its calls would cost the main loop its registers. */
static __attribute__((noinline)) void pool_end(geometry_t argument, job_t job, index_t x,
                                               index_t end)
{
    pool_range(bind_window(argument), &job, x, end, true);
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    const geometry_t g = bind_window(argument);
    const job_t job = {source + source_offset, target + target_offset,
                       batch * g.channels * period(depth_of(g)), outgrows_cache(g, batch)};
    const int line = LINE_ELEMENTS;
    const int reach =
        (g.d.window - 1) * depth_of(g).pitch + (g.h.window - 1) * g.w.size + 2 * LANES;
    /* The middle is whole lines of the output, whose taps are all in the input. */
    const index_t skew = (index_t)((size_t)job.output / sizeof(element_t) % line);
    const index_t middle = min((reach + skew + line - 1) / line * line - skew, job.length);
    const index_t lines = max(job.length - reach - middle, 0L) / line;
    const index_t items = (index_t)get_global_size(0);
    const index_t item = (index_t)get_global_id(0);
    pool_range(g, &job, middle + lines * item / items * line,
               middle + lines * (item + 1) / items * line, false);
    if (item == 0)
        pool_end(argument, job, 0, middle);
    if (item == items - 1)
        pool_end(argument, job, middle + lines * line, job.length);
}
