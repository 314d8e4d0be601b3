/* A line: one tile of one target row, held in local memory between the two halves of a separable
 * sum. lines.cl sums the sources over depth and height into it, and this file sums along it.
 *
 * A line is a flat array, padding included, in which neighbouring columns are `pixel` sums apart:
 *
 *   - flat: the tensors' rows are contiguous, and a pixel is one value or all of its few channels;
 *   - CLPOOL_BLOCKED: channels are last, and a pixel is one vector of them.
 *
 * Backward, each source is put where its window ends, with zeros in between. That turns any stride
 * into a window sum of stride 1.
 */
#ifndef CLPOOL_CPU_LINE_H
#define CLPOOL_CPU_LINE_H

#include "cpu/shifts.h"

/* A wider window is summed in levels, each of which widens the one before by RADIX. */
#define WIDEST_DIRECT_SUM 9
#define RADIX_BITS 2
#define RADIX (1 << RADIX_BITS)

/* Each has CLPOOL_LINE_LENGTH entries, two vectors of which are slack. A vector before `values`
 * may be read too. */
typedef struct {
    local sum_t *values;
    local sum_t *sums;  /* of `values`, over part of a window or all of it */
    local sum_t *norms; /* of the width: forward for each target, backward for each source */
    local int *firsts;  /* for each target, its first tap in the line */
    local int *counts;  /* for each target of an adaptive layer, its taps */
    index_t source_lead, target_lead;
} line_t;

/* The columns that a line holds. */
typedef struct {
    int first_target, targets;
    int first_source, sources;
    int origin;     /* the position at the start of the line */
    int positions;  /* in the line */
    bool has_norms; /* or else every column's norm is that of a whole window */
} tile_t;

INLINE int pixel_length(geometry_t g)
{
    return CLPOOL_BLOCKED ? LANES : (int)g.source.w;
}

INLINE sum_tv read_sums(const local sum_t *from)
{
    return *(const local unaligned_sum_tv *)from;
}

INLINE void write_sums(local sum_t *to, sum_tv sums)
{
    *(local unaligned_sum_tv *)to = sums;
}

