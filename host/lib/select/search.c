#include "select/search.h"

#include "base/numbers.h"

#include <stddef.h>

/* Tuning asks for fewer. The rest are for fitting the cost model. */
#define MOST_RANKS 32

/* The cheapest combination of each of the cheapest kinds, in order. */
typedef struct {
    combination_t entries[MOST_RANKS + 1];
    int count, capacity;
} shortlist_t;

void add_value(parameter_t *parameter, int64_t value)
{
    int i = 0;
    while (i < MAX_VALUES - 1 && parameter->values[i] != 0 && parameter->values[i] != value)
        i++;
    parameter->values[i] = (int)value;
}

static void shortlist(shortlist_t *list, const combination_t *combination)
{
    int place = 0;
    while (place < list->count && list->entries[place].kind != combination->kind)
        place++;
    if (place < list->count && list->entries[place].cost <= combination->cost)
        return;
    if (place == list->count && list->count < list->capacity)
        list->count++;
    for (; place > 0 && list->entries[place - 1].cost > combination->cost; place--)
        list->entries[place] = list->entries[place - 1];
    list->entries[place] = *combination;
}

/* Steps like an odometer, and returns false after the last combination. */
static bool next_combination(const parameter_t *parameters, int *positions)
{
    for (int i = 0; parameters[i].values[0] != 0; i++) {
        if (parameters[i].values[++positions[i]] != 0)
            return true;
        positions[i] = 0;
    }
    return false;
}

const char *find_ranked(const parameter_t *parameters, estimator_t estimate, const void *state,
                        int rank, combination_t *found)
{
    shortlist_t list = {.capacity = (int)min64(rank + INT64_C(1), MOST_RANKS)};
    int positions[MAX_PARAMETERS] = {0};
    do {
        combination_t combination = {0};
        for (int i = 0; parameters[i].values[0] != 0; i++)
            combination.values[i] = parameters[i].values[positions[i]];
        if (estimate(state, &combination))
            shortlist(&list, &combination);
    } while (next_combination(parameters, positions));
    if (rank >= list.count)
        return list.count == 0 ? "no tiling fits the device" : "it has no more tilings";
    *found = list.entries[rank];
    return NULL;
}
