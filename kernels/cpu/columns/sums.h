/* The sums of cpu_columns, for one vector of channels. */
#include "cpu/columns/strip.h"

typedef struct {
    sum_tv row[STRIP_ROWS];
} strip_sums_t;

INLINE strip_sums_t no_sums(void)
{
    strip_sums_t sums;
    FOR_EACH (r, STRIP_ROWS)
        sums.row[r] = NOTHING;
    return sums;
}

INLINE strip_sums_t add_sums(strip_sums_t sums, strip_sums_t more)
{
    FOR_EACH (r, STRIP_ROWS)
        sums.row[r] += more.row[r];
    return sums;
}

/* What an input adds to a window, both counted from the strip's first. Given a branch here, Intel's
 * compiler threads it through the loop over inputs, which it then fails to unroll. */
INLINE sum_tv term_of(axis_t a, int window, int input, sum_tv values)
{
    const sum_tv terms[] = {NOTHING, values};
    return terms[(uint)(input - window * a.stride) < (uint)a.window];
}

/* Adds a column of the strip's input plane z to the rows whose windows hold it. */
INLINE void add_plane(geometry_t g, const strip_t *strip, global const source_t *column, int z,
                      strip_sums_t *sums)
{
    sum_tv rows[CLPOOL_ROWS];
    FOR_EACH (r, CLPOOL_ROWS)
        rows[r] = NOTHING;
    FOR_EACH (y, inputs_under(g.h, CLPOOL_ROWS)) {
        const int row = axis_start(g.h, strip->corner.h) + y;
        global const source_t *from =
            column + (strip->inside ? row : axis_source(g.h, row)) * g.source.h;
        sum_tv values = NOTHING;
        if (strip->inside || axis_holds_value(g.h, row))
            values = load_sumv(from, g.scaling);
        FOR_EACH (r, CLPOOL_ROWS)
            rows[r] += term_of(g.h, r, y, values);
    }
    FOR_EACH (r, STRIP_ROWS)
        sums->row[r] += term_of(g.d, r / CLPOOL_ROWS, z, rows[r % CLPOOL_ROWS]);
}

/* For each row, the input column at a position summed over the window's depth and height. */
INLINE strip_sums_t column_sums(geometry_t g, const strip_t *strip, int position, int c)
{
    strip_sums_t sums = no_sums();
    if (!axis_holds_value(g.w, position))
        return sums;
    global const source_t *column = strip->source + axis_source(g.w, position) * g.source.w + c;
    FOR_EACH (z, inputs_under(g.d, CLPOOL_PLANES)) {
        const int plane = axis_start(g.d, strip->corner.d) + z;
        if (strip->inside)
            add_plane(g, strip, column + plane * g.source.d, z, &sums);
        else if (axis_holds_value(g.d, plane))
            add_plane(g, strip, column + axis_source(g.d, plane) * g.source.d, z, &sums);
    }
    return sums;
}

/* Reads the last `stride` columns of a step's window, and returns the window's sums. open[m] holds
 * the sums so far of the window m steps on. Each of those takes all of the new columns and moves
 * down one place. The window that begins among them takes only its own, and goes last. */
INLINE strip_sums_t close_window(geometry_t g, const strip_t *strip, int step, int c,
                                 strip_sums_t *open)
{
    const int last = axis_start(g.w, strip->corner.w + step) + g.w.window - 1;
    strip_sums_t all = no_sums();
    strip_sums_t begun = no_sums();
    FOR_EACH (i, g.w.stride) {
        all = add_sums(all, column_sums(g, strip, last - i, c));
        if (i == (g.w.window - 1) % g.w.stride)
            begun = all;
    }
    const strip_sums_t closed = add_sums(open[0], all);
    FOR_EACH (m, open_windows(g.w) - 1)
        open[m] = add_sums(open[m + 1], all);
    open[open_windows(g.w) - 1] = begun;
    return closed;
}
