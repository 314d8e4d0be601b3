/* Small windows, forward, summed in registers in one pass.
 *
 * A row is a flat array whose taps are `source.w` apart: 1 in a plane, and the channel count with
 * channels last. An item sweeps a strip of CLPOOL_STRIP_ROWS output rows from left to right, a
 * vector at a time. It sums each input row along its width once, and adds that sum to each output
 * row whose window holds it.
 *
 * Vectors run over a row's ends into its neighbours, and those lanes are masked. So each image must
 * be dense, and only the vectors at the ends of the input need guarded loads.
 *
 * The dilation is 1. The width's stride, CLPOOL_COLUMN_STRIDE, is 1 or, in a plane, 2.
 *
 * Lint with: -DCLPOOL_MEMORY_HINTS=1
 * Lint with: -DCLPOOL_STRIP_ROWS=4 -DCLPOOL_COLUMN_STRIDE=2
 */
#include "cpu/work.h"

#define TILE_LENGTH(g) ((g).tiling[0]) /* of a work unit, in outputs of a flat row */
#define BAND_HEIGHT(g) ((g).tiling[1]) /* likewise, in output rows */

/* The outputs of a row for which it is decided at once whether loads are guarded. */
#define STRETCH (8 * LANES)

typedef struct {
    global const element_t *input; /* row 0 of depth 0 */
    index_t begin, end;            /* what may be read, counted from `input` */
    bool near_end;                 /* whether any load in the plane might need a guard */
    bool streaming;
    index_t input_lead, output_lead;
    span_t depths;
    int first_row; /* the position of the first tap */
    global element_t *output;
    int rows; /* of the output */
    sum_t norms[CLPOOL_STRIP_ROWS];
} strip_t;

INLINE int pixel_length(geometry_t g)
{
    return CLPOOL_COLUMN_STRIDE == 1 ? (int)g.source.w : 1;
}

/* If so, a vector of taps is wholly in its row or wholly outside it, and then is not read. */
INLINE bool pixels_are_whole_vectors(geometry_t g)
{
    return CLPOOL_SPECIALISED && pixel_length(g) % LANES == 0;
}

/* The input rows under a whole strip. */
INLINE int strip_height(geometry_t g)
{
    return (CLPOOL_STRIP_ROWS - 1) * g.h.stride + g.h.window;
}

/* A vector of inputs, summed over the window's depth. */
INLINE sum_tv depth_sum(geometry_t g, const strip_t *strip, index_t first, bool guarded)
{
    sum_tv sum = NOTHING;
    UNROLL_WINDOW
    for (int i = 0; i < g.d.window; i++) {
        const index_t at = first + tap_source(g.d, strip->depths, i) * g.source.d;
        if (i == 0 || i < strip->depths.count)
            sum += guarded
                       ? widenv(load_within(strip->input, at, strip->begin, strip->end), g.scaling)
                       : load_sumv(strip->input + at, g.scaling);
    }
    return sum;
}

/* Each lane's first tap, in a flat row. */
INLINE mask_tv lane_starts(int start)
{
    return LANE_NUMBERS * CLPOOL_COLUMN_STRIDE + (MASK)start;
}

INLINE sum_tv add_tap(geometry_t g, sum_tv sum, sum_tv tap, int start)
{
    if (CLPOOL_PADDING_MODE == PADDING_NONE)
        return sum + tap;
    return add_where(sum, tap, lanes_below(lane_starts(start), g.w.size * pixel_length(g)));
}

/* Adds the replicated or reflected value at a position to the lanes whose windows hold it. */
INLINE sum_tv add_padding(geometry_t g, const strip_t *strip, sum_tv sum, index_t row, int start,
                          int position)
{
    sum_t value = NOTHING.x;
    for (int i = 0; i < strip->depths.count; i++)
        value += load_sum(strip->input + tap_source(g.d, strip->depths, i) * g.source.d + row +
                              axis_source(g.w, position),
                          g.scaling);
    return add_where(sum, (sum_tv)value,
                     lanes_below((MASK)position - lane_starts(start), g.w.window));
}

