/* Summing a filled line along its width, and writing the targets. */
#include "cpu/lines/doubling.h"
#include "cpu/lines/line.h"

/* The flat index of the first target's first tap. */
INLINE int first_tap(geometry_t g, line_t line)
{
    return axis_has_real_padding(g.w) ? line.first_tap * pixel_length(g) : 0;
}

/* Whether the tile has places in the padding. */
INLINE bool folds(geometry_t g, line_t line)
{
    return CLPOOL_BACKWARD && axis_has_real_padding(g.w) &&
           line.positions >= line.targets + axis_span(g.w);
}

INLINE sum_tv strided_sum(const WORKING sum_t *from, int count, int step)
{
    sum_tv sum = NOTHING;
    FOR_EACH (i, BLOCK_TAPS)
        if (i < count)
            sum += read_sums(from + i * step);
    return sum;
}

/* The sums of `taps` taps that start at x and after. Past WIDEST_DIRECT_SUM taps, line.sums must
 * hold those of taps / RADIX, and past WIDEST_LEVELLED_SUM those of all of their whole blocks. */
INLINE sum_tv window_sums(geometry_t g, line_t line, int taps, int x)
{
    const int step = pixel_length(g) * g.w.dilation;
    if (taps <= WIDEST_DIRECT_SUM)
        return strided_sum(line.values + x, taps, step);
    const bool has_blocks = taps > WIDEST_LEVELLED_SUM;
    const int rest = has_blocks ? taps % BLOCK_TAPS : taps % RADIX;
    return strided_sum(line.sums + x, has_blocks ? 1 : RADIX, taps / RADIX * step) +
           strided_sum(line.values + x + (taps - rest) * step, rest, step);
}

/* Sets line.sums to the sums of `taps` taps. That can be done in place, since each reads only
 * entries at or after its own. */
INLINE void sum_level(geometry_t g, line_t line, int taps)
{
    const int starts = (line.positions - (taps - 1) * g.w.dilation) * pixel_length(g);
    for (int x = 0; x < starts; x += LANES)
        write_sums(line.sums + x, window_sums(g, line, taps, x));
}

/* Turns the sums of single blocks into those of all the whole blocks of a window. Each is a suffix
 * plus a prefix, as in sliding.h, with blocks in place of rows. */
INLINE void slide_blocks(geometry_t g, line_t line)
{
    const int blocks = g.w.window / BLOCK_TAPS;
    const int pitch = BLOCK_TAPS * pixel_length(g) * g.w.dilation;
    const int starts = (line.positions - axis_span(g.w) + 1) * pixel_length(g);
    for (int column = 0; column < pitch; column += LANES) {
        for (int first = column; first < starts; first += blocks * pitch) {
            const int next = first + blocks * pitch;
            cascade_tv sum;
            cascade_clearv(&sum);
            for (int x = next - pitch; x >= first; x -= pitch) {
                cascade_addv(&sum, read_sums(line.sums + x));
                write_sums(line.sums + x, cascade_totalv(&sum));
            }
            cascade_clearv(&sum);
            for (int x = first + pitch; x < lesser(next, starts); x += pitch) {
                cascade_addv(&sum, read_sums(line.sums + x + (blocks - 1) * pitch));
                write_sums(line.sums + x, read_sums(line.sums + x) + cascade_totalv(&sum));
            }
        }
    }
}

INLINE void sum_lower_levels(geometry_t g, line_t line)
{
    if (g.w.window > WIDEST_LEVELLED_SUM) {
        sum_level(g, line, RADIX);
        sum_level(g, line, BLOCK_TAPS);
        slide_blocks(g, line);
        return;
    }
    FOR_EACH (i, MOST_LEVELS) {
        const int shift = (MOST_LEVELS - i) * RADIX_BITS;
        if (g.w.window >> (shift - RADIX_BITS) > WIDEST_DIRECT_SUM)
            sum_level(g, line, g.w.window >> shift);
    }
}

