#include "transfer/transfer.h"

#include "base/error.h"
#include "run/launch.h"
#include "transfer/lending.h"

static void release_buffer(device_buffer_t *buffer)
{
    if (buffer->memory)
        clReleaseMemObject(buffer->memory);
    *buffer = (device_buffer_t){0};
}

static clpool_status prepare_buffer(device_buffer_t *buffer, const clpool_plan *plan,
                                    const host_tensor_t *tensor, bool written, clpool_error *error)
{
    const int64_t bytes = tensor_bytes(tensor);
    const cl_mem_flags flags = buffer_flags(plan, tensor, written);
    const bool lent = flags & CL_MEM_USE_HOST_PTR;
    if (bytes == 0 || (!lent && bytes <= buffer->bytes))
        return CLPOOL_OK;
    release_buffer(buffer);
    cl_mem memory;
    TRY_CREATE(error, memory, clCreateBuffer, plan->context->cl, flags, (size_t)bytes,
               lent ? tensor_start(tensor) : NULL);
    *buffer = (device_buffer_t){memory, bytes, lent};
    return CLPOOL_OK;
}

/* Where the next command's event goes. It counts once that command has been enqueued. */
static cl_event *next_event(transfer_t *transfer)
{
    return &transfer->events[transfer->event_count];
}

static clpool_status read_target(transfer_t *transfer, const host_tensor_t *target,
                                 clpool_error *error)
{
    const size_t bytes = (size_t)tensor_bytes(target);
    cl_event *const event = next_event(transfer);
    if (!transfer->target.lent) {
        TRY(CALL_CL(error, clEnqueueReadBuffer, transfer->queue, transfer->target.memory, CL_FALSE,
                    0, bytes, tensor_start(target), 0, NULL, event));
        transfer->event_count++;
        return CLPOOL_OK;
    }
    /* Mapping is what makes a device's writes visible in memory that was lent to it. */
    void *mapped;
    TRY_CREATE(error, mapped, clEnqueueMapBuffer, transfer->queue, transfer->target.memory,
               CL_FALSE, CL_MAP_READ, 0, bytes, 0, NULL, event);
    transfer->event_count++;
    /* A buffer that stays mapped is never freed, which is worth a second try. */
    cl_int code = CL_MAP_FAILURE;
    for (int tries = 0; tries < 2 && code != CL_SUCCESS; tries++)
        code = clEnqueueUnmapMemObject(transfer->queue, transfer->target.memory, mapped, 0, NULL,
                                       NULL);
    return check_cl(code, "clEnqueueUnmapMemObject", error);
}

static clpool_status prepare_buffers(transfer_t *transfer, const clpool_plan *plan,
                                     const host_tensor_t *source, const host_tensor_t *target,
                                     clpool_error *error)
{
    TRY(prepare_buffer(&transfer->target, plan, target, true, error));
    return prepare_buffer(&transfer->source, plan, source, false, error);
}

clpool_status transfer_start(transfer_t *transfer, clpool_plan *plan, const host_tensor_t *source,
                             const host_tensor_t *target, clpool_error *error)
{
    TRY(prepare_buffers(transfer, plan, source, target, error));
    if (!transfer->source.lent && tensor_bytes(source) > 0) {
        TRY(CALL_CL(error, clEnqueueWriteBuffer, transfer->queue, transfer->source.memory, CL_FALSE,
                    0, (size_t)tensor_bytes(source), tensor_start(source), 0, NULL,
                    next_event(transfer)));
        transfer->event_count++;
    }
    const clpool_enqueue_params params = {
        .queue = transfer->queue,
        .input = transfer->source.memory,
        .output = transfer->target.memory,
        .input_offset = (size_t)-view_extent(&source->view).begin,
        .output_offset = (size_t)-view_extent(&target->view).begin,
        .event = next_event(transfer),
    };
    TRY(plan_enqueue(plan, &params, target->view.size[DIM_N], error));
    transfer->event_count++;
    if (transfer->target.lent && driver_works_in_place(plan->context))
        return CLPOOL_OK;
    return read_target(transfer, target, error);
}

clpool_status transfer_finish(transfer_t *transfer, clpool_status so_far, clpool_error *error)
{
    const clpool_status status = finish_commands(transfer->queue, transfer->events,
                                                 transfer->event_count, so_far ? NULL : error);
    for (cl_uint i = 0; i < transfer->event_count; i++)
        clReleaseEvent(transfer->events[i]);
    transfer->event_count = 0;
    if (transfer->source.lent)
        release_buffer(&transfer->source);
    if (transfer->target.lent)
        release_buffer(&transfer->target);
    return so_far ? so_far : status;
}

void transfer_release(transfer_t *transfer)
{
    release_buffer(&transfer->source);
    release_buffer(&transfer->target);
}

clpool_status run_in_place(clpool_plan *plan, const host_tensor_t *source,
                           const host_tensor_t *target, clpool_error *error)
{
    launch_t launch = {
        .queue = plan->context->queue,
        .set_pointer = plan->context->shortcuts.set_pointer,
        .source_offset = plan->problem.crop_offset - view_extent(&source->view).begin,
        .target_offset = -view_extent(&target->view).begin,
        .batch = target->view.size[DIM_N],
    };
    if (launch.set_pointer) {
        launch.source_address = tensor_start(source);
        launch.target_address = tensor_start(target);
        return launch_and_wait(plan, &plan->best, launch, error);
    }
    transfer_t lent = {0};
    clpool_status status = prepare_buffers(&lent, plan, source, target, error);
    launch.source = lent.source.memory;
    launch.target = lent.target.memory;
    if (status == CLPOOL_OK)
        status = launch_and_wait(plan, &plan->best, launch, error);
    transfer_release(&lent);
    return status;
}
