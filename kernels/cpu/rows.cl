/* Small windows over rows of planes, or of a few channels, forward, in one pass.
 *
 * An item walks along an output row. It sums each vector of inputs over the window's depth and
 * height once, and gets the taps of the width by shifting those sums between lanes. A stride first
 * splits them into phases: with stride 2, the even columns and the odd ones. Within a phase,
 * neighbouring outputs read neighbouring lanes again.
 *
 * A row is flat, with columns CLPOOL_PIXEL apart, and is at least a vector long. Its last vector is
 * loaded to end with it, so nothing outside the row is read. A window reaches at most one vector
 * past its own on each side, and holds some input. Vectors are CLPOOL_STEP elements apart. With
 * a stride in the width that is whole pixels, and may leave spare lanes, whose results the next
 * step overwrites.
 *
 * Lint with: -DCLPOOL_NATIVE_CPU=1 -DCLPOOL_RANK=2
 * Lint with: -DCLPOOL_PIXEL=1 -DCLPOOL_NARROW=0 -DCLPOOL_WINDOW=3,2,1
 */
#include "cpu/rows.h"
#include "cpu/shifts.h"
#include "cpu/write_buffer.h"

#define STEP CLPOOL_STEP

/* A shorter one costs more to buffer than to write through the cache. */
#define SHORTEST_BUFFERED_ROW 8

/* The width's divisors, in the steps whose windows may leave the row. */
typedef struct {
    sum_tv first;
    sum_tv last[MOST_LAST_STEPS];
} edge_divisors_t;

/* A tile of one output row. */
typedef struct {
    global const source_t *source; /* row 0 of depth 0 */
    taps_t taps;                   /* along the depth and the height */
    run_t run;
    sum_t divisor;    /* of all but the width */
    index_t distance; /* of prefetches */
    int first_step, end_step;
} row_t;

INLINE int input_length(geometry_t g)
{
    return g.w.size * CLPOOL_PIXEL;
}

INLINE int output_length(geometry_t g)
{
    return g.w.outputs * CLPOOL_PIXEL;
}

/* CLPOOL_NARROW says that there are none, which saves such rows most of their branches. */
INLINE int inner_steps(geometry_t g)
{
    return CLPOOL_NARROW ? 0 : count_inner_steps(g.w, CLPOOL_PIXEL, LANES, STEP);
}

/* The prefetch distance from source x of the i-th new input row, one that no earlier output row has
 * read. If the new rows adjoin, they are prefetched as one run from first to last, which memory
 * serves faster. With run-time binding, working that out costs more than it gains. */
INLINE index_t distance_at(geometry_t g, const row_t *row, int i, int x)
{
    const bool is_one_run = CLPOOL_SPECIALISED && !CLPOOL_NARROW && g.h.stride <= g.h.window &&
                            g.h.dilation == 1 && g.source.h == input_length(g) &&
                            row->distance >= g.h.stride * g.source.h;
    const int covered = lesser(g.w.stride * STEP, CACHE_LINE_SOURCES);
    return row->distance +
           (is_one_run ? i * (covered - g.source.h) + (index_t)x * (g.h.stride - 1) : 0);
}

INLINE void prefetch_column(geometry_t g, const row_t *row, int x)
{
    const taps_t taps = row->taps;
    for (int i = first_new_tap(g.d, taps.d); i < taps.d.count; i++)
        for (int j = first_new_tap(g.h, taps.h); j < taps.h.count; j++)
            prefetch_at(row->source + row_offset(g, taps, i, j) + x +
                        distance_at(g, row, j - (taps.h.count - g.h.stride), x));
}

INLINE sum_tv column_sums(geometry_t g, const row_t *row, int x)
{
    sum_tv sum = NOTHING;
    for (int i = 0; i < row->taps.d.count; i++)
        for (int j = 0; j < row->taps.h.count; j++)
            sum += load_sumv(row->source + row_offset(g, row->taps, i, j) + x, g.scaling);
    return sum;
}

/* The lanes of the vector at `loaded` that hold or repeat the sources from x on. For a zero it
 * gives LANES. */
