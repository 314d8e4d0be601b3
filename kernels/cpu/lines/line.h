/* A line: one tile of one target row, held in working memory between the two halves of a separable
 * sum. It is a flat array, padding included, with a pixel's channels side by side.
 *
 * Backward, each source is put where its window ends, with zeros in between. That turns any stride
 * into a window sum of stride 1.
 */
#include "cpu/lines/moves.h"

typedef struct {
    WORKING sum_t *values;
    WORKING sum_t *sums;     /* of `values`, over part of a window or all of it */
    WORKING sum_t *divisors; /* the width's factor for each source, or else for each target */
    /* For each target of an adaptive layer: its sums, its first tap in the line, and its tap
     * beyond the common_taps() or else a pixel of zeros. */
    WORKING sum_t *bins;
    WORKING int *firsts, *extra_taps;
    index_t source_distance, target_distance; /* of prefetches */
    streaming_t streaming;
    /* The tile: the columns that the line holds. */
    int first_target, targets;
    int first_source, sources;
    int origin;        /* the position at the start of the line */
    int positions;     /* in the line */
    int first_tap;     /* in the line. Only what the padding copies can lie before it */
    bool has_divisors; /* or else every column's divisor is that of a whole window */
} line_t;

/* How far apart the line holds neighbouring sources, and neighbouring targets' windows. */
INLINE int source_spacing(axis_t a)
{
    return CLPOOL_BACKWARD ? a.stride : 1;
}

INLINE int target_spacing(axis_t a)
{
    return CLPOOL_BACKWARD ? 1 : a.stride;
}

/* The flat index in the line of the tile's first source. */
INLINE int sources_start(geometry_t g, line_t line)
{
    const int s = line.first_source;
    const int position = CLPOOL_BACKWARD && !CLPOOL_ADAPTIVE ? axis_end(g.w, s) - 1 : s;
    return (position - line.origin) * pixel_length(g);
}

INLINE void set_tile(line_t *line, axis_t a, int first, int count)
{
    const span_t places = places_of(a, CLPOOL_BACKWARD, (span_t){first, count, 1});
    const span_t sources = sources_at(a, CLPOOL_BACKWARD, places);
    line->first_target = first;
    line->targets = count;
    line->first_source = sources.first;
    line->sources = sources.count;
    line->has_divisors = !axis_divisor_is_uniform(a);
    if (CLPOOL_ADAPTIVE) {
        line->origin = sources.first - bin_margin(a, CLPOOL_BACKWARD);
        line->positions = sources.count + 2 * bin_margin(a, CLPOOL_BACKWARD);
        return;
    }
    const span_t outputs = CLPOOL_BACKWARD ? sources : places;
    const int begin = axis_start(a, outputs.first);
    const int end = axis_end(a, last_of(outputs));
    line->has_divisors = line->has_divisors && (begin < 0 || end > a.size);
    if (CLPOOL_BACKWARD) {
        line->origin = places.first;
        line->positions = places.count + axis_span(a) - 1;
        line->first_tap = first - places.first;
    } else {
        const bool has_copies = axis_has_real_padding(a) && sources.count > 0;
        line->origin = has_copies ? lesser(begin, sources.first) : begin;
        line->positions = (has_copies ? greater(end, last_of(sources) + 1) : end) - line->origin;
        line->first_tap = begin - line->origin;
    }
}

/* Whether a gradient's sources are divided on their way into the line, rather than its targets on
 * their way out. That takes fewer divisions, and gives the same bits where no windows overlap. */
INLINE bool divides_sources(geometry_t g)
{
    return CLPOOL_BACKWARD && CLPOOL_SPECIALISED && !CLPOOL_SLIDING &&
           CLPOOL_DIVISOR_MODE != DIVISOR_FIXED && !windows_overlap(g.d) && !windows_overlap(g.h) &&
           !windows_overlap(g.w);
}

INLINE void list_bins(geometry_t g, line_t line)
{
    const int common = common_taps(g.w, CLPOOL_BACKWARD);
    FOR_SELDOM (i, line.targets) {
        const span_t taps = sources_of(g.w, line.first_target + i);
        /* A bin that the start of a piece cuts short begins in the margin. */
        const int first =
            (taps.first > 0 ? taps.first : lesser(taps.count - common, 0)) - line.origin;
        line.firsts[i] = first * pixel_length(g);
        line.extra_taps[i] = taps.count > common ? (first + common) * pixel_length(g) : 0;
    }
}

/* Fills in the tables, and zeroes the values. Every row then writes the same places, so the zeros
 * serve them all as padding. */
INLINE void prepare_line(geometry_t g, line_t line)
{
    const int pixel = pixel_length(g);
    for (int x = 0; x < line.positions * pixel + LANES; x += LANES)
        write_sums(line.values + x, 0);
    const bool by_source = weighs_sources(g.w) || divides_sources(g);
    FOR_SELDOM (i, line.has_divisors ? (by_source ? line.sources : line.targets) : 0) {
        sum_t divisor = by_source ? output_divisor(g.w, line.first_source + i)
                                  : target_divisor(g.w, line.first_target + i);
        if (weighs_sources(g.w))
            divisor = source_weight(g.w, line.first_source + i);
        FOR_SELDOM (c, pixel)
            line.divisors[i * pixel + c] = divisor;
    }
    if (CLPOOL_ADAPTIVE)
        list_bins(g, line);
}

/* The width's divisors for a vector at flat index x of the targets, or of divided sources. */
INLINE sum_tv column_divisors(geometry_t g, line_t line, int x)
{
    if (weighs_sources(g.w) || axis_divisor_is_uniform(g.w))
        return target_divisor(g.w, 0);
    return line.has_divisors ? read_sums(line.divisors + x) : (sum_tv)g.w.window;
}

/* Puts in a vector of the tile's sources, from their flat index x on. Those that no shuffle can
 * space out wait in line.sums for spread_sources(). */
INLINE void put_sources(geometry_t g, line_t line, int x, sum_tv sums)
{
    const int count = line.sources * pixel_length(g);
    WORKING sum_t *to = line.values + sources_start(g, line);
    if (weighs_sources(g.w))
        sums *= line.has_divisors ? read_sums(line.divisors + x) : (sum_tv)(1 / (sum_t)g.w.window);
    if (CLPOOL_SHORT_ROWS && count < LANES)
        sums = first_lanes(count) ? sums : (sum_tv)0;
    if (source_spacing(g.w) == 1) {
        write_sums(to + x, sums);
    } else if (is_shuffled(source_spacing(g.w))) {
        const int spacing = shuffled_spacing(source_spacing(g.w));
        FOR_EACH (i, MOST_PHASES)
            if (i < spacing)
                write_sums(to + x * spacing + i * LANES,
                           rearranged(sums, i * LANES / SHUFFLED_PIXEL, 1, spacing));
    } else {
        write_sums(line.sums + x, sums);
    }
}

INLINE void spread_sources(geometry_t g, line_t line)
{
    const int pixel = pixel_length(g);
    const int spacing = source_spacing(g.w);
    if (spacing == 1 || is_shuffled(spacing))
        return;
    for (int x = 0; x < line.sources * pixel; x += pixel)
        move_sums(line.values + sources_start(g, line) + x * spacing, line.sums + x, pixel);
}
