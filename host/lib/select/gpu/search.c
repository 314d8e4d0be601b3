#include "select/gpu/search.h"

#include "base/numbers.h"
#include "base/text.h"

#include <string.h>

#define MOST_SUM_REGISTERS 64
#define RUNTIME_GROUP 128
#define RUNTIME_LOCAL_BYTES (24 << 10)
#define LOCAL_KIND_BYTES (12 << 10) /* tilings that differ by less local memory are alike */
#define KIND_BASE 4096              /* above every number that makes up a kind */

typedef struct {
    const gpu_layer_t *layer;
    tiling_builder_t build;
} search_t;

parameter_t group_sizes(const gpu_layer_t *layer, int smallest)
{
    parameter_t sizes = {0};
    const int largest = layer->traits.largest_group;
    add_value(&sizes, layer->specialised ? largest : lesser(largest, RUNTIME_GROUP));
    for (int size = smallest; size < largest && layer->specialised; size *= 2)
        add_value(&sizes, size);
    return sizes;
}

void add_to_kind(tiling_t *t, int number)
{
    t->kind = t->kind * KIND_BASE + number;
}

bool sums_fit(const gpu_layer_t *layer, int64_t sums)
{
    const int64_t registers = sums * layer->sum_bytes / WORD_BYTES;
    return registers <= lesser(item_registers(&layer->traits) / 2, MOST_SUM_REGISTERS);
}

int local_budget(const gpu_layer_t *layer)
{
    const int most = layer->traits.local_bytes;
    return layer->specialised ? most : lesser(most, RUNTIME_LOCAL_BYTES);
}

bool reserve_local(const gpu_layer_t *layer, int64_t bytes, tiling_t *t)
{
    const int budget = local_budget(layer);
    if (bytes > budget)
        return false;
    t->local_bytes = layer->specialised ? (int)round_up(bytes, 2 * PACKET_BYTES) : budget;
    add_to_kind(t, (int)bytes / LOCAL_KIND_BYTES);
    return true;
}

void write_recipe(const gpu_layer_t *layer, const tiling_t *t, recipe_t *recipe)
{
    const struct {
        const char *name;
        int value;
    } defines[] = {
        {"GROUP", (int)t->pass.group_size},
        {"DECLARE_GROUP", !layer->traits.hides_group_size},
        {"READ_WIDTH", t->read_width},
        {"WRITE_WIDTH", t->write_width},
        {"TILE_D", t->tile[LEVEL_D]},
        {"TILE_H", t->tile[LEVEL_H]},
        {"TILE_W", t->tile[LEVEL_W]},
        {"UNROLLED", t->unrolled_loops},
        {"FIRST_LEVEL", t->first_level},
        {"LAST_LEVEL", t->last_level},
        {"SEGMENT", t->segment},
        {"LOADS", t->loads},
        {"SPLIT", t->scratch_bytes > 0},
        {"CASCADE_LEVELS", t->cascade_levels},
        {"LOCAL_BYTES", t->local_bytes},
    };
    for (size_t i = 0; i < COUNT_OF(defines); i++)
        if (defines[i].value != 0)
            APPEND(recipe->defines, " -DGPU_%s=%d", defines[i].name, defines[i].value);
    recipe->lanes = t->lanes;
    recipe->needs_alignment = t->lanes * t->read_width * t->write_width > 1;
    recipe->scratch_bytes = t->scratch_bytes;
    recipe->needs_zeroed_scratch = t->scratch_bytes > 0;
    memcpy(recipe->tiling, t->slots, sizeof t->slots);
    recipe->passes[0] = t->pass;
    if (recipe->needs_zeroed_scratch)
        recipe->passes[PASS_ZERO_SCRATCH] =
            (pass_t){"zero_scratch", 1, t->pass.group_size, t->pass.group_size, 0};
}

static bool build_tiling(const search_t *search, const int *values, tiling_t *t)
{
    *t = (tiling_t){.lanes = 1, .read_width = 1, .write_width = 1, .penalty = 1};
    return search->build(search->layer, values, t);
}

static bool estimate(const void *state, combination_t *combination)
{
    const search_t *search = state;
    tiling_t t;
    if (!build_tiling(search, combination->values, &t))
        return false;
    combination->cost = t.penalty * estimate_time(search->layer, &t.work, &t.pass, t.local_bytes);
    combination->kind = t.kind;
    return true;
}

const char *find_cheapest(const gpu_layer_t *layer, const parameter_t *parameters,
                          tiling_builder_t build, tiling_t *tiling, double *cost)
{
    const search_t search = {layer, build};
    combination_t found;
    const char *refusal =
        find_ranked(parameters, estimate, &search, layer->request->alternative, &found);
    if (refusal)
        return refusal;
    build_tiling(&search, found.values, tiling);
    *cost = found.cost;
    return NULL;
}

const char *propose_cheapest(const gpu_layer_t *layer, const parameter_t *parameters,
                             tiling_builder_t build, recipe_t *recipe)
{
    tiling_t t;
    const char *refusal = find_cheapest(layer, parameters, build, &t, &recipe->cost);
    if (!refusal)
        write_recipe(layer, &t, recipe);
    return refusal;
}
