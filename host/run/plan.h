#ifndef CLPOOL_RUN_PLAN_H
#define CLPOOL_RUN_PLAN_H

#include "run/route.h"

struct clpool_plan {
    clpool_context *context;
    clpool_resolved resolved;
    problem_t problem;
    route_t best;
    route_t unaligned; /* built only if the best needs an alignment that was not promised */
    bool has_unaligned;
    cl_mem scratch;

    pthread_mutex_t lock;  /* of the kernels' arguments and the next field */
    cl_event scratch_free; /* the end of the last work that used `scratch` */
};

/* Turns a caller's batch argument into a count. */
clpool_status plan_batch(const clpool_plan *plan, int64_t given, int64_t *batch,
                         clpool_error *error);

#endif
