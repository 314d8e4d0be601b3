/* The tilings of the gpu variants, and the search among them. */
#ifndef CLPOOL_GPU_SEARCH_H
#define CLPOOL_GPU_SEARCH_H

#include "select/gpu/cost.h"
#include "select/search.h"

/* A tiling, with the values of the defines of kernels/gpu. Those left 0 are not defined. */
typedef struct {
    int lanes, read_width, write_width;
    int tile[LEVELS];
    int unrolled_loops, first_level, last_level, segment, loads, cascade_levels, local_bytes;
    int slots[TILING_SLOTS];
    pass_t pass;
    int64_t scratch_bytes;
    group_work_t work;
    double penalty; /* a factor on the estimate */
    int64_t kind;   /* see add_to_kind() */
} tiling_t;

/* Completes a tiling from each parameter's value, or returns false if they do not go together. */
typedef bool (*tiling_builder_t)(const gpu_layer_t *layer, const int *values, tiling_t *tiling);

/* The group sizes to try: with run-time binding just one, as each is a program. */
parameter_t group_sizes(const gpu_layer_t *layer, int smallest);

/* Tuning should time tilings that differ, so of those that give this function the same numbers,
 * only the cheapest is offered. A tiling may give it five. */
void add_to_kind(tiling_t *tiling, int number);

/* Whether an item has the registers for so many sums, and for the loads that feed them. */
bool sums_fit(const gpu_layer_t *layer, int64_t sums);

/* What a group may keep in local memory. */
int local_budget(const gpu_layer_t *layer);

/* Gives a tiling so much local memory, or returns false if that is over the budget. */
bool reserve_local(const gpu_layer_t *layer, int64_t bytes, tiling_t *tiling);

/* Finds the tiling that the request asks for, or returns why there is none. `parameters` ends with
 * one that has no values. */
const char *find_cheapest(const gpu_layer_t *layer, const parameter_t *parameters,
                          tiling_builder_t build, tiling_t *tiling, double *cost);

/* Fills in all of a recipe but its cost. */
void write_recipe(const gpu_layer_t *layer, const tiling_t *tiling, recipe_t *recipe);

/* Does the rest of a variant's propose(), by those two. */
const char *propose_cheapest(const gpu_layer_t *layer, const parameter_t *parameters,
                             tiling_builder_t build, recipe_t *recipe);

#endif
