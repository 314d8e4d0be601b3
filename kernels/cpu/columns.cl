/* Small windows that overlap, channels last, forward, in one pass.
 *
 * An item marches along CLPOOL_ROWS output rows with CLPOOL_VECTORS vectors of channels. It sums
 * each input column over the window's depth and height once, and adds that to each window that is
 * open across it. Those partial sums stay in registers.
 *
 * There are at least LANES channels, and the last vectors of a pixel overlap those before them.
 * The dilation of the height and the width is 1.
 *
 * Lint with: -DCLPOOL_MEMORY_HINTS=1 -DCLPOOL_RANK=2
 * Lint with: -DCLPOOL_ROWS=2 -DCLPOOL_VECTORS=2 -DCLPOOL_WINDOW=3,1,1
 */
#include "cpu/work.h"

#define TILE_WIDTH(g) ((g).tiling[0]) /* of a work unit, in output columns */

#define BLOCK_CHANNELS (CLPOOL_VECTORS * LANES)
#define MAX_OPEN_WINDOWS 8

typedef struct {
    sum_tv of[CLPOOL_ROWS][CLPOOL_VECTORS];
} sums_t;

typedef struct {
    global const element_t *image;
    span_t depths;
    int first_row;            /* the position of the first tap */
    global element_t *output; /* column 0 of the first row */
    int rows;
    sum_t norms[CLPOOL_ROWS]; /* of all but the width */
    int first_column, end_column;
    bool streaming;
    bool fetches;
    index_t input_lead, output_lead;
    int channel[CLPOOL_VECTORS];
} strip_t;

INLINE int strip_height(geometry_t g)
{
    return (CLPOOL_ROWS - 1) * g.h.stride + g.h.window;
}

/* The windows that have begun when one ends. */
INLINE int open_windows(geometry_t g)
{
    return (g.w.window - 1) / g.w.stride;
}

INLINE sums_t no_sums(void)
{
    sums_t sums;
    FOR_EACH (r, CLPOOL_ROWS)
        FOR_EACH (v, CLPOOL_VECTORS)
            sums.of[r][v] = NOTHING;
    return sums;
}

INLINE sums_t add_sums(sums_t sums, sums_t more)
{
    FOR_EACH (r, CLPOOL_ROWS)
        FOR_EACH (v, CLPOOL_VECTORS)
            sums.of[r][v] += more.of[r][v];
    return sums;
}

INLINE sum_tv depth_sum(geometry_t g, const strip_t *strip, global const element_t *from)
{
    sum_tv sum = NOTHING;
    for (int i = 0; i < strip->depths.count; i++)
        sum += load_sumv(from + tap_source(g.d, strip->depths, i) * g.source.d, g.scaling);
    return sum;
}

/* For each output row, the input column at a position summed over the depth and the height. */
INLINE sums_t column_sums(geometry_t g, const strip_t *strip, int position, bool inside)
{
    sums_t sums = no_sums();
    global const element_t *column = strip->image + axis_source(g.w, position) * g.source.w;
    FOR_EACH (y, strip_height(g)) {
        const int row = strip->first_row + y;
        if (!inside && !axis_holds_value(g.h, row))
            continue;
        FOR_EACH (v, CLPOOL_VECTORS) {
            const sum_tv sum = depth_sum(
                g, strip,
                column + (inside ? row : axis_source(g.h, row)) * g.source.h + strip->channel[v]);
            FOR_EACH (r, CLPOOL_ROWS)
                if (y >= r * g.h.stride && y < r * g.h.stride + g.h.window)
                    sums.of[r][v] += sum;
        }
    }
    return sums;
}

/* How far on a strip's rows are in a strip that is worth fetching now. */
INLINE index_t strip_lead(geometry_t g, index_t row_pitch, index_t column_pitch)
{
    const index_t pitch = g.h.outputs > 1 ? CLPOOL_ROWS * row_pitch : TILE_WIDTH(g) * column_pitch;
    return pitch > LEAD ? pitch : lead_for(pitch);
}

INLINE void fetch_rows(global const element_t *first, int rows, index_t pitch, int length)
{
    FOR_EACH (y, rows)
        FOR_EACH (line, divide_up(length, LINE_ELEMENTS))
            fetch_far_ahead(first + y * pitch + line * LINE_ELEMENTS);
}

/* Marching goes through memory in strides that no core predicts. So each step fetches its share of
 * a later strip's new rows, in the order that they lie. */
INLINE void fetch_later_strip(geometry_t g, const strip_t *strip, int steps_taken)
{
    const int new_rows = CLPOOL_ROWS * g.h.stride;
    const int last_depth = strip->depths.first + (strip->depths.count - 1) * strip->depths.step;
    const index_t done = (index_t)steps_taken * BLOCK_CHANNELS;
    fetch_rows(strip->image + strip->input_lead + last_depth * g.source.d +
                   (strip->first_row + strip_height(g) - new_rows) * g.source.h +
                   (strip->first_column * g.source.w + done) * g.w.stride,
               new_rows, g.source.h, BLOCK_CHANNELS * g.w.stride);
    if (!strip->streaming)
        fetch_rows(strip->output + strip->output_lead + strip->first_column * g.target.w + done,
                   CLPOOL_ROWS, g.target.h, BLOCK_CHANNELS);
}

