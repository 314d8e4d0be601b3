#include "select/cpu/lines.h"

/* In sums. A line of this length stays in the first level of cache. */
#define USUAL_LINE 4096

/* Planes are cut into bands, until each core has so many. A sliding band starts by reading a
 * window's rows, so it has at least some windows' worth. */
#define BANDS_PER_CORE 4
#define WINDOWS_PER_BAND 4
#define FEWEST_BAND_ROWS 8

/* Blocks gain nothing on such a window, and would only give similar shapes different programs. */
#define TALLEST_UNBLOCKED 4

/* An adaptive bin can have a part of a source at each end. */
#define PARTIAL_SOURCES 2

enum {
    SPANS,
    BLOCKS
};
enum {
    NO_BLOCKS = -1,
    WHOLE_WINDOW = INT32_MAX
};

static const parameter_t parameters[] = {
    /* For a very wide window, a line is so many times as long. The next tile reads one again. */
    [SPANS] = {{2, 4}},
    /* A block (see lines/sliding.h) has about the square root of this times the window's rows. */
    [BLOCKS] = {{NO_BLOCKS, 2, 8, WHOLE_WINDOW}},
    {{0}},
};

static const char *refuse_windows(const request_t *request)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &problem->geometry;
    if (problem->backward && (is_cropped(problem) || copies_reach(g->d) > 0))
        return "backward, it takes no negative pad, and repeats no values along the depth";
    const bool has_float_divisors =
        g->w.divisor_mode == DIVISOR_FIXED || !has_long_divisor(request);
    return has_float_divisors ? NULL : "the window has too many taps";
}

/* The rows of a block, or 0 if the height is summed in full. */
static int block_rows_of(const problem_t *problem, int blocks)
{
    const axis_t h = problem->geometry.h;
    const int longest = sources_along(problem, h);
    const int shortest =
        h.adaptive || !problem->backward ? common_taps(h, problem->backward) : h.window / h.stride;
    if (blocks == NO_BLOCKS || h.dilation > 1 || longest <= TALLEST_UNBLOCKED)
        return 0;
    const int64_t root = INT64_C(1) << bit_length((int64_t)longest * blocks) / 2;
    /* A suffix, which is at least one row short of a block, must not pass its window's end. */
    return (int)min64(root, lesser(longest, shortest + 1));
}

/* The most outputs that read a row which has copies in the padding. */
static int most_copied_rows(axis_t h)
{
    if (h.size <= h.pad_begin + h.pad_end + 1)
        return h.outputs;
    const int reach = h.padding_mode == PADDING_REFLECT ? 2 : 1; /* of pads, from row to copy */
    return lesser(reach * greater(h.pad_begin, h.pad_end) / h.stride + 2, h.outputs);
}

/* Whether few enough terms of a sum are added one by one, since their rounding errors add up. */
static bool is_accurate(const problem_t *problem, const geometry_t *g, int lanes, int block_rows)
{
    const int rows = sources_along(problem, g->h);
    const int taps = common_taps(g->w, problem->backward);
    const int terms = taps >> doublings_of(taps, tap_step(g), lanes);
    const int copied_rows =
        problem->backward && copies_reach(g->h) > 0 ? most_copied_rows(g->h) : 0;
    const int64_t plain_terms =
        (int64_t)sources_along(problem, g->d) +
        greater(block_rows > 0 ? block_rows + rows / block_rows : rows, copied_rows) +
        lesser(terms - 1, CASCADE_BLOCK + lesser(terms / CASCADE_BLOCK, CASCADE_BLOCK));
    return plain_terms <= LONGEST_PLAIN_SUM;
}

/* The positions in a line that one target needs. */
static int64_t reach_of(const problem_t *problem, axis_t w)
{
    if (w.adaptive)
        return common_taps(w, problem->backward) + 2 * (int64_t)bin_margin(w, problem->backward) +
               PARTIAL_SOURCES;
    return axis_span(w) + copies_reach(w);
}

/* The most target columns whose line, targets and sources each fit in `positions`. */
static int64_t widest_tile(const problem_t *problem, axis_t w, int64_t positions)
{
    const int64_t spare = positions - reach_of(problem, w);
    if (!w.adaptive)
        return floor_div(spare, problem->backward ? 1 : w.stride) + 1;
    /* The whole layer's sizes give the bins' lengths, which a piece's own do not. */
    const int64_t sources = problem->backward ? w.bin_outputs : w.bin_inputs;
    const int64_t targets = problem->backward ? w.bin_inputs : w.bin_outputs;
    return min64(floor_div(spare * targets, sources) + 1, positions);
}

