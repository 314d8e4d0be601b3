/* The cycles that each kind of work takes. `./dev fit` writes this file. */
#ifndef CLPOOL_CPU_RATES_H
#define CLPOOL_CPU_RATES_H

#include "select/cpu_work.h"

static const cpu_work_t rates_at_8_lanes = {
    .loads = 0.23,
    .local_loads = 0.091,
    .local_stores = 0.61,
    .adds = 0.55,
    .shuffles = 0.24,
    .results = 0.62,
    .partial_results = 0.27,
    .split_loads = 0.13,
    .steps = 0.13,
    .loops = 2.9,
    .placings = 7.2,
    .jumps = 4.3,
    .unstreamed_bytes = 0.056,
    .second_level_bytes = 0.018,
    .far_bytes = 0.017,
    .crowded_loads = 2.3,
    .conflicting_loads = 0.32,
    .waits = 0.5,
    .widenings = 0.7,
    .roundings = 0.52,
    .idle_vectors = 0.13,
    .copied_bytes = 0.1,
};

static const cpu_work_t rates_at_16_lanes = {
    .loads = 0.13,
    .local_loads = 0.2,
    .local_stores = 0.54,
    .adds = 0.13,
    .shuffles = 0.59,
    .results = 0.92,
    .partial_results = 0.27,
    .split_loads = 0.16,
    .steps = 0.35,
    .loops = 3.2,
    .placings = 5.2,
    .jumps = 3.6,
    .unstreamed_bytes = 0.077,
    .second_level_bytes = 0.06,
    .far_bytes = 0.016,
    .crowded_loads = 2.5,
    .conflicting_loads = 0.45,
    .waits = 0.32,
    .widenings = 0.8,
    .roundings = 0.46,
    .idle_vectors = 0.13,
    .copied_bytes = 0.1,
};

#endif
