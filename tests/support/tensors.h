/* Dense host tensors, and the families that tests run them under. */
#ifndef TEST_TENSORS_H
#define TEST_TENSORS_H

#include "reference/random.h"

#define FAMILY_COUNT 3
extern const char *const test_families[FAMILY_COUNT];

/* Whether a family meets the case with this index. All do in the full run. In the quick run they
 * take turns, from one that the seed picks, which saves compiling. */
bool is_familys_turn(int family, size_t index);

/* Run-time binding and aligned tensors, so that suites share their programs. */
clpool_plan_params shared_programs(const char *kernels, clpool_direction direction);

/* The layer must be valid. */
clpool_resolved resolved(const clpool_desc *desc);

/* These three are for the caller to free(). */
void *constant_tensor(clpool_type type, int64_t elements, double value);
void *random_tensor(clpool_type type, int64_t elements, rng *r);
void *pooled(const clpool_desc *desc, clpool_plan_params params, const void *source);

/* Pools `source`, and compares the result with the reference. */
void assert_pools_rightly(const clpool_desc *desc, clpool_plan_params params, const void *source);

#endif
