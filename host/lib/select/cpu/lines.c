#include "cpu/lines.h"
#include "select/cpu/cpu.h"

/* In sums. A line of this length stays in the first level of cache. */
#define USUAL_LINE 4096

/* For a very wide window, a line is so many times as long. The next tile reads one of those again.
 */
static const parameter_t line_spans[] = {{{2, 4}}, {{0}}};

/* From this overlap on, sliding down the height is faster than summing each window. */
#define SLIDING_OVERLAP 4.5

static bool slides(const problem_t *problem)
{
    const axis_t h = problem->geometry.h;
    return (double)h.window * h.outputs >= SLIDING_OVERLAP * h.size && !h.adaptive &&
           h.dilation == 1 && (!problem->backward || h.stride == 1);
}

static const char *refuse_windows(const request_t *request)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &problem->geometry;
    if (problem->backward && (is_cropped(problem) || copies_reach(g->d) + copies_reach(g->h) > 0))
        return "backward, it takes no negative pad, and repeats values along the width only";
    /* These terms are added one by one, so their rounding errors add up. */
    const int64_t terms = (int64_t)sources_along(problem, g->d) + sources_along(problem, g->h) +
                          (g->w.adaptive ? sources_along(problem, g->w) : 0);
    if (terms > LONGEST_PLAIN_SUM)
        return "the window is too tall";
    const bool has_float_divisors =
        g->w.divisor_mode == DIVISOR_FIXED || !has_long_divisor(request);
    return has_float_divisors ? NULL : "the window has too many taps";
}

/* The positions in a line that one target needs. */
static int64_t reach_of(axis_t w)
{
    return axis_span(w) + copies_reach(w);
}

