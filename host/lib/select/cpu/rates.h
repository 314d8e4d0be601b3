/* The cycles that each kind of work takes. `./dev fit` writes this file. */
#ifndef CLPOOL_CPU_RATES_H
#define CLPOOL_CPU_RATES_H

#include "select/cpu_work.h"

static const cpu_work_t rates_at_8_lanes = {
    .loads = 0.22,
    .local_loads = 0.25,
    .local_stores = 0.29,
    .adds = 0.33,
    .shuffles = 0.79,
    .results = 1.2,
    .partial_results = 0.71,
    .split_loads = 0.21,
    .steps = 0.55,
    .loops = 2,
    .placings = 11,
    .jumps = 8,
    .unstreamed_bytes = 0.025,
    .phased_bytes = 0.06,
    .second_level_bytes = 0.024,
    .far_bytes = 0.027,
    .crowded_loads = 1.7,
    .conflicting_loads = 3.7,
    .waits = 0.44,
    .widenings = 0.37,
    .roundings = 0.64,
    .idle_vectors = 0.47,
    .copied_bytes = 0.1,
};

static const cpu_work_t rates_at_16_lanes = {
    .loads = 0.19,
    .local_loads = 0.4,
    .local_stores = 0.37,
    .adds = 0.1,
    .shuffles = 0.42,
    .results = 0.89,
    .partial_results = 0.45,
    .split_loads = 0.38,
    .steps = 0.49,
    .loops = 1.9,
    .placings = 6.3,
    .jumps = 8.4,
    .unstreamed_bytes = 0.043,
    .phased_bytes = 0.061,
    .second_level_bytes = 0.018,
    .far_bytes = 0.032,
    .crowded_loads = 1.4,
    .conflicting_loads = 2.9,
    .waits = 0.21,
    .widenings = 0.41,
    .roundings = 0.49,
    .idle_vectors = 0.42,
    .copied_bytes = 0.1,
};

#endif
