/* The cycles that each kind of work takes. `./dev fit` writes this file. */
#ifndef CLPOOL_CPU_RATES_H
#define CLPOOL_CPU_RATES_H

#include "select/cpu_work.h"

static const cpu_work_t rates_at_8_lanes = {
    .loads = 0.5,
    .local_loads = 0.4,
    .local_stores = 0.8,
    .adds = 0.4,
    .shuffles = 0.6,
    .results = 1.5,
    .partial_results = 2,
    .split_loads = 0.5,
    .steps = 0.3,
    .loops = 3,
    .placings = 6,
    .jumps = 20,
    .unstreamed_bytes = 0.04,
    .second_level_bytes = 0.02,
    .far_bytes = 0.06,
    .crowded_loads = 1,
    .conflicting_loads = 1,
    .waits = 0.3,
    .widenings = 0.4,
    .roundings = 2,
    .idle_vectors = 0.5,
    .copied_bytes = 0.1,
};

static const cpu_work_t rates_at_16_lanes = {
    .loads = 0.071,
    .local_loads = 0.09,
    .local_stores = 0.15,
    .adds = 0.094,
    .shuffles = 0.31,
    .results = 1.3,
    .partial_results = 0.19,
    .split_loads = 0.13,
    .steps = 0.51,
    .loops = 2.7,
    .placings = 3.5,
    .jumps = 12,
    .unstreamed_bytes = 0.08,
    .second_level_bytes = 0.064,
    .far_bytes = 0.011,
    .crowded_loads = 2.7,
    .conflicting_loads = 0.59,
    .waits = 0.3,
    .widenings = 0.85,
    .roundings = 0.47,
    .idle_vectors = 0.086,
    .copied_bytes = 0.1,
};

#endif
