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
    .loads = 0.12,
    .local_loads = 0.51,
    .local_stores = 0.2,
    .adds = 0.086,
    .shuffles = 0.4,
    .results = 0.56,
    .partial_results = 0.39,
    .split_loads = 0.36,
    .steps = 0.41,
    .loops = 2,
    .placings = 6.2,
    .jumps = 7.5,
    .unstreamed_bytes = 0.031,
    .phased_bytes = 0.057,
    .second_level_bytes = 0.021,
    .far_bytes = 0.021,
    .crowded_loads = 0.69,
    .conflicting_loads = 1.8,
    .waits = 0.33,
    .widenings = 0.34,
    .roundings = 0.4,
    .idle_vectors = 0.67,
    .copied_bytes = 0.1,
};

#endif
