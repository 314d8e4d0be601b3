#include "select/cpu/cpu.h"

#define MAX_OPEN_WINDOWS 8 /* as in the kernel */
#define UNIT_OUTPUTS 65536
#define LONG_PIXEL 512

/* A taller strip reads fewer rows twice, but leaves registers for fewer channels at a time. Long
 * pixels put all of a strip's rows and columns in the same few cache sets. */
static int strip_rows(const geometry_t *g, int sums)
{
    if (g->h.window == g->h.stride)
        return 1;
    return sums >= 8 && g->h.stride == 1 && g->channels <= LONG_PIXEL ? 4 : 2;
}

static const char *propose(const request_t *request, recipe_t *recipe)
{
    const geometry_t *g = &recipe->geometry;
    if (!channels_adjoin(g) || g->channels < FEWEST_LANES)
        return "it needs 4 or more adjacent channels";
    const char *refusal = bind_small_window(request, recipe);
    if (refusal)
        return refusal;
    if (g->w.outputs == 1)
        return "a row has only one window";
    if (g->w.dilation > 1 || g->h.dilation > 1 || g->w.window <= g->w.stride ||
        (g->w.window - 1) / g->w.stride > MAX_OPEN_WINDOWS || g->h.stride > g->h.window)
        return "the windows overlap too little or too much, or are dilated";

    const int lanes = lanes_within(request, g->channels);
    /* Half of the registers hold open windows. */
    const int sums = greater(
        (native_lanes(request) == 16 ? 16 : 8) / (divide_up(g->w.window, g->w.stride) - 1), 2);
    const int rows = strip_rows(g, sums);
    const int most_vectors = lesser(sums / rows, 4);
    const int vectors = request->specialised
                            ? even_share(divide_up(g->channels, lanes), most_vectors)
                            : lesser(most_vectors, 2);
    const int64_t tile_width = max64(UNIT_OUTPUTS / g->channels / rows, 8 * g->w.window);
    recipe->lanes = lanes;
    recipe->tiling[0] = even_share(g->w.outputs, (int)tile_width);
    APPEND(recipe->defines, " -DCLPOOL_ROWS=%d -DCLPOOL_VECTORS=%d", rows, vectors);
    plan_launch(request, recipe,
                g->d.outputs * ceil_div(g->h.outputs, rows) *
                    ceil_div(g->w.outputs, recipe->tiling[0]));
    const double per_input =
        g->d.window * (g->h.stride + (double)(g->h.window - g->h.stride) / rows);
    const double per_output =
        1 + 0.3 * g->w.window + 0.3 * g->h.window * g->w.stride + 6.0 / rows / vectors;
    const double all_vectors = (double)round_up(divide_up(g->channels, lanes), vectors);
    const double all_rows = (double)g->d.outputs * (double)round_up(g->h.outputs, rows);
    const double steps = g->w.outputs + divide_up(g->w.window, g->w.stride) - 1;
    set_cost(request, recipe,
             all_rows * all_vectors * (g->w.size * per_input + steps * per_output));
    return NULL;
}

const variant_t cpu_columns = {
    .name = "cpu_columns",
    .file = "cpu/columns.cl",
    .summary = "open windows march along rows in registers",
    .propose = propose,
};
