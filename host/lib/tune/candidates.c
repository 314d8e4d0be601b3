#include "tune/candidates.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

/* A tiling is not compiled if its estimate is over this many times the untuned one's. */
#define MOST_COST_RATIO 5

static uint64_t signature_of(const selection_t *selection)
{
    const recipe_t *recipe = &selection->recipe;
    char numbers[16 * (TILING_SLOTS + 4)] = "";
    for (int i = 0; i < TILING_SLOTS; i++)
        APPEND(numbers, "%d ", recipe->tiling[i]);
    APPEND(numbers, "%" PRId64, recipe->passes[0].group_size);
    const char *const parts[] = {recipe->variant->name, selection->choice.defines, numbers};
    return hash_strings(parts, COUNT_OF(parts)).low;
}

static bool propose_candidate(const request_t *request, const char *scope, const char *variant,
                              int alternative, candidate_t *candidate)
{
    request_t other = *request;
    other.alternative = alternative;
    selection_t selection;
    /* A variant's name begins with its family's. */
    if (strncmp(variant, scope, strlen(scope)) != 0 || !variant_named(variant) ||
        alternative >= MAX_ALTERNATIVES ||
        select_variant(&other, variant, &selection, NULL) != CLPOOL_OK)
        return false;
    *candidate = (candidate_t){selection.choice.variant, alternative, signature_of(&selection),
                               selection.recipe.cost};
    return true;
}

/* Keeps all but the first in order of cost, and each tiling once. */
static int insert(candidate_t *candidates, int count, candidate_t candidate)
{
    for (int i = 0; i < count; i++)
        if (candidates[i].signature == candidate.signature)
            return count;
    int place = count;
    for (; place > 1 && candidates[place - 1].cost > candidate.cost; place--)
        if (place < MAX_CANDIDATES)
            candidates[place] = candidates[place - 1];
    if (place < MAX_CANDIDATES)
        candidates[place] = candidate;
    return count < MAX_CANDIDATES ? count + 1 : count;
}

int list_candidates(const request_t *request, const char *scope, const selection_t *untuned,
                    candidate_t candidates[MAX_CANDIDATES])
{
    candidates[0] =
        (candidate_t){untuned->choice.variant, 0, signature_of(untuned), untuned->recipe.cost};
    int count = 1;
    for (size_t i = 0; variant_at(i); i++) {
        candidate_t other;
        for (int tiling = 0; propose_candidate(request, scope, variant_at(i)->name, tiling, &other);
             tiling++)
            if (other.cost <= MOST_COST_RATIO * candidates[0].cost)
                count = insert(candidates, count, other);
    }
    return count;
}

/* The signature is not compared: it changes whenever a kernel gains or renames a define. */
bool winner_is_offered(const request_t *request, const char *scope, const winner_t *winner)
{
    return propose_candidate(request, scope, winner->variant, winner->alternative,
                             &(candidate_t){0});
}
