/* Ranking a variant's tilings, by trying every combination of a few parameters. */
#ifndef CLPOOL_SEARCH_H
#define CLPOOL_SEARCH_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_VALUES 12
#define MAX_PARAMETERS 10

/* The values to try for one parameter, up to the first 0. */
typedef struct {
    int values[MAX_VALUES + 1];
} parameter_t;

typedef struct {
    int values[MAX_PARAMETERS];
    double cost;
    int64_t kind; /* of the combinations of one kind, only the cheapest is ranked */
} combination_t;

/* Sets a combination's cost and kind, or returns false if its values do not go together. */
typedef bool (*estimator_t)(const void *state, combination_t *combination);

/* Does nothing if the value is there already. */
void add_value(parameter_t *parameter, int64_t value);

/* Finds the combination that `rank` others are cheaper than, or returns why there is none. The
 * earlier wins a tie. `parameters` ends with one that has no values. */
const char *find_ranked(const parameter_t *parameters, estimator_t estimate, const void *state,
                        int rank, combination_t *found);

#endif
