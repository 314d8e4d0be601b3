/* Summing a filled line along its width, and writing the targets. */
#include "cpu/lines/doubling.h"
#include "cpu/lines/padding.h"

/* The flat index of the first target's first tap. */
INLINE int first_tap(geometry_t g, line_t line)
{
    return !CLPOOL_ADAPTIVE && axis_has_real_padding(g.w) ? line.first_tap * pixel_length(g) : 0;
}

/* Whether the targets' sums are stored before they are divided, to be gathered or folded. */
INLINE bool stores_sums(geometry_t g, line_t line)
{
    const int spacing = target_spacing(g.w);
    return CLPOOL_ADAPTIVE || folds(g, line) || (spacing > 1 && !is_shuffled(spacing));
}

/* Takes the targets' windows from the sums of all windows. */
INLINE void gather_targets(geometry_t g, line_t line)
{
    const int pixel = pixel_length(g);
    for (int i = 0; i < line.targets; i++) {
        if (CLPOOL_ADAPTIVE)
            combine_sums(line.bins + i * pixel, line.sums + line.firsts[i],
                         line.values + line.extra_taps[i], true, pixel);
        else
            move_sums(line.sums + i * pixel, line.sums + i * pixel * g.w.stride, pixel);
    }
}

/* Does the part of the sum that is kept in memory, so that rows with the same line can share it. */
INLINE void sum_line(geometry_t g, line_t line)
{
    spread_sources(g, line);
    if (!CLPOOL_BACKWARD && axis_has_real_padding(g.w))
        fill_padding(g, line);
    const int first = folds(g, line) ? 0 : first_tap(g, line);
    windows_t windows = windows_of(g, line.values + first, line.sums);
    const int end = line.positions * pixel_length(g) - first - (windows.taps - 1) * windows.step;
    sum_terms(&windows, end);
    if (!stores_sums(g, line))
        return;
    start_windows(&windows);
    for (int x = 0; x < end; x += LANES)
        write_sums(line.sums + x, next_windows(&windows, x));
    if (folds(g, line))
        fold_padding(g, line);
    else
        gather_targets(g, line);
}

/* The sums of the tile's targets from flat index x on. */
INLINE sum_tv next_targets(geometry_t g, windows_t *windows, int x)
{
    if (target_spacing(g.w) == 1)
        return next_windows(windows, x);
    const int spacing = shuffled_spacing(target_spacing(g.w));
    sum_tv vectors[MOST_PHASES];
    FOR_EACH (i, MOST_PHASES)
        vectors[i] = i < spacing ? next_windows(windows, x * spacing + i * LANES) : NOTHING;
    return phase_of(vectors, SHUFFLED_PIXEL, lesser(spacing, MOST_PHASES), 0);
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

/* Finishes what sum_line() began, and writes the tile's targets, the first of them at `to`. */
INLINE void write_targets(geometry_t g, line_t line, global target_t *to, sum_t divisor)
{
    const int count = line.targets * pixel_length(g);
    if (stores_sums(g, line)) {
        const WORKING sum_t *sums =
            CLPOOL_ADAPTIVE ? line.bins : line.sums + (CLPOOL_BACKWARD ? first_tap(g, line) : 0);
        for (int x = 0; x < count; x += LANES)
            write_vector(g, line, to, x, read_sums(sums + x), divisor);
        return;
    }
    windows_t windows = windows_of(g, line.values + first_tap(g, line), line.sums);
    start_windows(&windows);
    for (int x = 0; x < count; x += LANES)
        write_vector(g, line, to, x, next_targets(g, &windows, x), divisor);
}