/* The most target columns whose line, targets and sources each fit in `positions`. */
static int64_t widest_tile(const problem_t *problem, axis_t w, int64_t positions)
{
    if (w.adaptive) {
        /* The whole layer's sizes give the bins' lengths, which a piece's own do not. */
        const int64_t sources = problem->backward ? w.bin_outputs : w.bin_inputs;
        const int64_t targets = problem->backward ? w.bin_inputs : w.bin_outputs;
        return min64((positions - 2) * targets / sources, positions);
    }
    return floor_div(positions - reach_of(w), problem->backward ? 1 : w.stride) + 1;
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

/* The work of width.h's levels and blocks, for so many vectors of positions and of windows' starts.
 */
static void count_levels(const request_t *request, const recipe_t *recipe, double positions,
                         double starts, cpu_work_t *work)
{
    const axis_t w = recipe->geometry.w;
    const bool has_blocks = w.window > WIDEST_LEVELLED_SUM;
    int taps = has_blocks ? BLOCK_TAPS : w.window;
    double loads = has_blocks ? starts * (w.window % BLOCK_TAPS) : 0;
    if (has_blocks) {
        work->local_stores += 2 * starts;
        work->adds += (positions + starts) * FLOAT_CASCADE_LEVELS;
    }
    for (; taps > WIDEST_DIRECT_SUM; taps /= RADIX) {
        loads += positions * (RADIX + taps % RADIX);
        work->local_stores += positions;
        work->loops++;
    }
    loads += positions * taps;
    work->local_loads += loads;
    work->adds += loads;
    work->split_loads += loads * (recipe->geometry.source.w % recipe->lanes != 0);
    work->steps += request->specialised ? 0 : 2 * loads;
}

/* The work of summing one line along its width. It has so many vectors of positions and targets. */
static void count_width(const request_t *request, const recipe_t *recipe, double positions,
                        double targets, cpu_work_t *work)
{
    const problem_t *problem = request->problem;
    const axis_t w = recipe->geometry.w;
    const int pixel = (int)recipe->geometry.source.w;
    const int spacing = problem->backward ? 1 : w.stride;
    const double scalars = (double)recipe->tiling[SLOT_TILE_WIDTH] * pixel;
    const bool gathers = w.adaptive || spacing > (pixel == 1 ? 2 : 1);
    if (w.adaptive && pixel == 1 && !problem->backward && w.window <= recipe->lanes) {
        work->shuffles += scalars * bit_length(recipe->lanes);
    } else if (w.adaptive) {
        work->loops += scalars;
        work->steps += 2 * scalars * mean_sources(problem, w);
    } else if (spacing == 1 && w.window > 3 && w.window * pixel * w.dilation <= 2 * recipe->lanes &&
               (request->specialised || pixel * w.dilation == 1)) {
        const double doublings = bit_length(w.window) + __builtin_popcount((unsigned)w.window) - 2;
        work->shuffles += positions * doublings;
        work->adds += positions * doublings;
        work->steps += request->specialised ? 0 : positions * 2 * doublings;
    } else {
        count_levels(request, recipe, positions, targets * spacing, work);
    }
    if (gathers) {
        work->steps += 3 * scalars;
        work->partial_results += 4 * targets;
    }
    if (problem->backward && !w.adaptive && w.stride > (pixel == 1 ? 2 : 1))
        work->steps += 4 * scalars / w.stride;
    work->steps += (double)copies_reach(w) * pixel;
}

static void count_work(const request_t *request, int64_t tiles, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const int tile_width = recipe->tiling[SLOT_TILE_WIDTH];
    const double pixel = (double)g->source.w / recipe->lanes;
    const double columns = (double)sources_under(problem, g->w, tile_width);
    const double sources = divide_up((int)(columns * (double)g->source.w), recipe->lanes);
    const double targets = divide_up(tile_width * (int)g->source.w, recipe->lanes);
    const double spanned =
        (tile_width - 1.0) * (problem->backward ? 1 : g->w.stride) + axis_span(g->w);
    const bool sliding = slides(problem);
    const double rows =
        sliding ? (double)sources_under(problem, g->h, recipe->tiling[SLOT_BAND_HEIGHT]) /
                      lesser(recipe->tiling[SLOT_BAND_HEIGHT], (int)targets_of(problem, g->h))
                : mean_sources(problem, g->h);
    /* Backward, rows that have the same sources share a line. */
    const double fills = problem->backward && g->h.window <= g->h.stride ? 1.0 / g->h.window : 1;

    cpu_work_t *work = &recipe->work;
    work->loads = work->adds = fills * sources * rows * mean_sources(problem, g->d);
    work->local_loads = sliding ? 3 * sources * rows : 0;
    work->local_stores = fills * sources + work->local_loads;
    work->split_loads =
        work->loads * split_share(request, recipe->lanes, g->source.h) + fills * sources;
    work->steps = 2 * work->loads;
    work->loops = 2 + (sliding ? rows : fills * sources);
    work->results = targets;
    work->placings = 1;
    count_width(request, recipe, g->w.adaptive ? sources : spanned * pixel + 1, targets, work);
    const double vector_bytes = (double)recipe->lanes * problem_sum_size(problem);
    count_rereads(request, work, (work->local_stores + targets) * vector_bytes,
                  (sources * (sliding ? g->h.window : 0) + 2 * spanned * pixel) * vector_bytes);
    scale_work(work, (double)tiles * g->channels * target_rows(problem));
    count_streams(request, work, mean_sources(problem, g->d) * (sliding ? 1 : rows),
                  sliding ? g->source.d : g->source.h);
    count_rereads(request, work,
                  work->loads * recipe->lanes * (double)problem_source_size(problem) -
                      (double)source_image_bytes(problem),
                  sources * vector_bytes * sources_along(problem, g->d) *
                      (g->d.window > g->d.stride ? source_count(problem, g->h) : rows));
    count_unstreamed(request, work, (tile_width | targets_of(problem, g->w)) * g->source.w);
}

static bool tile(const request_t *request, const int *values, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const int64_t pixel = g->source.w;
    const int lanes =
        lanes_within(request, (int)min64((int64_t)source_count(problem, g->w) * pixel, INT32_MAX));

    /* A ring, with a row for each tap, keeps to local memory unless the window forces it out. */
    const bool sliding = slides(problem);
    const int64_t arrays = LINE_ARRAYS + (sliding ? g->h.window : 0);
    const int64_t fitting = working_room(request) / problem_sum_size(problem) / arrays / lanes;
    const int64_t reach = reach_of(g->w) + 2;
    const int64_t whole = reach + targets_of(problem, g->w) * (problem->backward ? 1 : g->w.stride);
    const int64_t least = ceil_div(min64(values[0] * reach, whole) * pixel, lanes);
    const int64_t vectors = max64(min64(fitting, USUAL_LINE / lanes), least + LINE_SLACK_VECTORS);
    const int64_t widest =
        widest_tile(problem, g->w, (vectors - LINE_SLACK_VECTORS) * lanes / pixel);
    if (widest < 1 || vectors * arrays > MOST_WORKING_BYTES / CACHE_LINE_BYTES)
        return false;

    const int64_t width = targets_of(problem, g->w);
    const int64_t height = targets_of(problem, g->h);
    const int tile_width = (int)even_share(width, widest);
    const int64_t tiles = ceil_div(width, tile_width);
    const int64_t planes = tiles * g->channels * targets_of(problem, g->d);
    /* Each band of a sliding window starts by reading a window's worth of rows again. */
    const int64_t bands = clamp64(ceil_div(4 * request->device->compute_units, planes), 1,
                                  ceil_div(height, sliding ? 8 * g->h.window : 8));
    const int band_height = (int)round_up(ceil_div(height, bands), sliding ? g->h.window : 1);
    const bool is_deep = g->d.size > 1 || g->d.outputs > 1 || g->d.window > 1 || g->d.pad_begin > 0;
    recipe->lanes = lanes;
    recipe->tiling[SLOT_TILE_WIDTH] = tile_width;
    recipe->tiling[SLOT_BAND_HEIGHT] = band_height;
    recipe->tiling[SLOT_SOURCE_IS_DENSE] = source_is_dense(problem);
    recipe->tiling[SLOT_LINE_VECTORS] = (int)vectors;
    recipe->tiling[SLOT_RING_VECTORS] = (int)(vectors * (arrays - LINE_ARRAYS));
    APPEND(recipe->defines, " -DCLPOOL_SLIDING=%d -DCLPOOL_SHORT_ROWS=%d -DCLPOOL_DEEP=%d", sliding,
           fewest_sources(problem, g->w, tile_width) * pixel < lanes, is_deep);
    plan_launch(request, recipe, planes * ceil_div(height, band_height));
    plan_working_memory(request, recipe, vectors * arrays);
    count_work(request, tiles, recipe);
    return true;
}

const char *propose_cpu_lines(const request_t *request, recipe_t *recipe)
{
    const char *refusal = refuse_windows(request);
    if (refusal)
        return refusal;
    if (!flatten_rows(&recipe->geometry))
        return "rows are not contiguous";
    return propose_tiling(request, line_spans, tile, recipe);
}
