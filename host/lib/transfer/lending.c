#include "transfer/lending.h"

/* Memory off these boundaries is copied by Intel's GPU driver, and with a warning by XRT. */
#define CACHE_LINE_BYTES 64
#define PAGE_BYTES 4096

/* The values of a context's `host_access`. */
enum {
    NOT_PROBED,
    WORKS_IN_PLACE,
    MAY_COPY,
};

/* No query tells this, so it is tried at an odd address. The device must see each change that the
 * host makes, and the host the device's, with no mapping. A probe that fails settles nothing. */
static int probe_driver(const clpool_context *context)
{
    _Alignas(CACHE_LINE_BYTES) char memory[CACHE_LINE_BYTES] = {0};
    char *lent = memory + 1;
    cl_command_queue queue = context->programs.private_queue;
    cl_int code;
    cl_mem buffer =
        clCreateBuffer(context->cl, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, 2, lent, &code);
    if (!buffer)
        return NOT_PROBED;
    bool echoed = true;
    for (char value = 1; value <= 2 && code == CL_SUCCESS; value++) {
        lent[0] = value;
        cl_event copied;
        code = clEnqueueCopyBuffer(queue, buffer, buffer, 0, 1, 1, 0, NULL, &copied);
        if (code != CL_SUCCESS)
            break;
        /* `memory` must outlive the copy, even if one way of waiting fails. */
        if (clWaitForEvents(1, &copied) != CL_SUCCESS)
            code = clFinish(queue);
        clReleaseEvent(copied);
        echoed &= lent[1] == value;
    }
    clReleaseMemObject(buffer);
    if (code != CL_SUCCESS)
        return NOT_PROBED;
    return echoed ? WORKS_IN_PLACE : MAY_COPY;
}

bool driver_works_in_place(clpool_context *context)
{
    /* Other devices' drivers may do the probe's copy on the host, and so pass it falsely. */
    const clpool_profile *device = &context->device.profile;
    if (!device->shares_host_memory || !(device->type & CL_DEVICE_TYPE_CPU))
        return false;
    if (context->host_access == NOT_PROBED)
        atomic_compare_exchange_strong(&context->host_access, &(int){NOT_PROBED},
                                       probe_driver(context));
    return context->host_access == WORKS_IN_PLACE;
}

bool tensor_can_be_copied(const host_tensor_t *tensor)
{
    return view_is_gapless(&tensor->view) &&
           (tensor->origin - tensor_start(tensor)) % TENSOR_ALIGNMENT == 0;
}

/* A kernel that needs alignment gets a copy of an unaligned tensor. Its unaligned form would add
 * in another order. */
static int64_t lending_alignment(const clpool_plan *plan, const host_tensor_t *tensor)
{
    if (driver_works_in_place(plan->context))
        return plan->best.needs_alignment ? TENSOR_ALIGNMENT : tensor->element_size;
    const bool is_accelerator = plan->context->device.profile.type & CL_DEVICE_TYPE_ACCELERATOR;
    return is_accelerator ? PAGE_BYTES : CACHE_LINE_BYTES;
}

static bool is_lent(const clpool_plan *plan, const host_tensor_t *tensor)
{
    return plan->context->device.profile.shares_host_memory &&
           (uintptr_t)tensor_start(tensor) % (uintptr_t)lending_alignment(plan, tensor) == 0;
}

bool plan_works_in_place(const clpool_plan *plan, const host_tensor_t *tensor)
{
    return driver_works_in_place(plan->context) && !plan->best.needs_alignment &&
           (uintptr_t)tensor->origin % (uintptr_t)tensor->element_size == 0;
}

bool plan_takes_as_is(const clpool_plan *plan, const host_tensor_t *tensor)
{
    if (tensor_bytes(tensor) > plan->context->device.profile.max_buffer)
        return false;
    return plan_works_in_place(plan, tensor) || tensor_can_be_copied(tensor);
}

cl_mem_flags buffer_flags(const clpool_plan *plan, const host_tensor_t *tensor, bool written)
{
    if (!is_lent(plan, tensor))
        return written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
    /* Intel's CPU runtime copies a read-only buffer unless it is on a 128-byte boundary. */
    if (written || driver_works_in_place(plan->context))
        return CL_MEM_USE_HOST_PTR | CL_MEM_READ_WRITE;
    /* Intel's GPU driver takes a read-only mapping only with the last flag. */
    const bool is_gpu = plan->context->device.profile.type & CL_DEVICE_TYPE_GPU;
    return CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY | (is_gpu ? CL_MEM_HOST_NO_ACCESS : 0);
}