INLINE sum_t gather_target(geometry_t g, line_t line, int x)
{
    const int pixel = pixel_length(g);
    if (!CLPOOL_ADAPTIVE)
        return line.sums[line.firsts[x]];
    const WORKING sum_t *taps = line.values + line.firsts[x];
    if (pixel == 1 && !CLPOOL_BACKWARD && g.w.window <= LANES)
        return sum_of_lanes(add_where(NOTHING, read_sums(taps), first_lanes(line.counts[x])));
    sum_t sum = 0;
    for (int i = 0; i < line.counts[x]; i++)
        sum += taps[i * pixel];
    return sum;
}

/* The sums of the tile's targets from flat index x on, of which `count` are left. */
INLINE sum_tv target_sums(geometry_t g, line_t line, int x, int count)
{
    const int spacing = target_spacing(g.w);
    if (gathers_targets(g)) {
        sum_lanes_t gathered = {0};
        for (int i = 0; i < lesser(count, LANES); i++)
            gathered.lane[i] = gather_target(g, line, x + i);
        return gathered.vector;
    }
    const int start = first_tap(g, line) + x * spacing;
    if (folds(g, line))
        return read_sums(line.sums + start);
    const sum_tv sums = window_sums(g, line, g.w.window, start);
    if (spacing == 1)
        return sums;
    const sum_tv pair[] = {sums, window_sums(g, line, g.w.window, start + LANES)};
    return phase_of(pair, 1, 2, 0);
}

INLINE void write_vector(geometry_t g, line_t line, global target_t *to, int x, sum_tv sums,
                         sum_t divisor)
{
    const int left = line.targets * pixel_length(g) - x;
    const sum_tv divisors = divides_sources(g) ? (sum_tv)1 : divisor * column_divisors(g, line, x);
    const target_tv means = finishv(sums, divisors, g.scaling);
    to += x;
    if (!line.streaming)
        prefetch_at(to + line.target_distance);
    store_results(to, means, line.streaming ? LANES : left, line.streaming);
}

/* How far apart the line holds a window's taps, if doubled_sums() is to add them. Otherwise 0. */
INLINE int doubling_step(geometry_t g)
{
    const int step = pixel_length(g) * g.w.dilation;
    const bool pays = !CLPOOL_ADAPTIVE && target_spacing(g.w) == 1 && g.w.window > 3;
    return pays && (CLPOOL_SPECIALISED || step == 1) && can_double(g.w.window, step) ? step : 0;
}

INLINE void write_by_doubling(geometry_t g, line_t line, global target_t *to, sum_t divisor)
{
    const int step = CLPOOL_SPECIALISED ? doubling_step(g) : 1;
    const int first_end = (g.w.window - 1) * step;
    delays_t delays = {{0}};
    line.values += first_tap(g, line);
    for (int x = -divide_up(first_end, LANES) * LANES; x < 0; x += LANES)
        doubled_sums(&delays, g.w.window, step, read_sums(line.values + first_end + x));
    for (int x = 0; x < line.targets * pixel_length(g); x += LANES)
        write_vector(
            g, line, to, x,
            doubled_sums(&delays, g.w.window, step, read_sums(line.values + first_end + x)),
            divisor);
}

/* Sums a filled line along its width, and writes the tile's targets, the first of them at `to`. */
INLINE void write_targets(geometry_t g, line_t line, global target_t *to, sum_t divisor)
{
    if (!CLPOOL_BACKWARD && axis_has_real_padding(g.w))
        fill_padding(g, line);
    if (doubling_step(g) > 0 && !folds(g, line)) {
        write_by_doubling(g, line, to, divisor);
        return;
    }
    if (!CLPOOL_ADAPTIVE) {
        sum_lower_levels(g, line);
        if (gathers_targets(g) || folds(g, line))
            sum_level(g, line, g.w.window);
    }
    if (folds(g, line)) {
        const span_t tile = {line.first_target, line.targets, 1};
        fold_copies(g, line, copies_before(g.w, tile));
        fold_copies(g, line, copies_after(g.w, tile));
    }
    const int count = line.targets * pixel_length(g);
    for (int x = 0; x < count; x += LANES)
        write_vector(g, line, to, x, target_sums(g, line, x, count - x), divisor);
}
