/* A line: one tile of one target row, held in working memory between the two halves of a separable
 * sum. It is a flat array, padding included, with a pixel's channels side by side.
 *
 * Backward, each source is put where its window ends, with zeros in between. That turns any stride
 * into a window sum of stride 1.
 */
#include "cpu/lines.h"
#include "cpu/working.h"

typedef struct {
    WORKING sum_t *values;   /* a vector before it may be read too */
    WORKING sum_t *sums;     /* of `values`, over part of a window or all of it */
    WORKING sum_t *divisors; /* the width's factor for each source, or else for each target */
    WORKING int *firsts;     /* for each target, its first tap in the line */
    WORKING int *counts;     /* for each target of an adaptive layer, its taps */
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

INLINE int pixel_length(geometry_t g)
{
    return (int)g.source.w;
}

INLINE sum_tv read_sums(const WORKING sum_t *from)
{
    return *(const WORKING unaligned_sum_tv *)from;
}

INLINE void write_sums(WORKING sum_t *to, sum_tv sums)
{
    *(WORKING unaligned_sum_tv *)to = sums;
}

/* How far apart the line holds neighbouring sources, and neighbouring targets' windows. */
INLINE int source_spacing(axis_t a)
{
    return CLPOOL_BACKWARD ? a.stride : 1;
}

INLINE int target_spacing(axis_t a)
{
    return CLPOOL_BACKWARD ? 1 : a.stride;
}

INLINE int source_position(axis_t a, int s)
{
    return CLPOOL_BACKWARD && !a.adaptive ? axis_end(a, s) - 1 : s;
}

INLINE void set_tile(line_t *line, axis_t a, int first, int count)
{
    const span_t places = places_of(a, CLPOOL_BACKWARD, (span_t){first, count, 1});
    const span_t sources = sources_at(a, CLPOOL_BACKWARD, places);
    const span_t outputs = CLPOOL_BACKWARD ? sources : places;
    const int begin = axis_start(a, outputs.first);
    const int end = axis_end(a, last_of(outputs));
    line->first_target = first;
    line->targets = count;
    line->first_source = sources.first;
    line->sources = sources.count;
    if (CLPOOL_BACKWARD) {
        line->origin = a.adaptive ? sources.first : places.first;
        line->positions = a.adaptive ? sources.count : places.count + axis_span(a) - 1;
        line->first_tap = first - places.first;
    } else {
        const bool has_copies = axis_has_real_padding(a) && sources.count > 0;
        line->origin = has_copies ? lesser(begin, sources.first) : begin;
        line->positions = (has_copies ? greater(end, last_of(sources) + 1) : end) - line->origin;
        line->first_tap = begin - line->origin;
    }
    line->has_divisors = !axis_divisor_is_uniform(a) && (a.adaptive || begin < 0 || end > a.size);
}

/* Whether each target's sum must be gathered by itself, since no vector load or shuffle reaches the
 * starts of neighbouring windows. */
INLINE bool gathers_targets(geometry_t g)
{
    const int spacing = target_spacing(g.w);
    return CLPOOL_ADAPTIVE || !(spacing == 1 || (spacing == 2 && g.source.w == 1));
}

/* Whether a gradient's sources are divided on their way into the line, rather than its targets on
 * their way out. That takes fewer divisions, and gives the same bits where no windows overlap. */
INLINE bool divides_sources(geometry_t g)
{
    return CLPOOL_BACKWARD && CLPOOL_SPECIALISED && !CLPOOL_SLIDING &&
           CLPOOL_DIVISOR_MODE != DIVISOR_FIXED && !windows_overlap(g.d) && !windows_overlap(g.h) &&
           !windows_overlap(g.w);
}

/* Fills in the tables, and zeroes the values. Every row then writes the same places, so the zeros
 * serve them all as padding. */
INLINE void prepare_line(geometry_t g, line_t line)
{
    const int pixel = pixel_length(g);
    for (int x = 0; x < line.positions * pixel + LANES; x += LANES)
        write_sums(line.values + x, 0);
    const bool by_source = weighs_sources(g.w) || divides_sources(g);
    for (int i = 0; line.has_divisors && i < (by_source ? line.sources : line.targets); i++) {
        sum_t divisor = by_source ? output_divisor(g.w, line.first_source + i)
                                  : target_divisor(g.w, line.first_target + i);
        if (weighs_sources(g.w))
            divisor = source_weight(g.w, line.first_source + i);
        for (int c = 0; c < pixel; c++)
            line.divisors[i * pixel + c] = divisor;
    }
    for (int i = 0; gathers_targets(g) && i < line.targets; i++) {
        const int t = line.first_target + i;
        const span_t taps = sources_of(g.w, t);
        const int first = (CLPOOL_ADAPTIVE ? taps.first : axis_start(g.w, t)) - line.origin;
        for (int c = 0; c < pixel; c++) {
            line.firsts[i * pixel + c] = first * pixel + c;
            line.counts[i * pixel + c] = taps.count;
        }
    }
}

/* The width's divisors for a vector at flat index x of the targets, or of divided sources. */
INLINE sum_tv column_divisors(geometry_t g, line_t line, int x)
{
    if (weighs_sources(g.w) || axis_divisor_is_uniform(g.w))
        return target_divisor(g.w, 0);
    return line.has_divisors ? read_sums(line.divisors + x) : (sum_tv)g.w.window;
}

/* Puts in a vector of the tile's sources, from their flat index x on. */
INLINE void put_sources(geometry_t g, line_t line, int x, sum_tv sums)
{
    const int pixel = pixel_length(g);
    const int spacing = source_spacing(g.w);
    const int count = line.sources * pixel;
    WORKING sum_t *to =
        line.values + (source_position(g.w, line.first_source) - line.origin) * pixel;
    if (weighs_sources(g.w))
        sums *= line.has_divisors ? read_sums(line.divisors + x) : (sum_tv)(1 / (sum_t)g.w.window);
    if (CLPOOL_SHORT_ROWS && count < LANES)
        sums = first_lanes(count) ? sums : (sum_tv)0;
    if (spacing == 1) {
        write_sums(to + x, sums);
    } else if (spacing == 2 && pixel == 1) {
        sum_tv spread = 0;
        spread.even = sums.lo;
        write_sums(to + 2 * x, spread);
        spread.even = sums.hi;
        write_sums(to + 2 * x + LANES, spread);
    } else {
        const sum_lanes_t lanes = {sums};
        for (int i = 0; i < lesser(count, LANES); i++)
            to[(x + i) / pixel * pixel * (spacing - 1) + x + i] = lanes.lane[i];
    }
}

INLINE void copy_position(geometry_t g, line_t line, int position)
{
    const int pixel = pixel_length(g);
    for (int c = 0; c < pixel; c++)
        line.values[(position - line.origin) * pixel + c] =
            line.values[(axis_source(g.w, position) - line.origin) * pixel + c];
}

INLINE void fill_padding(geometry_t g, line_t line)
{
    const int end = lesser(line.origin + line.positions, g.w.size + g.w.pad_end);
    for (int position = line.origin; position < 0; position++)
        copy_position(g, line, position);
    for (int position = greater(g.w.size, line.origin + line.first_tap); position < end; position++)
        copy_position(g, line, position);
}

/* Adds the sums at some copies in the padding to those at the inputs that they are copies of. */
INLINE void fold_copies(geometry_t g, line_t line, span_t copies)
{
    const int pixel = pixel_length(g);
    WORKING sum_t *sums = line.sums - (index_t)line.origin * pixel;
    for (int c = 0; c < pixel && copies.count > 0; c++) {
        cascade_t edge;
        cascade_clear(&edge);
        for (int place = copies.first; place <= last_of(copies); place++) {
            if (CLPOOL_PADDING_MODE == PADDING_REPLICATE)
                cascade_add(&edge, sums[place * pixel + c]);
            else
                sums[axis_source(g.w, place) * pixel + c] += sums[place * pixel + c];
        }
        sums[axis_source(g.w, copies.first) * pixel + c] += cascade_total(&edge);
    }
}
