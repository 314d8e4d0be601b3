/* What the cpu variants share. */
#ifndef CLPOOL_CPU_H
#define CLPOOL_CPU_H

#include "base/numbers.h"
#include "base/text.h"
#include "cpu/family.h"
#include "resolve/merge.h"
#include "select/cpu/cost.h"
#include "select/search.h"

#define FEWEST_LANES 4

/* A float sum of this many terms, added one by one, is still within the accuracy bound. */
#define LONGEST_PLAIN_SUM 128

/* The working memory of one item. */
#define MOST_WORKING_BYTES (1 << 30)

/* One core sums a smaller window sooner than it is split between several. */
#define SPLIT_FROM_BYTES (2 << 20)

/* The lanes of the device's widest vector of sums. */
int native_lanes(const request_t *request);

/* The bytes of local memory that a kernel may declare. */
int64_t local_room(const request_t *request);

/* The bytes that kernels/cpu/working.h can have in local memory, beside a write buffer. */
int64_t working_room(const request_t *request);

/* The most lanes that `count` elements fill. Without specialisation, there are just two choices. */
int lanes_within(const request_t *request, int count);

/* The targets along an axis. */
int64_t targets_of(const problem_t *problem, axis_t a);

/* The most sources that one target sums along an axis. */
int sources_along(const problem_t *problem, axis_t a);

/* The most sources that so many adjacent targets have along an axis. */
int sources_under(const problem_t *problem, axis_t a, int64_t targets);

/* The most sources that one target sums. */
double most_sources(const problem_t *problem);

/* The target rows of one channel of one image. */
double target_rows(const problem_t *problem);

/* The sources along an axis. */
double source_count(const problem_t *problem, axis_t a);

/* About how many sources a target sums along an axis, on average. */
double mean_sources(const problem_t *problem, axis_t a);

/* With the windows of an axis taken so many together, about the share of such sets that are
 * incomplete or leave the input. */
double edge_share(axis_t a, int together);

int64_t source_image_bytes(const problem_t *problem);
int64_t target_image_bytes(const problem_t *problem);

/* Whether the dimensions from `first_dim` on are dense, in the order N, C, D, H, W. */
bool is_dense_from(const view_t *view, int first_dim);

/* Whether the whole batch of sources is one array, with no gaps and nothing cropped. */
bool source_is_dense(const problem_t *problem);

/* Whether a negative pad hides any input. */
bool is_cropped(const problem_t *problem);

/* Whether channels are adjacent in both tensors. */
bool channels_adjoin(const geometry_t *g);

/* If each row of both tensors is contiguous, this makes `source.w` the length of a pixel and
 * `channels` the count of planes: 1 and C with channels first, C and 1 with channels last. */
bool flatten_rows(geometry_t *g);

/* The refusal of a kernel that visits each replicated or reflected tap, or NULL. */
const char *refuse_long_padding(const problem_t *problem);

/* For a kernel that holds a small forward window in registers: its refusal, or NULL. Without
 * specialisation it takes only the commonest windows, which this defines for bind_window(). */
const char *bind_small_window(const request_t *request, recipe_t *recipe);

/* Sets one launch, whose one-item groups share out the images' work units. */
void plan_launch(const request_t *request, recipe_t *recipe, int64_t units_per_image);

/* Gives each item of a planned launch so many vectors of working memory. */
void plan_working_memory(const request_t *request, recipe_t *recipe, int64_t vectors);

/* Sets the passes of a kernel built on kernels/cpu/parts.h, and splits its windows if it must. */
void plan_parts(const request_t *request, recipe_t *recipe, int64_t units_per_image);

/* Completes a recipe from each parameter's value: its lanes, slots, defines, launch and work. It
 * returns false if the values do not go together. */
typedef bool (*tiler_t)(const request_t *request, const int *values, recipe_t *recipe);

/* Does the rest of a selector that has a choice of tilings: alternative k is the k-th cheapest.
 * Each starts from the recipe as it stands. `parameters` ends with one that has no values. */
const char *propose_tiling(const request_t *request, const parameter_t *parameters, tiler_t tile,
                           recipe_t *recipe);

#endif
