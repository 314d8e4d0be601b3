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
    .loads = 0.14,
    .local_loads = 0.57,
    .local_stores = 0.19,
    .adds = 0.095,
    .shuffles = 0.36,
    .results = 0.58,
    .partial_results = 0.35,
    .split_loads = 0.37,
    .steps = 0.3,
    .loops = 2.8,
    .placings = 5.8,
    .jumps = 8.3,
    .unstreamed_bytes = 0.027,
    .phased_bytes = 0.058,
    .second_level_bytes = 0.02,
    .far_bytes = 0.02,
    .crowded_loads = 2.2,
    .conflicting_loads = 1.8,
    .waits = 0.3,
    .widenings = 0.38,
    .roundings = 0.4,
    .idle_vectors = 0.68,
    .copied_bytes = 0.1,
};

#endif