INLINE int window_span(axis_t a)
{
    return (a.window - 1) * a.dilation + 1;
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

INLINE tile_t tile_of(axis_t a, int first, int count)
{
    const int last = first + count - 1;
    tile_t tile = {.first_target = first, .targets = count};
    span_t outputs = {first, count, 1};
    if (CLPOOL_BACKWARD) {
        outputs = axis_outputs_reaching(a, first, last);
        tile.first_source = outputs.first;
        tile.sources = outputs.count;
        tile.origin = a.adaptive ? outputs.first : first;
        tile.positions = a.adaptive ? outputs.count : count + window_span(a) - 1;
    } else {
        tile.origin = axis_start(a, first);
        tile.positions = axis_end(a, last) - tile.origin;
        tile.first_source = greater(tile.origin, 0);
        tile.sources = greater(lesser(axis_end(a, last), a.size) - tile.first_source, 0);
    }
    tile.has_norms = a.adaptive || (!axis_divisor_is_uniform(a) &&
                                    (axis_start(a, outputs.first) < 0 ||
                                     axis_end(a, outputs.first + outputs.count - 1) > a.size));
    return tile;
}

/* Whether the targets' windows start at places that vectors cannot step through. */
INLINE bool picks_targets(geometry_t g)
{
    const int spacing = target_spacing(g.w);
    return CLPOOL_ADAPTIVE ||
           !(CLPOOL_BLOCKED || spacing == 1 || (spacing == 2 && g.source.w == 1));
}

/* Zeroes the line, of which each row then writes the same places, and fills in its tables. */
INLINE void prepare_line(geometry_t g, line_t line, tile_t tile)
{
    const int pixel = pixel_length(g);
    for (int x = 0; x < tile.positions * pixel + LANES; x += LANES)
        write_sums(line.values + x, 0);
    for (int i = 0; tile.has_norms && i < (CLPOOL_BACKWARD ? tile.sources : tile.targets); i++) {
        const sum_t norm = CLPOOL_BACKWARD ? source_norm(g.w, tile.first_source + i)
                                           : target_norm(g.w, tile.first_target + i);
        for (int c = 0; c < pixel; c++)
            line.norms[i * pixel + c] = norm;
    }
    for (int i = 0; picks_targets(g) && i < tile.targets; i++) {
        const int t = tile.first_target + i;
        const span_t taps = sources_of(g.w, t);
        const int first = (CLPOOL_ADAPTIVE ? taps.first : axis_start(g.w, t)) - tile.origin;
        for (int c = 0; c < pixel; c++) {
            line.firsts[i * pixel + c] = first * pixel + c;
            line.counts[i * pixel + c] = taps.count;
        }
    }
}

/* The width's norms for a vector at flat index x of the tile's sources or targets. */
INLINE sum_tv column_norms(geometry_t g, line_t line, tile_t tile, int x)
{
    if (tile.has_norms)
        return read_sums(line.norms + x);
    if (axis_divisor_is_uniform(g.w))
        return (sum_tv)(CLPOOL_BACKWARD ? source_norm(g.w, 0) : target_norm(g.w, 0));
    return (sum_tv)norm_of(g.w.window);
}

/* Puts in a vector of the tile's sources, from their flat index x on. */
INLINE void put_sources(geometry_t g, line_t line, tile_t tile, int x, sum_tv sums)
{
    const int pixel = pixel_length(g);
    const int spacing = source_spacing(g.w);
    const int count = tile.sources * pixel;
    local sum_t *to = line.values + (source_position(g.w, tile.first_source) - tile.origin) * pixel;
    if (CLPOOL_BACKWARD)
        sums *= column_norms(g, line, tile, x);
    if (count < LANES)
        sums = lanes_below(LANE_NUMBERS, count) ? sums : (sum_tv)0;
    if (spacing == 1 || CLPOOL_BLOCKED) {
        write_sums(to + x * spacing, sums);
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

INLINE void copy_position(geometry_t g, line_t line, tile_t tile, int position)
{
    const int pixel = pixel_length(g);
    for (int c = 0; c < pixel; c++)
        line.values[(position - tile.origin) * pixel + c] =
            line.values[(axis_source(g.w, position) - tile.origin) * pixel + c];
}

/* The host has checked that each window holds the values that its padding repeats. */
INLINE void fill_padding(geometry_t g, line_t line, tile_t tile)
{
    const int end = lesser(tile.origin + tile.positions, g.w.size + g.w.pad_end);
    for (int position = tile.origin; position < 0; position++)
        copy_position(g, line, tile, position);
    for (int position = g.w.size; position < end; position++)
        copy_position(g, line, tile, position);
}

INLINE sum_tv strided_sum(const local sum_t *from, int count, int step)
{
    sum_tv sum = NOTHING;
    FOR_EACH (i, WIDEST_DIRECT_SUM)
        if (i < count)
            sum += read_sums(from + i * step);
    return sum;
}

/* The sums of `taps` taps that start at x and after. Past WIDEST_DIRECT_SUM taps, line.sums must
 * hold those of taps / RADIX. */
INLINE sum_tv window_sums(geometry_t g, line_t line, int taps, int x)
{
    const int step = pixel_length(g) * g.w.dilation;
    if (taps <= WIDEST_DIRECT_SUM)
        return strided_sum(line.values + x, taps, step);
    return strided_sum(line.sums + x, RADIX, taps / RADIX * step) +
           strided_sum(line.values + x + taps / RADIX * RADIX * step, taps % RADIX, step);
}

/* Sets line.sums to the sums of `taps` taps. Ascending, it reads only what it has yet to write. */
INLINE void sum_level(geometry_t g, line_t line, tile_t tile, int taps)
{
    const int starts = (tile.positions - (taps - 1) * g.w.dilation) * pixel_length(g);
    for (int x = 0; x < starts; x += LANES)
        write_sums(line.sums + x, window_sums(g, line, taps, x));
}

INLINE void sum_lower_levels(geometry_t g, line_t line, tile_t tile)
{
#if CLPOOL_SPECIALISED
#pragma unroll
#endif
    for (int shift = 6 * RADIX_BITS; shift > 0; shift -= RADIX_BITS)
        if (g.w.window >> (shift - RADIX_BITS) > WIDEST_DIRECT_SUM)
            sum_level(g, line, tile, g.w.window >> shift);
}

INLINE sum_t pick_target(geometry_t g, line_t line, int x)
{
    const int pixel = pixel_length(g);
    if (!CLPOOL_ADAPTIVE)
        return line.sums[line.firsts[x]];
    const local sum_t *taps = line.values + line.firsts[x];
    if (pixel == 1 && !CLPOOL_BACKWARD && g.w.window <= LANES)
        return sum_of_lanes(
            add_where(NOTHING, read_sums(taps), lanes_below(LANE_NUMBERS, line.counts[x])));
    sum_t sum = NOTHING.x;
    for (int i = 0; i < line.counts[x]; i++)
        sum += taps[i * pixel];
    return sum;
}

/* The sums of the tile's targets from flat index x on, of which `count` are left. */
INLINE sum_tv target_sums(geometry_t g, line_t line, int x, int count)
{
    const int spacing = target_spacing(g.w);
    if (picks_targets(g)) {
        sum_lanes_t picked = {0};
        for (int i = 0; i < lesser(count, LANES); i++)
            picked.lane[i] = pick_target(g, line, x + i);
        return picked.vector;
    }
    const sum_tv sums = window_sums(g, line, g.w.window, x * spacing);
    if (spacing == 1 || CLPOOL_BLOCKED)
        return sums;
    return even_lanes(sums, window_sums(g, line, g.w.window, 2 * x + LANES));
}

/* A window of constant size is summed faster in registers, by doubling: each bit of its size, from
 * the top, doubles the taps summed so far and, if it is set, adds one more. A stage keeps its last
 * vector, to shift lanes in from. */
#define MOST_DOUBLINGS 5

typedef struct {
    sum_tv doubled[MOST_DOUBLINGS], extended[MOST_DOUBLINGS];
} stages_t;

INLINE bool sums_by_doubling(geometry_t g)
{
    return CLPOOL_SPECIALISED && !CLPOOL_ADAPTIVE && target_spacing(g.w) == 1 && g.w.window > 3 &&
           g.w.window / 2 * pixel_length(g) * g.w.dilation <= LANES;
}

INLINE sum_tv delayed(sum_tv *last, sum_tv sums, int lanes)
{
    const neighbours_t sequence = {*last, sums};
    *last = sums;
    return shifted(sequence, -lanes);
}

/* Given each vector of a line in turn, the sums of the windows that end in it. */
INLINE sum_tv doubled_sums(geometry_t g, stages_t *stages, sum_tv values)
{
    const int step = pixel_length(g) * g.w.dilation;
    sum_tv sums = values;
    FOR_EACH (i, MOST_DOUBLINGS) {
        const int bit = MOST_DOUBLINGS - 1 - i;
        const int taps = g.w.window >> (bit + 1);
        if (taps > 0)
            sums += delayed(&stages->doubled[i], sums, taps * step);
        if (taps > 0 && (g.w.window >> bit & 1))
            sums = delayed(&stages->extended[i], sums, step) + values;
    }
    return sums;
}

/* Sums a filled line along its width, and writes the tile's targets, the first of them at `to`. */
INLINE void write_targets(geometry_t g, line_t line, tile_t tile, global element_t *to, sum_t norm)
{
    if (axis_has_real_padding(g.w))
        fill_padding(g, line, tile);
    const int first_end = (window_span(g.w) - 1) * pixel_length(g);
    stages_t stages = {{0}};
    if (sums_by_doubling(g)) {
        for (int x = first_end - divide_up(first_end, LANES) * LANES; x < first_end; x += LANES)
            doubled_sums(g, &stages, read_sums(line.values + x));
    } else if (!CLPOOL_ADAPTIVE) {
        sum_lower_levels(g, line, tile);
        if (picks_targets(g))
            sum_level(g, line, tile, g.w.window);
    }
    const int count = tile.targets * pixel_length(g);
    for (int x = 0; x < count; x += LANES) {
        const sum_tv norms = CLPOOL_BACKWARD ? (sum_tv)norm : norm * column_norms(g, line, tile, x);
        const sum_tv sums = sums_by_doubling(g)
                                ? doubled_sums(g, &stages, read_sums(line.values + first_end + x))
                                : target_sums(g, line, x, count - x);
        global element_t *vector = to + (CLPOOL_BLOCKED ? x / LANES * g.target.w : x);
        fetch_ahead(vector + line.target_lead);
        store_first(vector, finishv(sums, norms, g.scaling), CLPOOL_BLOCKED ? LANES : count - x);
    }
}

#endif
