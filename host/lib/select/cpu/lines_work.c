/* The work of cpu_lines. It is counted for one target row of one tile, and then multiplied. */
#include "select/cpu/lines.h"

/* A tile's sizes. */
typedef struct {
    double targets, sources; /* columns */
    double target_vectors, source_vectors, line_vectors;
    double vector_bytes;
    double fills; /* the share of rows whose line differs from the one before */
} tile_t;

static tile_t tile_of(const request_t *request, const recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const int targets = recipe->tiling[SLOT_TILE_WIDTH];
    const int sources = sources_under(problem, g->w, targets);
    const int pixel = (int)g->source.w;
    const double spanned =
        (targets - 1.0) * (problem->backward ? 1 : g->w.stride) + axis_span(g->w);
    /* Backward, the sources change where a window starts, and where one ends. */
    const bool ends_at_starts = !g->h.adaptive && g->h.window % g->h.stride == 0;
    const double changes = (ends_at_starts ? 1.0 : 2.0) * g->h.outputs / g->h.size;
    return (tile_t){targets,
                    sources,
                    divide_up(targets * pixel, recipe->lanes),
                    divide_up(sources * pixel, recipe->lanes),
                    (g->w.adaptive ? sources : spanned) * pixel / recipe->lanes + 1,
                    (double)recipe->lanes * problem_sum_size(problem),
                    problem->backward ? bounded(changes, 0, 1) : 1};
}

/* So many pixels, each moved by itself. */
static void count_moves(const request_t *request, const recipe_t *recipe, double pixels,
                        cpu_work_t *work)
{
    const int pixel = (int)recipe->geometry.source.w;
    const int pieces =
        pixel / recipe->lanes + __builtin_popcount((unsigned)(pixel % recipe->lanes));
    work->local_loads += pixels * pieces;
    work->local_stores += pixels * pieces;
    work->steps += pixels * (request->specialised ? 1 : 2 * bit_length(recipe->lanes));
}

/* lines/doubling.h, for so many vectors of windows. */
static void count_windows(const request_t *request, const recipe_t *recipe, tile_t tile,
                          double windows, cpu_work_t *work)
{
    const geometry_t *g = &recipe->geometry;
    const int taps = common_taps(g->w, request->problem->backward);
    const int doublings = doublings_of(taps, tap_step(g), recipe->lanes);
    const int terms = taps >> doublings;
    const int pitch = tap_step(g) << doublings;
    const int loads = (terms > WIDEST_DIRECT_SUM ? 1 : terms) +
                      __builtin_popcount((unsigned)taps % (1U << doublings));
    const double columns = (double)round_up(pitch, recipe->lanes) / pitch;
    const double running = terms > WIDEST_DIRECT_SUM ? tile.fills * columns * tile.line_vectors : 0;
    windows += doublings > 0;
    work->local_loads += windows * loads + 3 * running;
    work->split_loads += (windows * loads + 3 * running * (pitch % recipe->lanes != 0)) *
                         (tap_step(g) % recipe->lanes != 0);
    work->local_stores += 2 * running;
    work->shuffles += windows * doublings;
    work->adds += windows * (loads + doublings) + 5 * running;
    count_rereads(request, work, windows * (loads - 1) * tile.vector_bytes,
                  (double)terms * pitch * problem_sum_size(request->problem));
    work->loops += 2 * running / lesser(terms, CASCADE_BLOCK);
    work->steps += request->specialised ? 0 : windows * (WIDEST_DIRECT_SUM + 2 * MOST_DOUBLINGS);
}

static void count_width(const request_t *request, const recipe_t *recipe, tile_t tile,
                        cpu_work_t *work)
{
    const bool backward = request->problem->backward;
    const axis_t w = recipe->geometry.w;
    const int pixel = (int)recipe->geometry.source.w;
    const bool shuffles = can_shuffle(pixel, w.stride, recipe->lanes, request->specialised);
    const bool moves = w.adaptive || (w.stride > 1 && !shuffles);
    const bool stores = (moves && (w.adaptive || !backward)) || (backward && copies_reach(w) > 0);
    const double copies = (double)copies_reach(w) / 2 * tile.targets / w.size;
    const double windows = backward ? tile.target_vectors + copies * pixel / recipe->lanes
                                    : tile.target_vectors * w.stride;
    const double made = (w.adaptive ? tile.line_vectors : windows) * (stores ? tile.fills : 1);
    count_windows(request, recipe, tile, made, work);
    work->local_stores += stores ? made : 0;
    work->local_loads += stores ? tile.target_vectors : 0;
    work->loops += 1 + tile.fills * (stores + moves + (copies > 0 ? 4 : 0));
    if (moves)
        count_moves(request, recipe,
                    tile.fills * (w.adaptive ? 2 * tile.targets
                                  : backward ? tile.sources
                                             : tile.targets),
                    work);
    else
        work->shuffles += tile.target_vectors * (backward ? w.stride > 1 : w.stride - 1);
    const bool copies_vectors = can_shuffle(pixel, 1, recipe->lanes, request->specialised);
    const double together = copies_vectors ? (double)recipe->lanes / pixel : 1;
    count_moves(request, recipe,
                tile.fills * (copies / together + bounded(copies, 0, together - 1)), work);
}

