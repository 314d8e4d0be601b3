/* The cycles that each kind of work takes. `./dev fit` writes this file. */
#ifndef CLPOOL_CPU_RATES_H
#define CLPOOL_CPU_RATES_H

#include "select/cpu_work.h"

static const cpu_work_t rates_at_8_lanes = {
    .loads = 0.23,
    .local_loads = 0.1,
    .local_stores = 0.68,
    .adds = 0.48,
    .shuffles = 0.3,
    .results = 0.58,
    .partial_results = 0.25,
    .split_loads = 0.19,
    .steps = 0.18,
    .loops = 2.1,
    .placings = 9.6,
    .jumps = 2.5,
    .unstreamed_bytes = 0.048,
    .second_level_bytes = 0.015,
    .far_bytes = 0.017,
    .crowded_loads = 3.1,
    .conflicting_loads = 0.55,
    .waits = 0.43,
    .widenings = 0.81,
    .roundings = 0.47,
    .idle_vectors = 0.25,
    .copied_bytes = 0.1,
};

static const cpu_work_t rates_at_16_lanes = {
    .loads = 0.15,
    .local_loads = 0.27,
    .local_stores = 0.44,
    .adds = 0.089,
    .shuffles = 0.8,
    .results = 0.8,
    .partial_results = 0.23,
    .split_loads = 0.13,
    .steps = 0.6,
    .loops = 2.3,
    .placings = 6.1,
    .jumps = 3.2,
    .unstreamed_bytes = 0.061,
    .second_level_bytes = 0.019,
    .far_bytes = 0.0083,
    .crowded_loads = 2.5,
    .conflicting_loads = 0.82,
    .waits = 0.32,
    .widenings = 0.77,
    .roundings = 0.41,
    .idle_vectors = 0.2,
    .copied_bytes = 0.1,
};

#endif