INLINE void write_column(geometry_t g, const strip_t *strip, sums_t sums, int column)
{
    const sum_t norm = lies_inside(g.w, column) ? whole_window_norm(g.w) : target_norm(g.w, column);
    FOR_EACH (r, CLPOOL_ROWS) {
        if (r >= strip->rows)
            break;
        global element_t *to = strip->output + r * g.target.h + column * g.target.w;
        element_tv means[CLPOOL_VECTORS];
        FOR_EACH (v, CLPOOL_VECTORS)
            means[v] = finishv(sums.of[r][v], norm * strip->norms[r], g.scaling);
        if (strip->streaming) {
            FOR_EACH (v, CLPOOL_VECTORS)
                store_whole(to + strip->channel[v], means[v], true);
        } else {
            FOR_EACH (v, CLPOOL_VECTORS)
                store_whole(to + strip->channel[v], means[v], false);
        }
    }
}

/* Takes in the last `stride` taps of a column's window, which closes it, and returns its sums.
 * open[m] holds those of the window m + 1 columns on. `inside` vouches for the rows. */
INLINE sums_t close_window(geometry_t g, const strip_t *strip, sums_t *open, int column,
                           bool inside)
{
    const int new_taps = lesser(g.w.stride, g.w.window);
    sums_t closed = open[0];
    FOR_EACH (i, new_taps) {
        const int tap = g.w.window - new_taps + i;
        const int position = axis_start(g.w, column) + tap;
        const bool counts =
            position >= axis_start(g.w, strip->first_column) && axis_holds_value(g.w, position);
        const sums_t sums = counts ? column_sums(g, strip, position, inside) : no_sums();
        closed = add_sums(closed, sums);
        FOR_EACH (m, open_windows(g)) {
            const sums_t later = m + 1 < open_windows(g) ? open[m + 1] : no_sums();
            open[m] =
                add_sums(i == 0 ? later : open[m], tap >= (m + 1) * g.w.stride ? sums : no_sums());
        }
    }
    return closed;
}

INLINE void march(geometry_t g, const strip_t *strip, int block, bool inside)
{
    const int width = strip->end_column - strip->first_column;
    sums_t open[MAX_OPEN_WINDOWS];
    FOR_EACH (m, open_windows(g))
        open[m] = no_sums();
    for (int step = -open_windows(g); step < width; step++) {
        const sums_t sums = close_window(g, strip, open, strip->first_column + step, inside);
        if (step < 0)
            continue;
        write_column(g, strip, sums, strip->first_column + step);
        if (strip->fetches)
            fetch_later_strip(g, strip, block * width + step);
    }
}

INLINE void pool_strip(geometry_t g, strip_t *strip)
{
    const bool inside = strip->depths.count == g.d.window && strip->first_row >= 0 &&
                        strip->first_row + strip_height(g) <= g.h.size &&
                        strip->rows >= CLPOOL_ROWS;
    for (int block = 0; block * BLOCK_CHANNELS < g.channels; block++) {
        FOR_EACH (v, CLPOOL_VECTORS)
            strip->channel[v] = channel_of_vector(g, block * BLOCK_CHANNELS, v, CLPOOL_VECTORS);
        if (inside) {
            strip_t usual = *strip;
            usual.depths.count = g.d.window;
            usual.rows = CLPOOL_ROWS;
            march(g, &usual, block, true);
        } else {
            march(g, strip, block, false);
        }
    }
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    const geometry_t g = bind_window(argument);
    target += target_offset;
    strip_t strip = {
        .streaming = should_stream(g, batch, target, g.channels | g.target.w | BLOCK_CHANNELS),
        .fetches = outgrows_cache(g, batch),
        .input_lead = strip_lead(g, g.h.stride * g.source.h, g.w.stride * g.source.w),
        .output_lead = strip_lead(g, g.target.h, g.target.w),
    };
    for (cursor_t unit = first_unit(1, batch, g.d.outputs, divide_up(g.h.outputs, CLPOOL_ROWS),
                                    divide_up(g.w.outputs, TILE_WIDTH(g)));
         unit.left > 0; next_unit(&unit)) {
        const index_t n = unit.at[1];
        const int d = (int)unit.at[2];
        const int h = (int)unit.at[3] * CLPOOL_ROWS;
        strip.image = source + source_offset + n * g.source.n;
        strip.depths = axis_taps(g.d, d);
        strip.first_row = axis_start(g.h, h);
        strip.output = target + n * g.target.n + d * g.target.d + h * g.target.h;
        strip.rows = g.h.outputs - h;
        FOR_EACH (r, CLPOOL_ROWS)
            strip.norms[r] = layer_norm(g) * target_norm(g.d, d) * target_norm(g.h, h + r);
        strip.first_column = g.w.outputs > TILE_WIDTH(g) ? (int)unit.at[4] * TILE_WIDTH(g) : 0;
        strip.end_column = lesser(strip.first_column + TILE_WIDTH(g), g.w.outputs);
        pool_strip(g, &strip);
    }
}
