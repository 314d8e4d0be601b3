#ifndef CLPOOL_RUN_PLAN_H
#define CLPOOL_RUN_PLAN_H

#include "run/context.h"

struct clpool_plan {
    clpool_context *context;
    clpool_profile profile; /* that its kernels were chosen for */
    int bits;               /* as in its parameters, like the next */
    bool larger_image2d;
    clpool_resolved resolved;
    problem_t problem;
    executable_t best;
    executable_t unaligned; /* built only if the best needs an alignment that was not promised */
    cl_mem scratch;
    _Atomic float slowdown; /* of runs on the calling thread, against least_image_seconds */
    atomic_uint runs_handed_over;

    pthread_mutex_t lock;             /* of the kernels' arguments and the next field */
    cl_event scratch_free;            /* the end of the last work that used `scratch` */
    const executable_t *scratch_user; /* whose run that is; NULL after a failure */
};

/* Plans a piece of a plan's problem in the same family, for aligned tensors. Its geometry is bound
 * at run time, so that pieces share their programs. */
clpool_status plan_create_piece(const clpool_plan *whole, const problem_t *piece,
                                clpool_plan **plan, clpool_error *error);

/* Builds the kernels that sum a plan's windows in parts. Only a context that compiles can. */
clpool_status plan_build_parts(const clpool_plan *plan, executable_t *parts, clpool_error *error);

/* Whether the plan counts on scratch memory from its caller, which a host run has none of. */
bool plan_lacks_scratch(const clpool_plan *plan);

/* clpool_enqueue() on so many of the problem's images, whatever params->batch says. */
clpool_status plan_enqueue(clpool_plan *plan, const clpool_enqueue_params *params, int64_t images,
                           clpool_error *error);

/* Turns a caller's batch argument into a count of the problem's images. */
clpool_status plan_batch(const clpool_plan *plan, int64_t given, int64_t *batch,
                         clpool_error *error);

#endif
