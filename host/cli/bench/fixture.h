/* A fixture: one dense layer's tensors on a device, for benchmarks to run on. */
#ifndef BENCH_FIXTURE_H
#define BENCH_FIXTURE_H

#include <clpool.h>

typedef struct {
    void *host; /* the caller's */
    size_t bytes;
    cl_mem buffer;
} fixture_tensor;

/* Start from {.context = ...}, which is borrowed. */
typedef struct {
    clpool_context *context;
    cl_program baselines; /* built when first needed */
    clpool_plan_params params;
    clpool_resolved layer;
    fixture_tensor source, target;
    bool hurry; /* choose the floor from short trials */
} fixture;

/* Replaces the layer, and works out the sizes of its tensors. */
bool fixture_set_layer(fixture *f, const clpool_desc *desc, const clpool_plan_params *params,
                       clpool_error *error);

/* Makes the buffers: copies of the caller's memory, or with `lend` that memory itself. */
bool fixture_load(fixture *f, void *source, void *target, bool lend, clpool_error *error);

/* Brings the target's buffer to the caller's memory. */
bool fixture_fetch(const fixture *f, clpool_error *error);

void fixture_release(fixture *f);

/* Whether an OpenCL call succeeded. If not, `error` names it. */
bool cl_succeeded(cl_int code, const char *call, clpool_error *error);

#endif
