/* The cycles that each kind of work takes. `./dev fit` writes this file. */
#ifndef CLPOOL_CPU_RATES_H
#define CLPOOL_CPU_RATES_H

#include "select/cpu_work.h"

static const cpu_work_t rates_at_8_lanes = {
    .loads = 0.19,
    .local_loads = 0.097,
    .local_stores = 0.68,
    .adds = 0.48,
    .shuffles = 0.29,
    .results = 0.69,
    .partial_results = 0.25,
    .split_loads = 0.2,
    .steps = 0.16,
    .loops = 2,
    .placings = 9.4,
    .jumps = 3.9,
    .unstreamed_bytes = 0.044,
    .second_level_bytes = 0.016,
    .far_bytes = 0.017,
    .crowded_loads = 2.2,
    .conflicting_loads = 0.32,
    .waits = 0.49,
    .widenings = 0.74,
    .roundings = 0.56,
    .idle_vectors = 0.18,
    .copied_bytes = 0.1,
};

static const cpu_work_t rates_at_16_lanes = {
    .loads = 0.12,
    .local_loads = 0.29,
    .local_stores = 0.59,
    .adds = 0.1,
    .shuffles = 0.7,
    .results = 0.93,
    .partial_results = 0.25,
    .split_loads = 0.2,
    .steps = 0.43,
    .loops = 2.3,
    .placings = 6.8,
    .jumps = 3.3,
    .unstreamed_bytes = 0.056,
    .second_level_bytes = 0.055,
    .far_bytes = 0.017,
    .crowded_loads = 2.4,
    .conflicting_loads = 0.44,
    .waits = 0.34,
    .widenings = 0.7,
    .roundings = 0.44,
    .idle_vectors = 0.17,
    .copied_bytes = 0.1,
};

#endif
