/* A benchmark: one thing that is timed on a fixture, from the call to its completion. */
#ifndef BENCH_BENCHMARK_H
#define BENCH_BENCHMARK_H

#include "cli/bench/fixture.h"

typedef enum {
    BENCH_CLPOOL,
    BENCH_ENQUEUE, /* the same plan, through clpool_enqueue() and clFinish() */
    BENCH_HOST,    /* the same plan, through host pointers */
    BENCH_GENERIC, /* clpool's last resort */
    BENCH_PLAIN,   /* the usual kernel, for ordinary float32 forward layers only */
    BENCH_FLOOR,   /* a launch that reads the source's bytes and writes the target's */
    BENCH_EMPTY,   /* a launch that does nothing */
    BENCH_KINDS,
} benchmark_kind;

extern const char *const benchmark_names[BENCH_KINDS];

typedef struct {
    benchmark_kind kind;
    fixture *fixture;
    const char *method; /* the variant or kernel; a static string */
    int64_t batch;      /* the images to pool, at first all; floors and empty launches ignore it */
    clpool_plan *plan;  /* either this, */
    cl_kernel kernel;   /* or these */
    size_t items, group_size;
    clpool_error error; /* of the last call below that returned false or a negative time */
} benchmark;

/* It fails if this kind does not take the fixture's layer. Release the benchmark even then. */
bool benchmark_create(benchmark *b, fixture *f, benchmark_kind kind);
void benchmark_release(benchmark *b);

/* The median call over about `seconds`, as time_calls() gives it. With 0, it makes one call. */
double benchmark_time(benchmark *b, double seconds);

/* The host's median time to enqueue one image, while the device is held back. */
double benchmark_time_enqueue(benchmark *b);

/* Runs a benchmark that pools, and compares it with the reference: on every plane of a small layer,
 * and otherwise on a few, from the first to the last. A very costly plane is sampled. */
bool benchmark_check(benchmark *b);

/* The work of summing each window by itself, as a number of taps. */
double reference_cost(const clpool_resolved *layer);

/* Sets up the launch of a benchmark whose kernel is in baselines.cl. */
bool baseline_create(benchmark *b);

#endif
