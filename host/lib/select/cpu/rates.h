/* The cycles that each kind of work takes. `./dev fit` writes this file. */
#ifndef CLPOOL_CPU_RATES_H
#define CLPOOL_CPU_RATES_H

#include "select/cpu_work.h"

static const cpu_work_t rates_at_8_lanes = {
    .loads = 0.21,
    .local_loads = 0.19,
    .local_stores = 0.29,
    .adds = 0.33,
    .shuffles = 0.69,
    .results = 1.1,
    .partial_results = 0.79,
    .split_loads = 0.17,
    .steps = 0.56,
    .loops = 1.9,
    .placings = 11,
    .jumps = 8.6,
    .unstreamed_bytes = 0.026,
    .phased_bytes = 0.057,
    .second_level_bytes = 0.019,
    .far_bytes = 0.027,
    .crowded_loads = 2.1,
    .conflicting_loads = 3.6,
    .waits = 0.45,
    .widenings = 0.34,
    .roundings = 0.67,
    .idle_vectors = 0.51,
    .copied_bytes = 0.1,
};

static const cpu_work_t rates_at_16_lanes = {
    .loads = 0.22,
    .local_loads = 0.51,
    .local_stores = 0.57,
    .adds = 0.12,
    .shuffles = 0.42,
    .results = 1.3,
    .partial_results = 0.49,
    .split_loads = 0.4,
    .steps = 0.62,
    .loops = 1.8,
    .placings = 6.8,
    .jumps = 11,
    .unstreamed_bytes = 0.034,
    .phased_bytes = 0.063,
    .second_level_bytes = 0.024,
    .far_bytes = 0.031,
    .crowded_loads = 1.7,
    .conflicting_loads = 5.5,
    .waits = 0.23,
    .widenings = 0.57,
    .roundings = 0.53,
    .idle_vectors = 0.38,
    .copied_bytes = 0.1,
};

#endif