/* A lower bound on any tile's source columns. A middle tile may have one fewer than an end one. */
static int fewest_sources(const problem_t *problem, axis_t w, int tile_width)
{
    const int width = (int)targets_of(problem, w);
    const int last = (width - 1) / tile_width * tile_width;
    return lesser(sources_at(w, problem->backward, span_between(0, tile_width - 1)).count,
                  sources_at(w, problem->backward, span_between(last, width - 1)).count) -
           (last > 0);
}

static bool tile(const request_t *request, const int *values, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const int64_t pixel = g->source.w;
    const int lanes = recipe->lanes;
    const int block_rows = block_rows_of(problem, values[BLOCKS]);
    if (!is_accurate(problem, g, lanes, block_rows))
        return false;
    const bool slides = block_rows > 0;
    const int totals = slides ? divide_up(sources_along(problem, g->h), block_rows) : 0;
    const bool has_rows = slides || (problem->backward && copies_reach(g->h) > 0);
    const int64_t rows = has_rows ? ROW_SUFFIXES + block_rows + totals : 0;

    /* The line keeps to local memory, unless the window forces it out. */
    const int64_t arrays = LINE_ARRAYS(g->w.adaptive) + rows;
    const int64_t fitting = working_room(request) / problem_sum_size(problem) / arrays / lanes;
    const int64_t width = targets_of(problem, g->w);
    const int64_t reach = reach_of(problem, g->w);
    const int64_t whole = reach + greater(g->w.size, (int)width) + g->w.pad_begin + g->w.pad_end;
    const int64_t least = ceil_div(min64(values[SPANS] * reach, whole) * pixel, lanes);
    const int64_t vectors = max64(min64(fitting, USUAL_LINE / lanes), least + LINE_SLACK_VECTORS);
    const int64_t widest =
        widest_tile(problem, g->w, (vectors - LINE_SLACK_VECTORS) * lanes / pixel);
    if (widest < 1 || vectors * arrays > MOST_WORKING_BYTES / CACHE_LINE_BYTES)
        return false;

    const int64_t height = targets_of(problem, g->h);
    const int tile_width = (int)even_share(width, widest);
    const int64_t planes = ceil_div(width, tile_width) * g->channels * targets_of(problem, g->d);
    const int64_t overlap = slides ? sources_along(problem, g->h) / g->h.stride + 1 : 0;
    const int64_t cores = request->device->compute_units;
    const int64_t most_bands =
        ceil_div(height, max64(WINDOWS_PER_BAND * overlap, FEWEST_BAND_ROWS));
    const int64_t bands = clamp64(ceil_div(BANDS_PER_CORE * cores, planes), 1,
                                  max64(most_bands, ceil_div(cores, planes)));
    const int band_height = (int)ceil_div(height, bands);
    const bool is_deep = g->d.size > 1 || g->d.outputs > 1 || g->d.window > 1 || g->d.pad_begin > 0;
    recipe->tiling[SLOT_TILE_WIDTH] = tile_width;
    recipe->tiling[SLOT_BAND_HEIGHT] = band_height;
    recipe->tiling[SLOT_SOURCE_IS_DENSE] = source_is_dense(problem);
    recipe->tiling[SLOT_LINE_VECTORS] = (int)vectors;
    recipe->tiling[SLOT_ROW_VECTORS] = (int)(vectors * rows);
    recipe->tiling[SLOT_BLOCK_ROWS] = block_rows;
    recipe->tiling[SLOT_HELD_TOTALS] = totals;
    APPEND(recipe->defines, " -DCLPOOL_SLIDING=%d -DCLPOOL_SHORT_ROWS=%d -DCLPOOL_DEEP=%d", slides,
           fewest_sources(problem, g->w, tile_width) * pixel < lanes, is_deep);
    APPEND(recipe->defines, " -DCLPOOL_PIXEL=%d -DCLPOOL_TAP_STEP=%d",
           pixel <= lanes ? (int)pixel : 0, tap_step(g) < lanes ? tap_step(g) : 0);
    APPEND(recipe->defines, " -DCLPOOL_WINDOW_BLOCKS=%d", totals == 1);
    plan_launch(request, recipe, planes * ceil_div(height, band_height));
    plan_working_memory(request, recipe, vectors * arrays);
    count_lines_work(request, recipe);
    return true;
}

const char *propose_cpu_lines(const request_t *request, recipe_t *recipe)
{
    const char *refusal = refuse_windows(request);
    if (refusal)
        return refusal;
    if (!flatten_rows(&recipe->geometry))
        return "rows are not contiguous";
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const int64_t row = (int64_t)source_count(problem, g->w) * g->source.w;
    recipe->lanes = lanes_within(request, (int)min64(row, INT32_MAX));
    for (const int *blocks = parameters[BLOCKS].values; *blocks != 0; blocks++)
        if (is_accurate(problem, g, recipe->lanes, block_rows_of(problem, *blocks)))
            return propose_tiling(request, parameters, tile, recipe);
    return "the window is too deep or too tall";
}
