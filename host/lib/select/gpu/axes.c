#include "gpu/axes.h"

#include "select/gpu/axes_work.h"
#include "select/gpu/tile.h"

#define LONGEST_SHORT_WINDOW 5 /* in sources, along any axis */
#define RUNTIME_SEGMENT 4
#define SUMS_PER_WINDOW 2 /* in an item's registers; and for each item, in local memory */
/* A batch is pooled in slices whose sums fit this, which is enough to hide the launches. */
#define SLICE_BYTES (64 << 20)
#define MEMORY_SHARE 4 /* the sums of one image may take one such part of the device's memory */
/* A variant that needs neither the memory nor the launches is taken unless it is clearly slower. */
#define SCRATCH_PENALTY 2.25

enum {
    PARAM_SEGMENT,
    PARAM_LINES,
    PARAM_MEMBERS,
    PARAM_ROUNDS,
    PARAM_LEVEL,
    PARAM_GROUP,
    PARAMS,
};

/* What the pass along a level leaves in scratch memory. */
static operand_t sums_after(const gpu_layer_t *layer, int axis)
{
    operand_t sums = {.image_pitch = 1, .element_bytes = layer->sum_bytes};
    for (int level = LEVEL_INNER; level >= LEVEL_OUTER; level--) {
        sums.size[level] = (level <= axis ? &layer->target : &layer->source)->size[level];
        sums.pitch[level] = sums.image_pitch;
        sums.image_pitch = saturating_product(sums.image_pitch, sums.size[level]);
    }
    return sums;
}

static bool build_pass(const gpu_layer_t *pass, const int *values, tiling_t *t)
{
    const int level = values[PARAM_LEVEL];
    const axis_t a = pass->axes[level];
    const int *size = pass->target.size;
    const int step = source_step(a, pass->backward);
    const int common = greatest_common_divisor(step, a.dilation);
    const int advance = step / common;
    const int phases = greater(lesser(a.dilation / common, size[level]), 1);
    const int targets = divide_up(size[level], phases);
    int64_t lines = phases;
    int64_t outer = 1;
    for (int other = 0; other < LEVELS; other++) {
        lines = saturating_product(lines, other > level ? size[other] : 1);
        outer = saturating_product(outer, other < level ? size[other] : 1);
    }

    /* A sweep's last window starts no later than its first one ends. Bins are summed one by one. */
    const int longest = a.adaptive ? 1 : lesser(a.window / advance + 1, targets);
    const int group = values[PARAM_GROUP];
    const int rows = values[PARAM_MEMBERS];
    const int rounds = values[PARAM_ROUNDS];
    const int most = advance > LONGEST_PLAIN_SUM ? 1 : values[PARAM_SEGMENT];
    if (lines > INT32_MAX / 2 || rounds > rows || rounds / 2 * rows * most >= longest ||
        !sums_fit(pass, SUMS_PER_WINDOW * most))
        return false;
    const int columns = (int)even_share(lines, values[PARAM_LINES]);
    const int sweep = (int)even_share(targets, lesser(longest, rounds * rows * most));
    const int64_t teams =
        saturating_product(outer, ceil_div(lines, columns) * divide_up(targets, sweep));
    if (columns * rows > group || teams > INT32_MAX)
        return false;
    t->slots[SLOT_LINES + level] = columns;
    t->slots[SLOT_MEMBERS + level] = rows;
    t->slots[SLOT_SEGMENT + level] = divide_up(sweep, rounds * rows);
    t->slots[SLOT_SWEEP + level] = sweep;
    t->slots[SLOT_PHASES + level] = phases;
    t->slots[SLOT_ADVANCE + level] = sweep > 1 ? advance : 0;
    t->pass = (pass_t){
        .units_per_image = teams, .units_per_group = group / (columns * rows), .group_size = group};
    t->work = axes_work(pass, t, level);
    t->penalty = narrow_access_penalty(pass, 1, 1) * (rows > 1 ? local_memory_penalty(pass) : 1);
    add_to_kind(t, t->slots[SLOT_SEGMENT + level]);
    add_to_kind(t, rows);
    return true;
}