/* It returns the source rows that a target row reads. */
static double count_height(const request_t *request, const recipe_t *recipe, tile_t tile,
                           cpu_work_t *work)
{
    const problem_t *problem = request->problem;
    const axis_t h = recipe->geometry.h;
    const int block_rows = recipe->tiling[SLOT_BLOCK_ROWS];
    const int band = recipe->tiling[SLOT_BAND_HEIGHT];
    const double copies = (double)copies_reach(h) / 2 / (double)targets_of(problem, h);
    const double copied_rows = problem->backward ? copies * sources_along(problem, h) *
                                                       (h.padding_mode == PADDING_REFLECT ? 1 : 0.5)
                                                 : 0;
    double rows = tile.fills * mean_sources(problem, h);
    double added_rows = copied_rows; /* those that are added to a row of sums */
    if (block_rows > 0) {
        const double prefixes =
            (double)sources_under(problem, h, band) / band + (problem->backward ? 0 : copies);
        const double suffixes = prefixes - (double)(sources_along(problem, h) - block_rows) / band;
        const int middle = recipe->tiling[SLOT_HELD_TOTALS] - 1;
        const double summed = prefixes + bounded(suffixes, 0, prefixes);
        rows = middle > 0 ? summed : prefixes;
        added_rows += summed + middle * bounded(summed / block_rows, 0, 1);
        work->local_loads += tile.fills * tile.source_vectors * (middle > 0 ? 2 : 1);
        work->local_stores += middle > 0 ? 0 : prefixes * tile.source_vectors;
        work->placings += rows + 1;
    }
    work->local_loads += added_rows * tile.source_vectors;
    work->local_stores += (added_rows + tile.fills) * tile.source_vectors;
    work->loops += added_rows + tile.fills * (block_rows > 0 ? 1 : 1 + tile.source_vectors);
    return rows + copied_rows;
}

void count_lines_work(const request_t *request, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    const tile_t tile = tile_of(request, recipe);
    const int held_rows = recipe->tiling[SLOT_BLOCK_ROWS] + recipe->tiling[SLOT_HELD_TOTALS];
    const double depth = mean_sources(problem, g->d);
    const double row_bytes = tile.source_vectors * tile.vector_bytes;

    cpu_work_t *work = &recipe->work;
    const double rows = count_height(request, recipe, tile, work);
    work->loads = work->adds = tile.source_vectors * rows * depth;
    work->split_loads = work->loads * split_share(request, recipe->lanes, g->source.h);
    work->steps = (held_rows > 0 ? 1 : 2) * work->loads;
    work->results = tile.target_vectors;
    work->placings++;
    count_width(request, recipe, tile, work);
    count_rereads(request, work, (work->local_stores + tile.target_vectors) * tile.vector_bytes,
                  2 * held_rows * row_bytes + 2 * tile.line_vectors * tile.vector_bytes);
    const int64_t width = targets_of(problem, g->w);
    const int tile_width = recipe->tiling[SLOT_TILE_WIDTH];
    scale_work(work, (double)ceil_div(width, tile_width) * g->channels * target_rows(problem));

    count_streams(request, work, depth * (held_rows > 0 ? 1 : rows),
                  held_rows > 0 ? g->source.d : g->source.h);
    const double rows_between =
        g->d.window > g->d.stride ? source_count(problem, g->h) : sources_along(problem, g->h);
    const double source_size = (double)problem_source_size(problem);
    count_rereads(request, work,
                  work->loads * recipe->lanes * source_size - (double)source_image_bytes(problem),
                  tile.source_vectors * recipe->lanes * source_size * rows_between *
                      sources_along(problem, g->d));
    count_unstreamed(request, work, (tile_width | width) * g->source.w);
}
