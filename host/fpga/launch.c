/* A plan's route through an FPGA kernel: one task for each tile. It uses OpenCL 1.0 alone. */
#include "base/error.h"
#include "fpga/family.h"

#include <stdlib.h>

static clpool_status enqueue_job(const route_t *route, const job_t *job, const launch_t *launch,
                                 clpool_error *error)
{
    cl_kernel kernel = route->kernels[0];
    cl_uint index = 0;
    TRY(CALL_CL(error, clSetKernelArg, kernel, index++, sizeof *job, job));
    /* A layer that is all padding may have no input, and XRT takes no NULL buffer. */
    const cl_mem *source = launch->source ? &launch->source : &launch->target;
    if (!route->source_is_stream)
        TRY(CALL_CL(error, clSetKernelArg, kernel, index++, sizeof(cl_mem), source));
    if (!route->target_is_stream)
        TRY(CALL_CL(error, clSetKernelArg, kernel, index++, sizeof(cl_mem), &launch->target));
    return CALL_CL(error, clEnqueueTask, launch->queue, kernel, launch->wait_count,
                   launch->wait_list, launch->event);
}

static clpool_status launch_tile(const route_t *route, int tile, const launch_t *launch,
                                 clpool_error *error)
{
    job_t job = ((const job_t *)route->step_data)[tile];
    job.iterations *= launch->batch;
    job.source.offset += launch->source_offset;
    job.target.offset += launch->target_offset;
    return enqueue_job(route, &job, launch, error);
}

static clpool_status create_kernel(route_t *route, cl_program program, const spec_t *spec,
                                   clpool_error *error)
{
    cl_int code;
    route->kernels[0] = clCreateKernel(program, spec_name(spec).text, &code);
    return check_cl(code, "clCreateKernel", error);
}

/* Some drivers finish compiling at a kernel's first launch, so that is made here, on no data. */
static clpool_status warm_up(const route_t *route, const clpool_context *context,
                             clpool_error *error)
{
    const launch_t idle = {.queue = context->planning_queue};
    TRY(enqueue_job(route, &(job_t){0}, &idle, error));
    return CALL_CL(error, clFinish, idle.queue);
}

static clpool_status compile_kernel(route_t *route, clpool_context *context, const spec_t *spec,
                                    clpool_error *error)
{
    program_t program;
    TRY(programs_get(&context->programs, fpga_family.variants[spec->pipeline]->file,
                     route->selection.choice.defines, &program, error));
    clpool_status status = create_kernel(route, program.handle, spec, error);
    if (status == CLPOOL_OK && program.origin != FROM_MEMORY)
        status = warm_up(route, context, error);
    if (status == CLPOOL_OK)
        programs_keep(&context->programs, &program);
    clReleaseProgram(program.handle);
    return status;
}

clpool_status fpga_route_build(route_t *route, clpool_context *context, const request_t *request,
                               const char *kernels, clpool_error *error)
{
    const image_t *image = context->image.program ? &context->image : NULL;
    schedule_t schedule;
    TRY(fpga_choose(image, request, kernels, &route->selection.choice, &schedule, error));
    job_t *jobs = calloc((size_t)schedule.model.tiles + 1, sizeof *jobs);
    if (!jobs)
        return OUT_OF_MEMORY(error);
    for (int64_t tile = 0; tile < schedule.model.tiles; tile++)
        jobs[tile] = schedule_job(&schedule, tile);
    route->step = launch_tile;
    route->step_data = jobs;
    route->source_is_stream = schedule.spec.ends.reads;
    route->target_is_stream = schedule.spec.ends.writes;
    return image ? create_kernel(route, image->program, &schedule.spec, error)
                 : compile_kernel(route, context, &schedule.spec, error);
}
