/* Choosing the boxes of cpu_separable. */
#include "select/cpu/separable.h"

#include "base/type.h"

#include <math.h>

/* Images are taken to come in batches, and so to share a box, as long as they fit in this. */
#define BATCHED_BYTES (64 << 10)

/* A box whose sources are longer would push the next one out of cache. */
#define PREFETCHED_BOX_BYTES (256 << 10)

/* Three axes of this many terms, added one by one, are still within the accuracy bound. */
#define LONGEST_PLAIN_PASS 48

/* A box must be this much cheaper to be worth scratch memory. */
#define SCRATCH_GAIN 1.25

/* The limits on a box's working memory that are tried, beside that of local memory. */
#define SMALL_BOX_BYTES (24 << 10)
#define MEDIUM_BOX_BYTES (64 << 10)

enum {
    PARAMETER_ROW_AXES, /* plus 1, since a value of 0 would end the list */
    PARAMETER_WORKING_BYTES,
};

/* Sees both tensors as planes of pixels, and returns the contiguous channels of a pixel. */
static int split_channels(geometry_t *g)
{
    const int channels = channels_adjoin(g) ? g->channels : 1;
    g->channels /= channels;
    if (g->channels == 1) {
        g->source.c = g->source.n;
        g->target.c = g->target.n;
    }
    return channels;
}

/* Whether the axes along a row, with their pixels, are one contiguous run in both tensors. */
static bool rows_are_runs(const layout_t *layout)
{
    const geometry_t *g = layout->geometry;
    const int64_t pitches[][2] = {
        {g->source.d, g->target.d}, {g->source.h, g->target.h}, {g->source.w, g->target.w}};
    int64_t lengths[] = {layout->whole.channels, layout->whole.channels};
    for (int k = AXES - 1; k >= 0; k--) {
        const int64_t sizes[] = {(int64_t)source_count(layout->request->problem, layout->axes[k]),
                                 layout->whole.extent[k]};
        for (size_t i = 0; i < COUNT_OF(sizes) && k >= AXES - layout->whole.row_axes; i++) {
            if (sizes[i] > 1 && pitches[k][i] != lengths[i])
                return false;
            lengths[i] *= sizes[i];
        }
    }
    return true;
}

/* The largest size up to `times` this one that shares `all` out evenly, in multiples of `unit`. */
static int multiplied(int size, int times, int all, int unit)
{
    return (int)min64(even_share(divide_up(all, unit), times * (int64_t)(size / unit)) * unit, all);
}

/* The box with one of its dimensions longer. They are the axes, the planes and the channels. */
static bool grow(const layout_t *layout, shape_t *box, int dimension, int times)
{
    const shape_t *whole = &layout->whole;
    int *size = &box->channels;
    int all = whole->channels;
    if (dimension <= AXES) {
        size = dimension < AXES ? &box->extent[dimension] : &box->planes;
        all = dimension < AXES ? whole->extent[dimension] : whole->planes;
    }
    if (*size == all || (times > 2 && divide_up(all, *size) != times))
        return false;
    *size = multiplied(*size, times, all, dimension > AXES ? layout->lanes : 1);
    return true;
}

static shape_t smallest_box(const layout_t *layout)
{
    shape_t box = layout->whole;
    for (int k = 0; k < AXES && k <= AXES - box.row_axes; k++)
        box.extent[k] = 1;
    box.planes = 1;
    if (box.row_axes == 0)
        box.channels = lesser(box.channels, layout->lanes);
    return box;
}

/* Doubles whichever dimension saves most, for as long as the box fits. Returns the cheapest box on
 * the way, which has no planes if none fits. */
static box_plan_t find_box(const layout_t *layout, int64_t most_bytes)
{
    const shape_t smallest = smallest_box(layout);
    box_plan_t best = {0};
    double best_cost = INFINITY;
    for (box_plan_t plan = plan_box(layout, &smallest); plan.working_bytes <= (double)most_bytes;) {
        const bool is_local = plan.working_bytes <= (double)working_room(layout->request);
        const double cost = plan.cost * (is_local ? 1 : SCRATCH_GAIN);
        if (cost < best_cost) {
            best = plan;
            best_cost = cost;
        }
        const box_plan_t from = plan;
        plan.working_bytes = INFINITY;
        double most_saving = -INFINITY;
        /* Three shares may become one, since two can be so uneven that they save nothing. */
        for (int times = 2; times <= 3; times++) {
            for (int dimension = AXES + 1; dimension >= 0; dimension--) {
                shape_t box = from.box;
                if (!grow(layout, &box, dimension, times))
                    continue;
                const box_plan_t grown = plan_box(layout, &box);
                const double saving = (from.cost - grown.cost) / (times - 1);
                if (grown.working_bytes <= (double)most_bytes && saving > most_saving) {
                    plan = grown;
                    most_saving = saving;
                }
            }
        }
    }
    return best;
}