/* Gives the recipe room for the sums of so many bytes for each image, or returns false. */
static bool add_scratch(const request_t *request, int64_t bytes, recipe_t *recipe)
{
    const clpool_profile *device = request->device;
    int64_t room = device->max_buffer > 0 ? device->max_buffer : INT64_MAX - 1;
    if (device->global_memory > 0)
        room = min64(room, device->global_memory / MEMORY_SHARE);
    if (bytes > room)
        return false;
    recipe->images_at_once = clamp64(request->problem->target.size[DIM_N], 1,
                                     max64(min64(room, SLICE_BYTES) / bytes, 1));
    recipe->scratch_bytes = recipe->images_at_once * bytes;
    return true;
}

const char *propose_gpu_axes(const request_t *request, recipe_t *recipe)
{
    const gpu_layer_t layer = gpu_layer(request, &recipe->geometry);
    if (volume(layer.target.size) == 0)
        return "there are no channels";
    if (longest_window(&layer) <= LONGEST_SHORT_WINDOW)
        return "the windows are short enough for tiles";
    tiling_t all = {.lanes = 1, .first_level = LEVEL_D, .last_level = LEVEL_W};
    while (all.first_level < LEVEL_W && is_untouched(&layer, all.first_level))
        all.first_level++;
    while (all.last_level > all.first_level && is_untouched(&layer, all.last_level))
        all.last_level--;
    const int group = lesser(group_sizes(&layer, layer.traits.largest_group).values[0],
                             layer.traits.local_bytes / (SUMS_PER_WINDOW * layer.sum_bytes));
    if (group == 0)
        return "no tiling fits the device";
    parameter_t parameters[PARAMS + 1] = {
        [PARAM_SEGMENT] = layer.specialised ? (parameter_t){{16, 8, 4, 2, 1}}
                                            : (parameter_t){{RUNTIME_SEGMENT, 1}},
        [PARAM_LINES] = {{64, 16, 4, 1}},
        [PARAM_MEMBERS] = {{1, 2, 4, 8, 16, 32, 64, 128, 256}},
        [PARAM_ROUNDS] = {{1, 4, 16, 64, 256}},
        [PARAM_GROUP] = {{group}},
    };

    static const char *const kernels[] = {"sum_first", "sum_second"};
    int64_t sums = 0;
    gpu_layer_t pass = layer;
    for (int level = all.first_level; level <= all.last_level; level++) {
        const bool is_last = level == all.last_level;
        pass.target = is_last ? layer.target : sums_after(&layer, level);
        parameters[PARAM_LEVEL] = (parameter_t){{level}};
        tiling_t best;
        double cost;
        const char *refusal = find_cheapest(&pass, parameters, build_pass, &best, &cost);
        if (refusal)
            return refusal;
        recipe->cost += cost * image_bytes(&pass) / image_bytes(&layer);
        best.pass.kernel = is_last ? "pool" : kernels[level - all.first_level];
        recipe->passes[level - all.first_level] = best.pass;
        for (int slot = level; slot < TILING_SLOTS; slot += LEVELS)
            all.slots[slot] = best.slots[slot];
        all.segment = greater(all.segment, all.slots[SLOT_SEGMENT + level]);
        sums += is_last ? 0 : min64(pass.target.image_pitch, INT64_MAX / MAX_PASSES);
        pass.source = pass.target;
    }
    all.segment = layer.specialised ? all.segment : RUNTIME_SEGMENT;
    all.slots[SLOT_CHANNELS_INNER] = layer.channels_inner;
    all.pass = recipe->passes[0];
    write_recipe(&layer, &all, recipe);
    recipe->cost *= sums > 0 ? SCRATCH_PENALTY : 1;
    if (sums > 0 && !add_scratch(request, saturating_product(sums, layer.sum_bytes), recipe))
        return "the sums of one image do not fit the device";
    return NULL;
}
