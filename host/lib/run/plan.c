#include "run/plan.h"

#include "base/error.h"
#include "select/select.h"

#include <stdlib.h>

static clpool_status build_executables(clpool_plan *plan, const clpool_plan_params *params,
                                       clpool_error *error)
{
    clpool_context *context = plan->context;
    const backend_t *backend;
    TRY(backend_for(context->backend, params, &backend, error));
    request_t request = request_of(&plan->problem, &plan->profile, params);
    if ((unsigned)params->tuning > CLPOOL_UNTUNED)
        return INVALID(error, "tuning %d is no value of its enum", (int)params->tuning);
    if (backend->capabilities.tunes && !problem_has_image2d(&plan->problem))
        TRY(build_tuned(&plan->best, &context->tuner, &request, params, error));
    else
        TRY(executable_build(&plan->best, backend, &context->programs, &request, params->kernels,
                             error));
    if (params->aligned || !plan->best.needs_alignment)
        return CLPOOL_OK;

    /* A variant that was forced by name may have no unaligned form. Another of its family is used
     * then. */
    request.aligned = false;
    const bool applies =
        backend->choose(backend, &request, params->kernels, &(clpool_choice){0}, NULL) == CLPOOL_OK;
    clpool_choice *choice = &plan->best.choice;
    TRY(executable_build(&plan->unaligned, backend, &context->programs, &request,
                         applies ? params->kernels : choice->family, error));
    if (choice->scratch_bytes < plan->unaligned.choice.scratch_bytes)
        choice->scratch_bytes = plan->unaligned.choice.scratch_bytes;
    return CLPOOL_OK;
}

static clpool_status prepare(clpool_plan *plan, const clpool_plan_params *params,
                             clpool_error *error)
{
    TRY(build_executables(plan, params, error));
    const size_t scratch_bytes = plan->best.choice.scratch_bytes;
    if (scratch_bytes > 0 && !params->caller_scratch)
        TRY_CREATE(error, plan->scratch, clCreateBuffer, plan->context->cl, CL_MEM_READ_WRITE,
                   scratch_bytes, NULL);
    return CLPOOL_OK;
}

static clpool_status create(clpool_context *context, const clpool_resolved *layer,
                            const problem_t *problem, const clpool_plan_params *params,
                            clpool_plan **plan, clpool_error *error)
{
    *plan = calloc(1, sizeof **plan);
    if (!*plan)
        return OUT_OF_MEMORY(error);
    (*plan)->context = context_retain(context);
    (*plan)->profile = params->profile ? *params->profile : context->device.profile;
    (*plan)->bits = params->bits;
    (*plan)->larger_image2d = params->larger_image2d;
    (*plan)->resolved = *layer;
    (*plan)->problem = *problem;
    atomic_init(&(*plan)->slowdown, 1);
    pthread_mutex_init(&(*plan)->lock, NULL);
    const clpool_status status = prepare(*plan, params, error);
    if (status != CLPOOL_OK)
        clpool_plan_destroy(plan);
    return status;
}

clpool_status clpool_plan_create(clpool_context *context, const clpool_desc *desc,
                                 const clpool_plan_params *params, clpool_plan **plan,
                                 clpool_error *error)
{
    if (plan)
        *plan = NULL;
    if (!context || !plan)
        return INVALID(error, "clpool_plan_create: context and plan must not be NULL");
    const clpool_plan_params given = params ? *params : (clpool_plan_params){0};
    clpool_resolved layer;
    problem_t problem;
    TRY(resolve_request(desc, &given, &layer, &problem, error));
    return create(context, &layer, &problem, &given, plan, error);
}

clpool_status plan_create_piece(const clpool_plan *whole, const problem_t *piece,
                                clpool_plan **plan, clpool_error *error)
{
    const clpool_plan_params params = {.direction =
                                           piece->backward ? CLPOOL_BACKWARD : CLPOOL_FORWARD,
                                       .binding = CLPOOL_RUNTIME,
                                       .kernels = clpool_plan_choice(whole)->family,
                                       .profile = &whole->profile,
                                       .aligned = true,
                                       .bits = whole->bits};
    return create(whole->context, &whole->resolved, piece, &params, plan, error);
}

clpool_status plan_build_parts(const clpool_plan *plan, executable_t *parts, clpool_error *error)
{
    const request_t request = {
        .problem = &plan->problem, .device = &plan->profile, .in_parts = true};
    return executable_build(parts, plan->context->backend, &plan->context->programs, &request, NULL,
                            error);
}

bool plan_lacks_scratch(const clpool_plan *plan)
{
    return plan->best.choice.scratch_bytes > 0 && !plan->scratch;
}

void clpool_plan_destroy(clpool_plan **plan)
{
    if (!plan || !*plan)
        return;
    /* OpenCL keeps kernels and buffers alive until the work that uses them is done. */
    clpool_plan *old = *plan;
    *plan = NULL;
    executable_release(&old->best);
    executable_release(&old->unaligned);
    if (old->scratch_free)
        clReleaseEvent(old->scratch_free);
    if (old->scratch)
        clReleaseMemObject(old->scratch);
    pthread_mutex_destroy(&old->lock);
    clpool_context_destroy(&old->context);
    free(old);
}

const clpool_resolved *clpool_plan_resolved(const clpool_plan *plan)
{
    return &plan->resolved;
}

const clpool_choice *clpool_plan_choice(const clpool_plan *plan)
{
    return &plan->best.choice;
}
