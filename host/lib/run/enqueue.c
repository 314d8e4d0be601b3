#include "base/error.h"
#include "base/numbers.h"
#include "run/buffers.h"
#include "run/image2d.h"
#include "run/launch.h"

#include <inttypes.h>

clpool_status plan_batch(const clpool_plan *plan, int64_t given, int64_t *batch,
                         clpool_error *error)
{
    const int64_t blocks = plan->resolved.channel_blocks;
    const int64_t largest = plan->problem.target.size[DIM_N] / blocks;
    if (given != CLPOOL_EMPTY_BATCH && (given < 0 || given > largest))
        return INVALID(error, "batch is %" PRId64 ", but the plan was made for at most %" PRId64,
                       given, largest);
    *batch = given == 0 ? plan->problem.target.size[DIM_N] : max64(given, 0) * blocks;
    return CLPOOL_OK;
}

typedef struct {
    placement_t source, target;
} tensors_t;

static clpool_status place_end(const clpool_plan *plan, bool written, cl_mem memory, size_t offset,
                               placement_t *placement, clpool_error *error)
{
    const problem_t *problem = &plan->problem;
    const char *name = written ? "output" : "input";
    const image2d_tensor_t tensor = {written ? problem->target_packing : problem->source_packing,
                                     written ? problem->target_type : problem->type, problem->rank,
                                     offset, plan->larger_image2d};
    if (tensor.packing == CLPOOL_BUFFER)
        return place_tensor(name, plan->context->cl, memory, offset, written, placement, error);
    return place_image2d(name, plan->context->cl, memory, &tensor, written, placement, error);
}

static clpool_status place_tensors(const clpool_plan *plan, const clpool_enqueue_params *params,
                                   tensors_t *tensors, clpool_error *error)
{
    const executable_t *executable = &plan->best;
    if ((executable->source_is_stream && params->input) ||
        (executable->target_is_stream && params->output))
        return FAIL(error, CLPOOL_INVALID_BUFFER, "the plan's %s is a stream, and takes no buffer",
                    executable->source_is_stream && params->input ? "input" : "output");
    if (!executable->target_is_stream)
        TRY(place_end(plan, true, params->output, params->output_offset, &tensors->target, error));
    /* The gradient of an empty output has no elements. */
    if (executable->source_is_stream || view_elements(&tensors->source.view) == 0)
        return CLPOOL_OK;
    TRY(place_end(plan, false, params->input, params->input_offset, &tensors->source, error));
    if (executable->target_is_stream)
        return CLPOOL_OK;
    return check_disjoint(&tensors->source, &tensors->target, "the input and the output", error);
}

static clpool_status check_scratch(const clpool_plan *plan, cl_mem scratch,
                                   const tensors_t *tensors, clpool_error *error)
{
    const int64_t bytes = (int64_t)plan->best.choice.scratch_bytes;
    if (!scratch)
        return FAIL(error, CLPOOL_INVALID_BUFFER,
                    "the plan was promised scratch memory: pass a buffer of %" PRId64 " bytes",
                    bytes);
    const int64_t element_size = tensors->target.element_size;
    placement_t placement = {
        .view = {.size = {1, 1, 1, 1, ceil_div(bytes, element_size)}, .pitch[DIM_W] = 1},
        .element_size = element_size};
    TRY(place_tensor("scratch", plan->context->cl, scratch, 0, false, &placement, error));
    TRY(place_tensor("scratch", plan->context->cl, scratch, 0, true, &placement, error));
    if (placement.unaligned)
        return FAIL(error, CLPOOL_INVALID_BUFFER,
                    "the scratch buffer's host pointer must be on a %d-byte boundary",
                    TENSOR_ALIGNMENT);
    TRY(check_disjoint(&tensors->source, &placement, "the input and the scratch", error));
    return check_disjoint(&tensors->target, &placement, "the output and the scratch", error);
}

static clpool_status choose_executable(const clpool_plan *plan, const tensors_t *tensors,
                                       const executable_t **executable, clpool_error *error)
{
    const bool aligned = !tensors->source.unaligned && !tensors->target.unaligned;
    *executable = !aligned && plan->unaligned.backend ? &plan->unaligned : &plan->best;
    if (!aligned && (*executable)->needs_alignment)
        return FAIL(error, CLPOOL_INVALID_BUFFER,
                    "the plan was promised tensors on %d-byte boundaries; change the offsets, or "
                    "plan without `aligned`",
                    TENSOR_ALIGNMENT);
    return CLPOOL_OK;
}

typedef clpool_status launcher_t(clpool_plan *plan, const executable_t *executable, launch_t launch,
                                 clpool_error *error);

static clpool_status check_and_launch(clpool_plan *plan, const clpool_enqueue_params *params,
                                      int64_t images, launcher_t *launcher, clpool_error *error)
{
    if (params->wait_count > 0 && !params->wait_list)
        return INVALID(error, "wait_count is %u, but wait_list is NULL", params->wait_count);
    launch_t launch = {
        .queue = params->queue ? params->queue : clpool_context_queue(plan->context),
        .source = params->input,
        .target = params->output,
        .scratch = params->scratch,
        .batch = images,
        .wait_count = params->wait_count,
        .wait_list = params->wait_count ? params->wait_list : NULL,
        .event = params->event,
    };
    const problem_t *problem = &plan->problem;
    tensors_t tensors = {{.view = problem->source, .element_size = problem_source_size(problem)},
                         {.view = problem->target, .element_size = problem_target_size(problem)}};
    tensors.source.view.size[DIM_N] = tensors.target.view.size[DIM_N] = launch.batch;
    if (view_elements(&tensors.target.view) == 0)
        return launch.event ? CALL_CL(error, clEnqueueMarkerWithWaitList, launch.queue,
                                      launch.wait_count, launch.wait_list, launch.event)
                            : CLPOOL_OK;

    const executable_t *executable;
    TRY(place_tensors(plan, params, &tensors, error));
    TRY(choose_executable(plan, &tensors, &executable, error));
    if (executable->needs_scratch && (params->scratch || !plan->scratch))
        TRY(check_scratch(plan, params->scratch, &tensors, error));
    launch.source_offset = (cl_long)params->input_offset + plan->problem.crop_offset;
    launch.target_offset = (cl_long)params->output_offset;
    return launcher(plan, executable, launch, error);
}

clpool_status plan_enqueue(clpool_plan *plan, const clpool_enqueue_params *params, int64_t images,
                           clpool_error *error)
{
    return check_and_launch(plan, params, images, launch_plan, error);
}

clpool_status clpool_enqueue(clpool_plan *plan, const clpool_enqueue_params *params,
                             clpool_error *error)
{
    if (!plan || !params)
        return INVALID(error, "clpool_enqueue: plan and params must not be NULL");
    int64_t images;
    TRY(plan_batch(plan, params->batch, &images, error));
    return plan_enqueue(plan, params, images, error);
}

clpool_status clpool_execute(clpool_plan *plan, const clpool_enqueue_params *params,
                             clpool_error *error)
{
    if (!plan || !params)
        return INVALID(error, "clpool_execute: plan and params must not be NULL");
    if (params->event)
        return INVALID(error, "clpool_execute: event must be NULL, since the call itself waits");
    int64_t images;
    TRY(plan_batch(plan, params->batch, &images, error));
    return check_and_launch(plan, params, images, launch_and_wait, error);
}
