/* The cycles that each kind of work takes. `./dev fit` writes this file. */
#ifndef CLPOOL_CPU_RATES_H
#define CLPOOL_CPU_RATES_H

#include "select/cpu_work.h"

static const cpu_work_t rates_at_8_lanes = {
    .loads = 0.17,
    .local_loads = 0.36,
    .local_stores = 0.21,
    .adds = 0.2,
    .shuffles = 0.47,
    .results = 0.76,
    .partial_results = 0.38,
    .split_loads = 0.17,
    .steps = 0.4,
    .loops = 1.8,
    .placings = 7.1,
    .jumps = 8.6,
    .unstreamed_bytes = 0.02,
    .phased_bytes = 0.066,
    .second_level_bytes = 0.015,
    .far_bytes = 0.04,
    .crowded_loads = 0.69,
    .conflicting_loads = 1.6,
    .waits = 0.45,
    .widenings = 0.41,
    .roundings = 0.6,
    .idle_vectors = 0.65,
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
