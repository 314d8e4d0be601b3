/* Running plans on host memory, by lending it to the device. */
#include "clpool/host.h"

#include "base/error.h"
#include "run/plan.h"

/* Below this many elements, a compile takes longer than specialising could save. */
#define SPECIALISE_FROM_ELEMENTS (INT64_C(1) << 26)

typedef struct {
    cl_mem buffer; /* NULL for a tensor with no elements */
    size_t bytes;
    size_t offset;
} loan_t;

static clpool_status lend(const clpool_plan *plan, view_t view, int64_t batch, const void *tensor,
                          cl_mem_flags access, loan_t *loan, clpool_error *error)
{
    const int64_t element_size = (int64_t)clpool_type_size(plan->problem.type);
    view.size[DIM_N] = batch;
    const extent_t extent = view_extent(&view);
    loan->bytes = (size_t)((extent.end - extent.begin) * element_size);
    loan->offset = (size_t)-extent.begin;
    if (loan->bytes == 0)
        return CLPOOL_OK;
    if (!tensor)
        return INVALID(error, "the input and the output must not be NULL");
    cl_int code;
    loan->buffer = clCreateBuffer(plan->context->cl, access | CL_MEM_USE_HOST_PTR, loan->bytes,
                                  (char *)tensor + extent.begin * element_size, &code);
    return check_cl(code, "clCreateBuffer", error);
}

/* Mapping is what makes a device's writes visible in host memory. */
static clpool_status collect(cl_command_queue queue, const loan_t *output, cl_event done,
                             clpool_error *error)
{
    cl_int code;
    void *mapped = clEnqueueMapBuffer(queue, output->buffer, CL_FALSE, CL_MAP_READ, 0,
                                      output->bytes, 1, &done, NULL, &code);
    TRY(check_cl(code, "clEnqueueMapBuffer", error));
    return CALL_CL(error, clEnqueueUnmapMemObject, queue, output->buffer, mapped, 0, NULL, NULL);
}

static clpool_status run_on_loans(clpool_plan *plan, const loan_t *input, const loan_t *output,
                                  int64_t batch, clpool_error *error)
{
    cl_event done;
    const clpool_enqueue_params params = {.input = input->buffer,
                                          .output = output->buffer,
                                          .input_offset = input->offset,
                                          .output_offset = output->offset,
                                          .batch = batch,
                                          .event = &done};
    TRY(clpool_enqueue(plan, &params, error));
    clpool_status status = collect(plan->context->queue, output, done, error);
    /* Even after a failure, the device must be done with the caller's memory. */
    const cl_int finished = clFinish(plan->context->queue);
    const cl_int outcome = clWaitForEvents(1, &done);
    clReleaseEvent(done);
    if (status == CLPOOL_OK)
        status = check_cl(finished ? finished : outcome, "the kernel", error);
    return status;
}

clpool_status clpool_run(clpool_plan *plan, const void *input, void *output, int64_t batch,
                         clpool_error *error)
{
    if (!plan)
        return INVALID(error, "clpool_run: plan must not be NULL");
    TRY(plan_batch(plan, batch, &batch, error));
    loan_t source = {0};
    loan_t target = {0};
    clpool_status status =
        lend(plan, plan->problem.target, batch, output, CL_MEM_READ_WRITE, &target, error);
    if (status == CLPOOL_OK && target.buffer)
        status = lend(plan, plan->problem.source, batch, input, CL_MEM_READ_ONLY, &source, error);
    if (status == CLPOOL_OK && target.buffer)
        status = run_on_loans(plan, &source, &target, batch, error);
    if (source.buffer)
        clReleaseMemObject(source.buffer);
    if (target.buffer)
        clReleaseMemObject(target.buffer);
    return status;
}

clpool_status clpool_pool(clpool_context *context, const clpool_desc *desc,
                          const clpool_plan_params *params, const void *input, void *output,
                          clpool_error *error)
{
    clpool_resolved layer;
    TRY(clpool_resolve(desc, &layer, error));
    clpool_plan_params chosen = params ? *params : (clpool_plan_params){0};
    if (chosen.binding == CLPOOL_BINDING_UNSET && layer.input_elements < SPECIALISE_FROM_ELEMENTS)
        chosen.binding = CLPOOL_RUNTIME;
    clpool_plan *plan;
    TRY(clpool_plan_create(context, desc, &chosen, &plan, error));
    const clpool_status status = clpool_run(plan, input, output, 0, error);
    clpool_plan_destroy(&plan);
    return status;
}