INLINE mask_tv source_lanes(geometry_t g, int x, int loaded)
{
    if (!axis_has_real_padding(g.w))
        return first_lanes(greater(LANES + loaded - x, 0)) ? LANE_NUMBERS + (MASK)(x - loaded)
                                                           : (MASK)LANES;
    union {
        mask_tv vector;
        MASK lane[LANES];
    } index;
    FOR_EACH (i, LANES) {
        const int column = (x + i + LANES * CLPOOL_PIXEL) / CLPOOL_PIXEL - LANES;
        const int source = x + i + (axis_source(g.w, column) - column) * CLPOOL_PIXEL - loaded;
        index.lane[i] = axis_holds_value(g.w, column) ? source : LANES;
    }
    return index.vector;
}

/* column_sums() for any x, in the row or not. A test of x would keep Intel's compiler from
 * unrolling the loop around it, and a constant x leaves no needless work. */
INLINE sum_tv padded_sums(geometry_t g, const row_t *row, int x)
{
    const int loaded = vector_start(x, input_length(g));
#if !CLPOOL_SPECIALISED /* a shuffle whose pattern is not a constant takes dozens of steps */
    if (x == loaded)
        return column_sums(g, row, x);
    if (!axis_has_real_padding(g.w))
        return x < 0 || x >= input_length(g) ? (sum_tv)0
                                             : drop_lanes(column_sums(g, row, loaded), x - loaded);
#endif
    return pick_lanes(column_sums(g, row, loaded), 0, source_lanes(g, x, loaded));
}

/* Takes in the inputs under the outputs of a step. */
INLINE void take_step(geometry_t g, const row_t *row, neighbours_t *phases, int step, bool inside)
{
    const int length = g.w.stride * STEP;
    const int first = step * length;
    const int in_row = inside ? length : lesser(input_length(g) - first, length);
    for (int x = 0; x < in_row && (inside || step >= 0); x += CACHE_LINE_SOURCES)
        prefetch_column(g, row, first + x);
    sum_tv sums[LONGEST_STRIDE];
    FOR_EACH (v, g.w.stride)
        sums[v] =
            inside ? column_sums(g, row, first + v * STEP) : padded_sums(g, row, first + v * STEP);
    FOR_EACH (p, g.w.stride)
        advance(&phases[p], phase_of(sums, CLPOOL_PIXEL, g.w.stride, p));
}

INLINE target_tv finish_step(geometry_t g, const neighbours_t *phases, sum_tv divisors)
{
    sum_tv sum = NOTHING;
    FOR_EACH (j, g.w.window) {
        /* Whole vectors are added so that the division rounds down. */
        const int tap = j * g.w.dilation - g.w.pad_begin + LANES * g.w.stride;
        sum += shifted(phases[tap % g.w.stride], (tap / g.w.stride - LANES) * CLPOOL_PIXEL);
    }
    return finishv(sum, divisors, g.scaling);
}

INLINE void pool_row(geometry_t g, const row_t *row, const edge_divisors_t *edges)
{
    const int steps = divide_up(output_length(g), STEP);
    const int inner = inner_steps(g);
    neighbours_t phases[LONGEST_STRIDE] = {{0}};
    if (!CLPOOL_NARROW && row->first_step > 0) {
        take_step(g, row, phases, row->first_step - 1, true);
        take_step(g, row, phases, row->first_step, true);
    } else {
        if (axis_has_real_padding(g.w))
            take_step(g, row, phases, -1, false);
        take_step(g, row, phases, 0, false);
    }
    sum_tv divisors = row->first_step == 0 ? edges->first : (sum_tv)whole_window_divisor(g.w);
    for (int step = row->first_step; step < lesser(row->end_step, inner); step++) {
        take_step(g, row, phases, step + 1, true);
        /* The next tile may be another item's, and already written. */
        write_run(&row->run, (step - row->first_step) * STEP,
                  finish_step(g, phases, divisors * row->divisor),
                  step + 1 < row->end_step ? LANES : STEP);
        divisors = whole_window_divisor(g.w);
    }
    if (!CLPOOL_NARROW && row->end_step < steps)
        return;
    FOR_EACH (i, MOST_LAST_STEPS) {
        const int step = inner + i;
        if (step >= steps)
            break;
        take_step(g, row, phases, step + 1, false);
        const target_tv means = finish_step(g, phases, edges->last[i] * row->divisor);
        write_run(&row->run, (step - row->first_step) * STEP, means,
                  output_length(g) - step * STEP);
    }
}

