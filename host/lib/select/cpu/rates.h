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
    .phased_bytes = 0.03,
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
    .local_loads = 0.66,
    .local_stores = 0.24,
    .adds = 0.06,
    .shuffles = 0.73,
    .results = 2.1,
    .partial_results = 0.82,
    .split_loads = 0.35,
    .steps = 0.56,
    .loops = 2.5,
    .placings = 10,
    .jumps = 12,
    .unstreamed_bytes = 0.025,
    .phased_bytes = 0.062,
    .second_level_bytes = 0.03,
    .far_bytes = 0.13,
    .crowded_loads = 3.4,
    .conflicting_loads = 4.8,
    .waits = 0.22,
    .widenings = 0.41,
    .roundings = 0.49,
    .idle_vectors = 0.042,
    .copied_bytes = 0.1,
};

#endif
