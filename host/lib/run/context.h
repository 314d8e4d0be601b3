#ifndef CLPOOL_RUN_CONTEXT_H
#define CLPOOL_RUN_CONTEXT_H

#include "backend/backend.h"
#include "fpga/runtime/image.h"
#include "run/shortcuts.h"
#include "tune/tune.h"

#include <stdatomic.h>

struct clpool_context {
    atomic_int references; /* the caller's, and one for each plan */
    clpool_device device;
    cl_context cl;
    cl_command_queue queue;
    atomic_bool queue_is_in_use; /* by the caller, so a run must not overtake what is on it */
    shortcuts_t shortcuts;
    programs_t programs;
    tuner_t tuner;
    image_t image;
    const backend_t *backend; /* the image's, or else the compiled variants' */
    atomic_int host_access;   /* what transfer/lending.c has found out about the driver */
};

/* Adds a reference, for clpool_context_destroy() to drop. */
clpool_context *context_retain(clpool_context *context);

/* The back end that serves a request: `usual`, which is the context's, unless `params` forces a
 * family or a variant of another. */
clpool_status backend_for(const backend_t *usual, const clpool_plan_params *params,
                          const backend_t **backend, clpool_error *error);

#endif