/* Whether a pass or a fold adds up too many floats for a plain sum. */
static bool has_long_sums(const layout_t *layout)
{
    const problem_t *problem = layout->request->problem;
    int64_t longest = 0;
    for (int k = 0; k < AXES; k++) {
        const axis_t a = layout->axes[k];
        const bool folds_edges = problem->backward && a.padding_mode == PADDING_REPLICATE;
        const int64_t copies = folds_edges ? (int64_t)a.pad_begin + a.pad_end : 0;
        longest = max64(longest, sources_along(problem, a) + copies);
    }
    return longest > LONGEST_PLAIN_PASS && !type_info(problem->type)->is_integer;
}

static void describe(const layout_t *layout, const box_plan_t *plan, recipe_t *recipe)
{
    const request_t *request = layout->request;
    const geometry_t *g = layout->geometry;
    int *slots = recipe->tiling;
    recipe->lanes = layout->lanes;
    recipe->work = plan->work;
    for (int k = 0; k < AXES; k++)
        slots[SLOT_BOX_TARGETS + k] = plan->box.extent[k];
    slots[SLOT_BOX_PLANES] = plan->box.planes;
    slots[SLOT_BOX_CHANNELS] = plan->box.channels;
    slots[SLOT_ROW_AXES] = plan->box.row_axes;
    slots[SLOT_READ_AXIS] = plan->read_axis;
    slots[SLOT_SOURCE_IS_DENSE] = source_is_dense(request->problem);
    slots[SLOT_PREFETCHES_BOXES] = plan->source_bytes <= PREFETCHED_BOX_BYTES;
    for (int slot = SLOT_RANGES; slot < SLOT_WORKING_VECTORS; slot++)
        slots[slot + 1] = slots[slot] + (int)plan->vectors[slot];
    if (request->specialised)
        APPEND(recipe->defines, " -DCLPOOL_ROW_AXES=%d", plan->box.row_axes);
    APPEND(recipe->defines, " -DCLPOOL_CHAINS=%d -DCLPOOL_LONG_SUMS=%d", layout->chains,
           has_long_sums(layout));
    const bool is_dilated = g->d.dilation > 1 || g->h.dilation > 1 || g->w.dilation > 1;
    APPEND(recipe->defines, " -DCLPOOL_SHORT_ROWS=%d -DCLPOOL_DILATED=%d",
           !request->specialised || layout->source_row < layout->lanes,
           !request->specialised || is_dilated);
    plan_launch(request, recipe, plan->units);
    plan_working_memory(request, recipe, slots[SLOT_WORKING_VECTORS]);
}

static bool tile(const request_t *request, const int *values, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const geometry_t *g = &recipe->geometry;
    layout_t layout = {.request = request,
                       .geometry = g,
                       .axes = {g->d, g->h, g->w},
                       .whole = {.planes = g->channels,
                                 .channels = recipe->tiling[SLOT_PIXEL_CHANNELS],
                                 .row_axes = values[PARAMETER_ROW_AXES] - 1}};
    layout.source_row = layout.whole.channels;
    for (int k = 0; k < AXES; k++) {
        layout.whole.extent[k] = (int)targets_of(problem, layout.axes[k]);
        if (k >= AXES - layout.whole.row_axes)
            layout.source_row *= source_count(problem, layout.axes[k]);
    }
    if (!rows_are_runs(&layout))
        return false;
    layout.lanes = layout.whole.row_axes > 0 ? native_lanes(request)
                                             : lanes_within(request, layout.whole.channels);
    const int64_t plane_bytes =
        (source_image_bytes(problem) + target_image_bytes(problem)) / g->channels;
    if (images_adjoin(g))
        layout.whole.planes = (int)max64(g->channels, BATCHED_BYTES / plane_bytes);
    /* Half of the registers hold sums, and a long sum takes two. */
    layout.chains = vector_registers(request) / (has_long_sums(&layout) ? 4 : 2);
    box_plan_t plan = find_box(&layout, values[PARAMETER_WORKING_BYTES]);
    if (plan.box.planes > 0)
        describe(&layout, &plan, recipe);
    return plan.box.planes > 0;
}

const char *propose_cpu_separable(const request_t *request, recipe_t *recipe)
{
    geometry_t *g = &recipe->geometry;
    const int channels = split_channels(g);
    recipe->tiling[SLOT_PIXEL_CHANNELS] = channels;
    parameter_t parameters[] = {{{1}}, {{SMALL_BOX_BYTES, MEDIUM_BOX_BYTES}}, {{0}}};
    const axis_t axes[] = {g->d, g->h, g->w};
    for (int row_axes = 1; row_axes <= AXES && channels < 2 * native_lanes(request); row_axes++)
        if (row_axes == 1 || axes[AXES - row_axes].size > 1)
            add_value(&parameters[PARAMETER_ROW_AXES], row_axes + 1);
    add_value(&parameters[PARAMETER_WORKING_BYTES],
              clamp64(working_room(request), 1, MOST_WORKING_BYTES));
    add_value(&parameters[PARAMETER_WORKING_BYTES], MOST_WORKING_BYTES);
    return propose_tiling(request, parameters, tile, recipe);
}
