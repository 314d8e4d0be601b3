#include "select/cpu/cpu.h"

#define WIDEST_WINDOW 7
#define MOST_TAPS 49
#define TALLEST_STRIP 4
#define TILE_LENGTH 8192
#define UNIT_OUTPUTS 4096

static const char *refuse_windows(const problem_t *problem)
{
    if (problem->backward || problem->geometry.w.adaptive)
        return "it takes forward, regular windows only";
    for (int dim = DIM_D; dim <= DIM_W; dim++) {
        const axis_t a = problem_axis(problem, dim);
        if (a.window > WIDEST_WINDOW || problem_taps(problem) > MOST_TAPS)
            return "the window is too large";
        if (a.dilation > 1 || a.crop_begin + a.crop_end > 0)
            return "it takes no dilation or negative pad";
        if (a.pad_begin >= a.window || a.pad_end >= a.window ||
            axis_start(a, a.outputs - 1) >= a.size)
            return "a window may lie wholly outside the input";
    }
    return problem->geometry.h.stride > WIDEST_WINDOW ? "the height's stride is too large" : NULL;
}

/* Also gives the pitches of unit dimensions the values that the kernel measures the input by. */
static bool image_is_dense(geometry_t *g)
{
    index_t *const pitches[] = {&g->source.h, &g->source.d, &g->source.c};
    const int sizes[] = {g->h.size, g->d.size, g->channels};
    int64_t dense = g->w.size * g->source.w;
    for (size_t i = 0; i < COUNT_OF(sizes); dense *= sizes[i++]) {
        if (sizes[i] > 1 && *pitches[i] != dense)
            return false;
        *pitches[i] = dense;
    }
    return true;
}

/* A taller strip sums fewer rows twice, but needs more registers and more streams from memory. */
static int strip_rows(const request_t *request, axis_t h)
{
    if (h.window <= h.stride)
        return 1;
    return request->specialised ? divide_up(h.outputs, divide_up(h.outputs, TALLEST_STRIP))
                                : TALLEST_STRIP;
}

static const char *propose(const request_t *request, recipe_t *recipe)
{
    geometry_t *g = &recipe->geometry;
    const char *refusal = refuse_windows(request->problem);
    if (refusal)
        return refusal;
    if (!flatten_rows(g) || !image_is_dense(g))
        return "the input's images or the output's rows are not dense";
    if (g->w.stride > (g->source.w == 1 ? 2 : 1))
        return "the width's stride is too large";
    if (problem_taps(request->problem) > 1 && g->h.outputs * g->w.outputs == 1)
        return "a plane has only one output";
    if (axis_has_real_padding(g->w) && g->source.w > 1)
        return "with channels last, it takes zero padding only";

    const int64_t length = g->w.outputs * g->source.w;
    const int rows = strip_rows(request, g->h);
    recipe->lanes = native_lanes(request);
    while (request->specialised && recipe->lanes > FEWEST_LANES && recipe->lanes >= 2 * length)
        recipe->lanes /= 2;
    const int64_t tiles = ceil_div(length, TILE_LENGTH);
    const int64_t band_height = round_up(ceil_div(UNIT_OUTPUTS, length), rows);
    recipe->tiling[0] = (int)round_up(ceil_div(length, tiles), 64);
    recipe->tiling[1] = (int)band_height;
    APPEND(recipe->defines, " -DCLPOOL_STRIP_ROWS=%d -DCLPOOL_COLUMN_STRIDE=%d", rows, g->w.stride);
    plan_launch(request, recipe,
                (int64_t)g->channels * g->d.outputs * ceil_div(g->h.outputs, band_height) * tiles);
    const double loads = overlap_of(g->d) * overlap_of(g->w) * (1 + (overlap_of(g->h) - 1) / rows);
    recipe->cost = 0.8 + 0.08 * loads * (double)round_up(length, recipe->lanes) / (double)length *
                             native_lanes(request) / recipe->lanes;
    return NULL;
}

const variant_t cpu_strips = {
    .name = "cpu_strips",
    .file = "cpu/strips.cl",
    .summary = "strips of rows are summed in registers",
    .propose = propose,
};
