/* A transfer: host tensors go to the device, a plan runs, and the target comes back. */
#ifndef CLPOOL_TRANSFER_H
#define CLPOOL_TRANSFER_H

#include "run/plan.h"
#include "transfer/tensor.h"

typedef struct {
    cl_mem memory;
    int64_t bytes;
    bool lent; /* it is the host's own memory, and so serves one transfer only */
} device_buffer_t;

/* It starts zeroed except for its queue, which is in-order and borrowed. It can be used many times,
 * and keeps the buffers that were not lent. */
typedef struct {
    cl_command_queue queue;
    device_buffer_t source, target;
    cl_event events[3]; /* of the write, the plan and the read, as far as there are any */
    cl_uint event_count;
} transfer_t;

/* The tensors have the plan's views and the batch to run, and can go as they are (see lending.h).
 * Whatever this returns, transfer_finish() must follow, since the device may be using them. */
clpool_status transfer_start(transfer_t *transfer, clpool_plan *plan, const host_tensor_t *source,
                             const host_tensor_t *target, clpool_error *error);

/* Waits for the device. Returns `so_far` if that is a failure, or else the device's status. */
clpool_status transfer_finish(transfer_t *transfer, clpool_status so_far, clpool_error *error);

void transfer_release(transfer_t *transfer);

/* A whole transfer, for tensors that the plan works on in place (see lending.h). */
clpool_status run_in_place(clpool_plan *plan, const host_tensor_t *source,
                           const host_tensor_t *target, clpool_error *error);

#endif
