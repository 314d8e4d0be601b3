/* Running plans on host memory: checking a call, and choosing the way to run it. */
#include "base/error.h"
#include "run/buffers.h"
#include "transfer/call.h"
#include "transfer/lending.h"
#include "transfer/transfer.h"

static placement_t placement_of(const host_tensor_t *tensor)
{
    return (placement_t){.view = tensor->view,
                         .element_size = tensor->element_size,
                         .address = (int64_t)(uintptr_t)tensor->origin};
}

clpool_status host_call_of(const clpool_plan *plan, const clpool_run_params *params,
                           host_call_t *call, clpool_error *error)
{
    if (problem_has_image2d(&plan->problem))
        return INVALID(error, "the plan takes an image2d, which is not host memory; enqueue it");
    int64_t batch;
    TRY(plan_batch(plan, params->batch, &batch, error));
    const problem_t *problem = &plan->problem;
    *call = (host_call_t){{(char *)params->input, problem->source, problem_source_size(problem)},
                          {params->output, problem->target, problem_target_size(problem)},
                          params};
    call->source.view.size[DIM_N] = call->target.view.size[DIM_N] = batch;
    if (view_elements(&call->target.view) == 0)
        return CLPOOL_OK;
    if (!params->output || (!params->input && view_elements(&call->source.view) > 0))
        return INVALID(error, "the input and the output must not be NULL");
    const placement_t source = placement_of(&call->source);
    const placement_t target = placement_of(&call->target);
    return check_disjoint(&source, &target, "the input and the output", error);
}

static host_tensor_t images_of(const host_tensor_t *tensor, int64_t first, int64_t count)
{
    box_t box = box_of(tensor->view.size);
    box.first[DIM_N] = first;
    box.count[DIM_N] = count;
    return tensor_box(tensor, &box);
}

host_call_t host_call_images(const host_call_t *call, int64_t first, int64_t count)
{
    return (host_call_t){images_of(&call->source, first, count),
                         images_of(&call->target, first, count), call->params};
}

void host_call_report(const host_call_t *call, double targets)
{
    if (call->params->progress)
        call->params->progress(call->params->user,
                               targets / (double)view_elements(&call->target.view));
}

void host_call_name_stand_in(const host_call_t *call, const char *variant)
{
    if (call->params->stand_in)
        call->params->stand_in(call->params->user, variant);
}

clpool_status run_on_host(clpool_plan *plan, const host_call_t *call, clpool_error *error)
{
    if (call->params->piece_bytes > 0 || call->params->progress || plan_lacks_scratch(plan) ||
        !plan->context->device.profile.shares_host_memory ||
        !plan_takes_as_is(plan, &call->source) || !plan_takes_as_is(plan, &call->target))
        return run_in_pieces(plan, call, error);
    if (plan->best.backend == &compiled_backend && plan_works_in_place(plan, &call->source) &&
        plan_works_in_place(plan, &call->target))
        return run_in_place(plan, &call->source, &call->target, error);
    transfer_t transfer = {.queue = plan->context->queue};
    const clpool_status status = transfer_finish(
        &transfer, transfer_start(&transfer, plan, &call->source, &call->target, error), error);
    transfer_release(&transfer);
    return status;
}

clpool_status clpool_run_with(clpool_plan *plan, const clpool_run_params *params,
                              clpool_error *error)
{
    if (!plan || !params)
        return INVALID(error, "clpool_run: plan and params must not be NULL");
    host_call_t call;
    TRY(host_call_of(plan, params, &call, error));
    return view_elements(&call.target.view) == 0 ? CLPOOL_OK : run_on_host(plan, &call, error);
}

clpool_status clpool_run(clpool_plan *plan, const void *input, void *output, int64_t batch,
                         clpool_error *error)
{
    const clpool_run_params params = {.input = input, .output = output, .batch = batch};
    return clpool_run_with(plan, &params, error);
}

clpool_status clpool_pool(clpool_context *context, const clpool_desc *desc,
                          const clpool_plan_params *params, const void *input, void *output,
                          clpool_error *error)
{
    clpool_plan_params chosen = params ? *params : (clpool_plan_params){0};
    if (chosen.binding == CLPOOL_BINDING_UNSET)
        chosen.binding = CLPOOL_ONE_SHOT;
    chosen.aligned = true; /* host tensors never reach a kernel's unaligned form */
    clpool_plan *plan;
    TRY(clpool_plan_create(context, desc, &chosen, &plan, error));
    const clpool_status status = clpool_run(plan, input, output, 0, error);
    clpool_plan_destroy(&plan);
    return status;
}
