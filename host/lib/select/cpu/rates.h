/* The cycles that each kind of work takes. `./dev fit` writes this file. */
#ifndef CLPOOL_CPU_RATES_H
#define CLPOOL_CPU_RATES_H

#include "select/cpu_work.h"

static const cpu_work_t rates_at_8_lanes = {
    .loads = 0.22,
    .local_loads = 0.1,
    .local_stores = 0.73,
    .adds = 0.47,
    .shuffles = 0.3,
    .results = 0.6,
    .partial_results = 0.25,
    .split_loads = 0.19,
    .steps = 0.17,
    .loops = 2.1,
    .placings = 9.9,
    .jumps = 2.6,
    .unstreamed_bytes = 0.046,
    .second_level_bytes = 0.013,
    .far_bytes = 0.017,
    .crowded_loads = 2.4,
    .conflicting_loads = 0.37,
    .waits = 0.45,
    .widenings = 0.81,
    .roundings = 0.48,
    .idle_vectors = 0.23,
    .copied_bytes = 0.1,
};

static const cpu_work_t rates_at_16_lanes = {
    .loads = 0.15,
    .local_loads = 0.27,
    .local_stores = 0.47,
    .adds = 0.091,
    .shuffles = 0.8,
    .results = 0.82,
    .partial_results = 0.23,
    .split_loads = 0.13,
    .steps = 0.59,
    .loops = 2.3,
    .placings = 6.3,
    .jumps = 3.3,
    .unstreamed_bytes = 0.061,
    .second_level_bytes = 0.017,
    .far_bytes = 0.0086,
    .crowded_loads = 2.3,
    .conflicting_loads = 0.88,
    .waits = 0.33,
    .widenings = 0.77,
    .roundings = 0.4,
    .idle_vectors = 0.2,
    .copied_bytes = 0.1,
};

#endif
