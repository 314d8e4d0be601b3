/* A line's window sums at stride 1, in time that does not grow with the window.
 *
 * A window is its even taps plus its odd taps, and the sum of the odd ones is the neighbouring
 * lane's sum of the even ones. So a shift and an addition double the taps in a sum, and an odd
 * window then adds its last tap. For 11 taps and 4 lanes:
 *
 *     terms      a . . . e . . . . . .
 *     doubled    a . c . e . g . i . .      i is added by itself
 *     doubled    a b c d e f g h i j k      so is k
 *
 * The terms that this starts from are a vector apart or more. A few are added in full. Many are
 * taken in blocks, so that each sum is a suffix of one block and a prefix of the next.
 */
#include "cpu/lines/moves.h"

typedef struct {
    const WORKING sum_t *values;
    WORKING sum_t *term_sums; /* if there are many terms */
    int taps, step;           /* a window's taps, and the lanes from one to the next */
    int doublings;
    int terms, pitch; /* likewise, for the taps that the doublings start from */
    sum_tv
        last[MOST_DOUBLINGS]; /* the vector that each doubling last saw, to shift lanes in from */
} windows_t;

INLINE windows_t windows_of(geometry_t g, const WORKING sum_t *values, WORKING sum_t *term_sums)
{
    const int taps = common_taps(g.w, CLPOOL_BACKWARD);
    const int step = CLPOOL_TAP_STEP ? CLPOOL_TAP_STEP : tap_step(&g);
    const int doublings = CLPOOL_TAP_STEP ? doublings_of(taps, step, LANES) : 0;
    return (windows_t){values,           term_sums, taps, step, doublings, taps >> doublings,
                       step << doublings};
}

/* How far the terms run ahead of the windows that they become. */
INLINE int lag(const windows_t *w)
{
    return w->pitch - w->step;
}

/* Stores or adds the running sums of `count` vectors that are `pitch` apart. */
INLINE void run_sums(WORKING sum_t *to, const WORKING sum_t *from, int count, int pitch,
                     bool is_long, bool adds)
{
    cascade_tv earlier;
    cascade_clearv(&earlier);
    for (int first = 0; first < count; first += CASCADE_BLOCK) {
        const sum_tv start = is_long ? cascade_totalv(&earlier) : NOTHING;
        sum_tv sum = NOTHING;
        for (int i = first; i < lesser(first + CASCADE_BLOCK, count); i++) {
            sum += read_sums(from + i * pitch);
            write_sums(to + i * pitch, start + sum + (adds ? read_sums(to + i * pitch) : NOTHING));
        }
        cascade_addv(&earlier, sum);
    }
}

/* Sums many terms for the windows that start before flat index `end`. */
INLINE void sum_terms(const windows_t *w, int end)
{
    if (w->terms <= WIDEST_DIRECT_SUM)
        return;
    const bool is_long = w->terms > CASCADE_BLOCK;
    const int block = w->terms * w->pitch;
    end += lag(w);
    for (int first = 0; first < end; first += block) {
        for (int column = 0; column < lesser(w->pitch, end - first); column += LANES) {
            const int x = first + vector_start(column, w->pitch);
            const int last = x + block - w->pitch;
            const int starts = lesser(divide_up(end - x, w->pitch), w->terms);
            run_sums(w->term_sums + last, w->values + last, w->terms, -w->pitch, is_long, false);
            run_sums(w->term_sums + x + w->pitch, w->values + x + block, starts - 1, w->pitch,
                     is_long, true);
        }
    }
}

/* The sums of the windows from flat index x on. Each call must follow that for the vector before.
 */
INLINE sum_tv next_windows(windows_t *w, int x)
{
    sum_tv sums = NOTHING;
    if (w->terms > WIDEST_DIRECT_SUM) {
        sums = read_sums(w->term_sums + x + lag(w));
    } else {
        FOR_EACH (i, WIDEST_DIRECT_SUM)
            if (i < w->terms)
                sums += read_sums(w->values + x + lag(w) + i * w->pitch);
    }
    FOR_EACH (i, MOST_DOUBLINGS) {
        const int level = MOST_DOUBLINGS - 1 - i;
        if (level < w->doublings && w->step << level < LANES) {
            const int taps = w->taps >> level;
            const int distance = w->step << level;
            const neighbours_t sequence = {w->last[i], sums};
            w->last[i] = sums;
            sums += shifted(sequence, -distance);
            if (taps % 2 != 0)
                sums += read_sums(w->values + x + taps * distance - w->step);
        }
    }
    return sums;
}

/* Makes ready for next_windows() at 0. */
INLINE void start_windows(windows_t *w)
{
    for (int x = -divide_up(lag(w), LANES) * LANES; x < 0; x += LANES)
        next_windows(w, x);
}
