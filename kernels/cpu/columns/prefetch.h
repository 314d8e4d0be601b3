/* How cpu_columns prefetches in a job that outgrows the cache. None of this changes a result. */
#include "cpu/columns/strip.h"

/* The distance from a step's column to the one to prefetch, which is a fixed number of steps later.
 * From step `turn` on, that column lies one strip further on, and the distance is another. */
typedef struct {
    index_t before_turn, after_turn;
    int turn;
} distance_t;

/* How many of the inputs under `count` windows are under no earlier window. */
INLINE int new_inputs(axis_t a, int count)
{
    return inputs_under(a, count) - greater(a.window - a.stride, 0);
}

/* `pitches` are the tensor's distances between neighbouring windows, and `next` is the corner of
 * the next strip. Small images are prefetched a whole number of images ahead. */
INLINE distance_t distance_in(geometry_t g, pitches_t pitches, const strip_t *strip,
                              position_t next)
{
    if (g.source.n > 0 && g.source.n <= 4 * PREFETCH_DISTANCE) {
        const index_t images = divide_up(PREFETCH_DISTANCE, (int)g.source.n) * pitches.n;
        return (distance_t){images, images};
    }
    const int new_pixels = CLPOOL_PLANES * new_inputs(g.h, CLPOOL_ROWS) * g.w.stride;
    const int steps = divide_up(PREFETCH_DISTANCE, new_pixels * g.tiling[SLOT_STRIP_CHANNELS]);
    const index_t to_next = offset_at(pitches, next) - offset_at(pitches, strip->corner);
    const index_t ahead = steps / strip->width * to_next + steps % strip->width * pitches.w;
    return (distance_t){ahead, ahead + to_next - strip->width * pitches.w,
                        strip->width - steps % strip->width};
}

INLINE pitches_t window_pitches(geometry_t g)
{
    return (pitches_t){g.source.n, 1, g.source.d * g.d.stride, g.source.h * g.h.stride,
                       g.source.w * g.w.stride};
}

INLINE index_t distance_at(distance_t distance, int step)
{
    return step < distance.turn ? distance.before_turn : distance.after_turn;
}

/* Prefetches a step's columns in some rows of some planes, which are counted back from `last`. */
INLINE void prefetch_rows(geometry_t g, global const source_t *last, int planes, int rows)
{
    FOR_EACH (z, planes)
        FOR_EACH (y, rows)
            FOR_EACH (x, g.w.stride)
                prefetch_at(last - z * g.source.d - y * g.source.h - x * g.source.w);
}

/* Prefetches a cache line of each input row that the strip before has not read. */
INLINE void prefetch_sources(geometry_t g, const strip_t *strip, distance_t distance, int step,
                             int c)
{
    const position_t at = strip->corner;
    const int planes = inputs_under(g.d, CLPOOL_PLANES);
    const int rows = inputs_under(g.h, CLPOOL_ROWS);
    global const source_t *last = strip->source + distance_at(distance, step) + c +
                                  (axis_start(g.d, at.d) + planes - 1) * g.source.d +
                                  (axis_start(g.h, at.h) + rows - 1) * g.source.h +
                                  (axis_end(g.w, at.w + step) - 1) * g.source.w;
    if (DEPTH_FIRST ? at.d == 0 : at.h == 0)
        prefetch_rows(g, last, planes, rows);
    else if (DEPTH_FIRST)
        prefetch_rows(g, last, new_inputs(g.d, CLPOOL_PLANES), rows);
    else
        prefetch_rows(g, last, planes, new_inputs(g.h, CLPOOL_ROWS));
}

INLINE void prefetch_targets(geometry_t g, const strip_t *strip, distance_t distance, int step,
                             int c)
{
    FOR_EACH (r, STRIP_ROWS)
        prefetch_at(target_at(g, strip, r, step) + c + distance_at(distance, step));
}

/* Returns 0, but only once `sums` is known, given a zero that the compiler cannot see to be one.
 * Adding it to the next loads' addresses keeps the core from running ahead. Where most loads hit
 * the second level of cache and the rest wait on memory, that is up to a quarter faster. */
INLINE int throttle(sum_tv sums, int hidden_zero)
{
    return CLPOOL_THROTTLED ? (int)PASTE(as_, MASK)(sums.x) & hidden_zero : 0;
}
