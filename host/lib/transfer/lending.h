/* Lending: making a buffer of the caller's own memory, with CL_MEM_USE_HOST_PTR.
 *
 * OpenCL lets a driver copy such memory in and back, whole. So memory with gaps, which may belong
 * to another thread or to nobody, is lent only to a driver that is seen to work in place. */
#ifndef CLPOOL_LENDING_H
#define CLPOOL_LENDING_H

#include "run/plan.h"
#include "transfer/tensor.h"

/* Whether the driver runs kernels on lent memory itself, at any address. */
bool driver_works_in_place(clpool_context *context);

/* Whether a tensor has no gaps, and is aligned in a buffer of its own. Any plan can take that. */
bool tensor_can_be_copied(const host_tensor_t *tensor);

/* Whether the plan's kernel runs on the tensor where it lies, at any address of its type. */
bool plan_works_in_place(const clpool_plan *plan, const host_tensor_t *tensor);

/* Whether a plan can take a tensor in one buffer, with the strides that it has. The answer is the
 * same at every address that suits the element type, so that addresses cannot change a result. */
bool plan_takes_as_is(const clpool_plan *plan, const host_tensor_t *tensor);

/* The flags of such a tensor's buffer. Without CL_MEM_USE_HOST_PTR, it must be copied. */
cl_mem_flags buffer_flags(const clpool_plan *plan, const host_tensor_t *tensor, bool written);

#endif
