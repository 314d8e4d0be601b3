/* Small windows of stride 1 whose output has the shape of the input, over dense planes, forward.
 *
 * Each tap is then a fixed distance from its output, so the whole batch is one flat array, and
 * every vector is full however narrow the planes are. An item sums each vector over the window's
 * depth and height, and gets the taps of the width by shifting those sums between lanes. Each lane
 * tracks its place in its plane, to leave out the taps that cross an edge.
 *
 * The padding is zeros. Vectors are aligned to the output.
 *
 * Lint with: -DCLPOOL_MEMORY_HINTS=1 -DCLPOOL_RANK=2
 * Lint with: -DCLPOOL_WINDOW=3,1,1
 */
#include "cpu/shifts.h"

/* For each lane, its index in its row, in its plane and in its volume. */
typedef struct {
    mask_tv w, h, d;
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
    return (tap * a.axis.dilation - a.axis.pad_begin) * a.pitch;
}

INLINE mask_tv indices_at(flat_axis_t a, index_t x)
{
    return (LANE_NUMBERS + (MASK)(x % period(a) + period(a))) % (MASK)period(a);
}

INLINE mask_tv next_indices(flat_axis_t a, mask_tv indices)
{
    /* As unsigned numbers, the one that has not passed the period is the smaller. */
    const int step = LANES % period(a);
    return PASTE(as_, PASTE(MASK, LANES))(
        min(AS_UNSIGNED(indices + (MASK)step), AS_UNSIGNED(indices + (MASK)(step - period(a)))));
}

INLINE place_t next_place(geometry_t g, place_t place)
{
    return (place_t){next_indices(width_of(g), place.w), next_indices(height_of(g), place.h),
                     next_indices(depth_of(g), place.d)};
}

/* Adds a tap to the lanes for which it is within the axis. */
INLINE sum_tv add_tap(flat_axis_t a, int tap, mask_tv indices, sum_tv sum, sum_tv term)
{
    const int distance = tap_distance(a, tap);
    if (distance == 0)
        return sum + term;
    return add_where(sum, term,
                     distance < 0 ? indices >= (MASK)-distance
                                  : indices < (MASK)(period(a) - distance));
}

INLINE sum_tv column_sums(geometry_t g, const job_t *job, index_t x, place_t place, bool guarded)
{
    sum_tv total = NOTHING;
    FOR_EACH (i, g.d.window) {
        sum_tv sum = NOTHING;
        FOR_EACH (j, g.h.window) {
            const index_t at = x + tap_distance(depth_of(g), i) + tap_distance(height_of(g), j);
            const sum_tv values =
                guarded ? widenv(load_within(job->input, at, 0, job->length), g.scaling)
                        : load_sumv(job->input + at, g.scaling);
            sum = add_tap(height_of(g), j, place.h, sum, values);
        }
        total = add_tap(depth_of(g), i, place.d, total, sum);
    }
    return total;
}

INLINE sum_tv real_taps(flat_axis_t a, mask_tv indices)
{
    sum_tv count = NOTHING;
    FOR_EACH (tap, a.axis.window)
        count = add_tap(a, tap, indices, count, 1);
    return count;
}

INLINE element_tv means_at(geometry_t g, neighbours_t sums, place_t place)
{
    sum_tv sum = NOTHING;
    FOR_EACH (k, g.w.window)
        sum = add_tap(width_of(g), k, place.w, sum, shifted(sums, tap_distance(width_of(g), k)));
    if (CLPOOL_DIVISOR_MODE != DIVISOR_EXCLUDE_PAD)
        return finishv(sum,
                       layer_norm(g) * whole_window_norm(g.d) * whole_window_norm(g.h) *
                           whole_window_norm(g.w),
                       g.scaling);
    const sum_tv count = real_taps(width_of(g), place.w) * real_taps(height_of(g), place.h) *
                         real_taps(depth_of(g), place.d);
    return finishv(sum, IS_INTEGER ? count : (sum_t)1 / count, g.scaling);
}

/* Writes outputs [x, end). Unless it is `guarded`, they are whole vectors away from the ends. */
INLINE void pool_range(geometry_t g, const job_t *job, index_t x, index_t end, bool guarded)
{
    if (x >= end)
        return;
    const int farthest =
        tap_distance(depth_of(g), g.d.window - 1) + tap_distance(height_of(g), g.h.window - 1);
    place_t place = {indices_at(width_of(g), x - LANES), indices_at(height_of(g), x - LANES),
                     indices_at(depth_of(g), x - LANES)};
    neighbours_t sums = {.here = column_sums(g, job, x - LANES, place, guarded)};
    place = next_place(g, place);
    sums.after = column_sums(g, job, x, place, guarded);
    for (; x < end; x += LANES) {
        const place_t next = next_place(g, place);
        fetch_ahead(job->input + x + farthest + LEAD);
        advance(&sums, column_sums(g, job, x + LANES, next, guarded));
        if (guarded)
            store_first(job->output + x, means_at(g, sums, place),
                        (int)min(end - x, (index_t)LANES));
        else
            store_ahead(job->output + x, means_at(g, sums, place), job->streaming);
        place = next;
    }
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
    const int reach = (g.d.window - 1) * g.d.dilation * depth_of(g).pitch +
                      (g.h.window - 1) * g.h.dilation * g.w.size + 2 * LANES;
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
