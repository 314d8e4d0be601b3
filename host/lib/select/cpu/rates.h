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
    .loads = 0.11,
    .local_loads = 0.16,
    .local_stores = 0.53,
    .adds = 0.14,
    .shuffles = 0.46,
    .results = 1.1,
    .partial_results = 0.25,
    .split_loads = 0.16,
    .steps = 0.28,
    .loops = 3.4,
    .placings = 5.6,
    .jumps = 3.7,
    .unstreamed_bytes = 0.082,
    .second_level_bytes = 0.074,
    .far_bytes = 0.015,
    .crowded_loads = 2.5,
    .conflicting_loads = 0.65,
    .waits = 0.35,
    .widenings = 0.7,
    .roundings = 0.53,
    .idle_vectors = 0.1,
    .copied_bytes = 0.1,
};

#endif