/* For each lane, the sum over the window's width and depth. */
INLINE sum_tv row_sum(geometry_t g, const strip_t *strip, index_t row, int start, bool guarded)
{
    sum_tv sum = NOTHING;
    UNROLL_WINDOW
    for (int j = 0; j < g.w.window; j += CLPOOL_COLUMN_STRIDE) {
        const int first = start + j * pixel_length(g);
        if (pixels_are_whole_vectors(g)) {
            if (CLPOOL_PADDING_MODE == PADDING_NONE ||
                (uint)first < (uint)(g.w.size * pixel_length(g)))
                sum += depth_sum(g, strip, row + first, guarded);
            continue;
        }
        const sum_tv low = depth_sum(g, strip, row + first, guarded);
#if CLPOOL_COLUMN_STRIDE == 1
        sum = add_tap(g, sum, low, first);
#else
        const sum_tv high = depth_sum(g, strip, row + first + LANES, guarded);
        sum = add_tap(g, sum, even_lanes(low, high), first);
        if (j + 1 < g.w.window)
            sum = add_tap(g, sum, odd_lanes(low, high), first + 1);
#endif
    }
    if (!axis_has_real_padding(g.w))
        return sum;
    for (int i = 0; i < g.w.pad_begin && start < 0; i++)
        sum = add_padding(g, strip, sum, row, start, -1 - i);
    for (int i = 0; i < g.w.pad_end && start + LANES * g.w.stride + g.w.window > g.w.size; i++)
        sum = add_padding(g, strip, sum, row, start, g.w.size + i);
    return sum;
}

/* target_norm() of the width, for each lane. */
INLINE sum_tv column_norms(geometry_t g, int start)
{
    if (axis_divisor_is_uniform(g.w))
        return (sum_tv)target_norm(g.w, 0);
    const bool counts_pads =
        CLPOOL_DIVISOR_MODE == DIVISOR_INCLUDE_PAD || axis_has_real_padding(g.w);
    const int before = counts_pads ? g.w.pad_begin * pixel_length(g) : 0;
    const int counted = before + (g.w.size + (counts_pads ? g.w.pad_end : 0)) * pixel_length(g);
    const int reach = (LANES - 1) * CLPOOL_COLUMN_STRIDE + (g.w.window - 1) * pixel_length(g);
    if (start + before >= 0 && start + before + reach < counted)
        return (sum_tv)norm_of(g.w.window);
    sum_tv count = 0;
    UNROLL_WINDOW
    for (int j = 0; j < g.w.window; j++)
        count = add_where(count, (sum_tv)1,
                          lanes_below(lane_starts(start + before + j * pixel_length(g)), counted));
    return IS_INTEGER ? count : (sum_t)1 / count;
}

INLINE int window_start(geometry_t g, int x)
{
    return x * CLPOOL_COLUMN_STRIDE - g.w.pad_begin * pixel_length(g);
}

/* From a strip's row to what the item will reach LEAD elements later: in a later strip if rows are
 * short, and further along the row if not. */
INLINE index_t lead(index_t strip_length)
{
    if (CLPOOL_STRIP_ROWS == 1 || strip_length > 4 * LEAD)
        return LEAD;
    return strip_length * divide_up(LEAD, greater((int)strip_length, 1));
}

/* Writes outputs x to x + count - 1 of each row of the strip. */
INLINE void pool_vector(geometry_t g, const strip_t *strip, int x, int count, bool guarded)
{
    const int start = window_start(g, x);
    sum_tv sums[CLPOOL_STRIP_ROWS];
#pragma unroll
    for (int r = 0; r < CLPOOL_STRIP_ROWS; r++)
        sums[r] = NOTHING;
    UNROLL_WINDOW
    for (int y = 0; y < strip_height(g); y++) {
        if (!axis_holds_value(g.h, strip->first_row + y))
            continue;
        const index_t row = axis_source(g.h, strip->first_row + y) * g.source.h;
        const index_t deepest = (strip->depths.first + strip->depths.count - 1) * g.source.d;
        for (int i = 0; i < CLPOOL_COLUMN_STRIDE && y >= g.h.window - g.h.stride; i++)
            fetch_ahead(strip->input + deepest + row + start + i * LANES + strip->input_lead);
        const sum_tv sum = row_sum(g, strip, row, start, guarded);
#pragma unroll
        for (int r = 0; r < CLPOOL_STRIP_ROWS; r++)
            if (y >= r * g.h.stride && y < r * g.h.stride + g.h.window)
                sums[r] += sum;
    }
    const sum_tv norms = column_norms(g, start);
#pragma unroll
    for (int r = 0; r < CLPOOL_STRIP_ROWS; r++) {
        global element_t *to = strip->output + r * g.target.h + x;
        const element_tv means = finishv(sums[r], norms * strip->norms[r], g.scaling);
        if (r >= strip->rows)
            break;
        if (strip->streaming) {
            store_whole(to, means, true);
        } else {
            fetch_ahead(to + strip->output_lead);
            store_first(to, means, count);
        }
    }
}

