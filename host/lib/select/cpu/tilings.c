/* The search among a cpu variant's tilings. */
#include "base/hash.h"
#include "select/cpu/cpu.h"

#include <string.h>

typedef struct {
    const request_t *request;
    tiler_t tile;
    const recipe_t *start;
} search_t;

static bool estimate(const void *state, combination_t *combination)
{
    const search_t *search = state;
    recipe_t recipe = *search->start;
    if (!search->tile(search->request, combination->values, &recipe))
        return false;
    set_cost(search->request, &recipe);
    combination->cost = recipe.cost;
    /* Values that come to the same program and slots are one tiling. */
    combination->kind =
        (int64_t)(hash_bytes(recipe.defines, strlen(recipe.defines)).low ^
                  hash_bytes(recipe.tiling, sizeof recipe.tiling).low ^ (uint64_t)recipe.lanes);
    return true;
}

const char *propose_tiling(const request_t *request, const parameter_t *parameters, tiler_t tile,
                           recipe_t *recipe)
{
    const search_t search = {request, tile, recipe};
    combination_t found;
    const char *refusal = find_ranked(parameters, estimate, &search, request->alternative, &found);
    if (refusal)
        return refusal;
    tile(request, found.values, recipe);
    set_cost(request, recipe);
    return NULL;
}