INLINE sum_tv step_divisors(geometry_t g, int step)
{
    if (axis_divisor_is_uniform(g.w))
        return target_divisor(g.w, 0);
    sum_lanes_t divisors;
    for (int i = 0; i < LANES; i++)
        divisors.lane[i] =
            target_divisor(g.w, lesser((step * STEP + i) / CLPOOL_PIXEL, g.w.outputs - 1));
    return divisors.vector;
}

/* Most rows have the whole window. Given its size as constants, the compiler unrolls it. */
INLINE void pool_band(geometry_t g, row_t row, const edge_divisors_t *edges, int first_row,
                      write_buffer_t *buffer)
{
    const int outputs = lesser(row.end_step * STEP, output_length(g)) - row.first_step * STEP;
    for (int h = first_row; h < lesser(first_row + g.tiling[SLOT_BAND_HEIGHT], g.h.outputs); h++) {
        row_t next = row;
        begin_run(&next.run, buffer, row.run.target + h * g.target.h, outputs);
        next.taps.h = (span_t){axis_start(g.h, h), g.h.window, g.h.dilation};
        if (row.taps.d.count == g.d.window && lies_inside(g.h, h)) {
            next.taps.d.count = g.d.window;
            next.divisor *= whole_window_divisor(g.h);
            geometry_t inside = g;
            inside.h.padding_mode = PADDING_NONE;
            pool_row(inside, &next, edges);
        } else {
            next.taps.h = axis_taps(g.h, h);
            next.divisor *= target_divisor(g.h, h);
            pool_row(g, &next, edges);
        }
    }
}

INLINE void pool_units(geometry_t g, global const source_t *source, global target_t *target,
                       index_t batch, write_buffer_t buffer, bool buffered)
{
    const int steps = divide_up(output_length(g), STEP);
    const int tiles = count_tiles(inner_steps(g));
    const int band = g.tiling[SLOT_BAND_HEIGHT];
    edge_divisors_t edges = {.first = step_divisors(g, 0)};
    for (int i = 0; i < MOST_LAST_STEPS; i++)
        edges.last[i] = step_divisors(g, inner_steps(g) + i);
    const streaming_t streaming = should_stream(
        g, batch, target, output_length(g) | (LANES - STEP) | (g.channels > 1 ? g.target.c : 0));
    const index_t distance = distance_in_rows(g.source.h * g.h.stride);
    for (units_t units =
             share_of_grid(batch, g.channels, g.d.outputs, divide_up(g.h.outputs, band), tiles);
         units.left > 0; next_unit(&units)) {
        const position_t at = present_unit(units);
        const int tile = tiles > 1 ? at.w : 0;
        const row_t row = {
            .source = source + at.n * g.source.n + at.c * g.source.c,
            .taps = {axis_taps(g.d, at.d)},
            .run = {target + at.n * g.target.n + at.c * g.target.c + at.d * g.target.d +
                        tile * TILE_STEPS * STEP,
                    .streaming = streaming, .buffered = buffered},
            .divisor = target_divisor(g.d, at.d),
            .distance = distance,
            .first_step = tile * TILE_STEPS,
            .end_step = tile + 1 < tiles ? (tile + 1) * TILE_STEPS : steps,
        };
        pool_band(g, row, &edges, at.h * band, &buffer);
    }
    flush(&buffer);
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    local target_tv held[BUFFER_VECTORS(TILE_STEPS + MOST_LAST_STEPS)];
    const geometry_t g = bind_window(argument);
    const write_buffer_t buffer = {(local target_t *)held};
    const bool buffered = output_length(g) >= SHORTEST_BUFFERED_ROW &&
                          !fills_cache_lines(output_length(g) | (LANES - STEP)) &&
                          outgrows_cache(g, batch);
    /* Narrow rows gain from a copy of the loops that has no buffer to look after. */
    if (CLPOOL_SPECIALISED && !buffered)
        pool_units(g, source + source_offset, target + target_offset, batch, buffer, false);
    else
        pool_units(g, source + source_offset, target + target_offset, batch, buffer, buffered);
}