/* Whether the loads for outputs [x, end) could leave the input. */
INLINE bool needs_guard(geometry_t g, const strip_t *strip, int x, int end)
{
    const span_t depths = strip->depths;
    const int last_row = strip->first_row + strip_height(g) - 1;
    /* Reflection reaches no further than a window does. */
    const int mirrored = CLPOOL_PADDING_MODE == PADDING_REFLECT;
    const index_t low = greater(depths.first - mirrored * g.d.window, 0) * g.source.d +
                        greater(strip->first_row - mirrored * strip_height(g), 0) * g.source.h;
    const index_t high =
        lesser(depths.first + depths.count - 1 + mirrored * g.d.window, g.d.size - 1) * g.source.d +
        lesser(last_row + mirrored * strip_height(g), g.h.size - 1) * g.source.h;
    return low + window_start(g, x) < strip->begin ||
           high + window_start(g, end + LANES) + g.w.window * pixel_length(g) > strip->end;
}

INLINE void pool_stretch(geometry_t g, const strip_t *strip, int x, int end)
{
    if (strip->near_end && needs_guard(g, strip, x, end)) {
#pragma nounroll
        for (; x < end; x += LANES)
            pool_vector(g, strip, x, end - x, true);
        return;
    }
    for (; x + LANES <= end; x += LANES)
        pool_vector(g, strip, x, LANES, false);
    if (x < end && g.w.outputs * pixel_length(g) % LANES != 0)
        pool_vector(g, strip, x, g.w.outputs * pixel_length(g) % LANES, false);
}

/* Pools one tile of the output rows from `first_row` on. `output` is row 0. */
INLINE void pool_band(geometry_t g, strip_t *strip, global element_t *output, sum_t norm,
                      int first_row, int first_x)
{
    const int length = g.w.outputs * pixel_length(g);
    const int end_x = lesser(first_x + TILE_LENGTH(g), length);
    const int end_row = lesser(first_row + BAND_HEIGHT(g), g.h.outputs);
    for (int row = first_row; row < end_row; row += CLPOOL_STRIP_ROWS) {
        strip->first_row = axis_start(g.h, row);
        strip->output = output + row * g.target.h;
        strip->rows = g.h.outputs % CLPOOL_STRIP_ROWS ? g.h.outputs - row : CLPOOL_STRIP_ROWS;
        const bool inside = strip->first_row >= 0 && strip->first_row + strip_height(g) <= g.h.size;
#pragma unroll
        for (int r = 0; r < CLPOOL_STRIP_ROWS; r++)
            strip->norms[r] = norm * (inside ? whole_window_norm(g.h) : target_norm(g.h, row + r));
        if (length <= STRETCH) {
            pool_stretch(g, strip, 0, length);
            continue;
        }
        const int step = strip->near_end ? STRETCH : TILE_LENGTH(g);
        for (int x = first_x; x < end_x; x += step)
            pool_stretch(g, strip, x, lesser(x + step, end_x));
    }
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    geometry_t g = bind_geometry(argument);
    g.d.dilation = g.h.dilation = g.w.dilation = 1;
    target += target_offset;
    const int length = g.w.outputs * pixel_length(g);
    const index_t plane = g.d.size * g.source.d;
    const index_t image = plane * g.channels;
    const index_t overreach = 4 * LANES + g.w.window * pixel_length(g);
    const bool images_adjoin = g.source.n == image;
    strip_t strip = {
        .streaming = should_stream(g, batch, target, length | (g.channels > 1 ? g.target.c : 0)),
        .input_lead = lead(g.source.h * g.h.stride * CLPOOL_STRIP_ROWS),
        .output_lead = lead(g.target.h * CLPOOL_STRIP_ROWS),
    };
    for (cursor_t unit =
             first_unit(batch, g.channels, g.d.outputs, divide_up(g.h.outputs, BAND_HEIGHT(g)),
                        divide_up(length, TILE_LENGTH(g)));
         unit.left > 0; next_unit(&unit)) {
        const index_t n = unit.at[0];
        const index_t c = unit.at[1];
        const int depth = (int)unit.at[2];
        strip.input = source + source_offset + n * g.source.n + c * plane;
        strip.begin = -c * plane - (images_adjoin ? n * image : 0);
        strip.end = -c * plane + (images_adjoin ? batch - n : 1) * image;
        strip.near_end = !pixels_are_whole_vectors(g) &&
                         (strip.begin > -overreach || strip.end < plane + overreach);
        strip.depths = axis_taps(g.d, depth);
        pool_band(g, &strip, target + n * g.target.n + c * g.target.c + depth * g.target.d,
                  layer_norm(g) * target_norm(g.d, depth), (int)unit.at[3] * BAND_HEIGHT(g),
                  (int)unit.at[4] * TILE_LENGTH(g));
    }
}
