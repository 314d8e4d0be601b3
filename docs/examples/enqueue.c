/* Pools within a program that has its own OpenCL context, queue and buffers. */
#include <clpool.h>
#include <stdio.h>
#include <stdlib.h>

static clpool_error error;

static void check(clpool_status status)
{
    if (status != CLPOOL_OK) {
        fprintf(stderr, "%s %s\n", clpool_status_name(status), error.message);
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    /* What the program has already. */
    clpool_device device;
    cl_int code;
    check(clpool_device_find(NULL, &device, &error));
    cl_context cl = clCreateContext(NULL, 1, &device.id, NULL, NULL, &code);
    check(code);
    cl_command_queue queue = clCreateCommandQueue(cl, device.id, 0, &code);
    check(code);
    float signal[4] = {1, 2, 3, 4};
    float means[4];
    cl_mem input = clCreateBuffer(cl, CL_MEM_COPY_HOST_PTR, sizeof signal, signal, &code);
    check(code);
    cl_mem output = clCreateBuffer(cl, CL_MEM_READ_WRITE, sizeof means, NULL, &code);
    check(code);

    /* Once: plan the layer for the largest batch. */
    const clpool_desc layer = {
        .ndim = 3,
        .shape = {32, 1, 4},
        .kernel = {3},
        .stride = {1},
        .padding = CLPOOL_SAME_UPPER,
        .divisor = CLPOOL_EXCLUDE_PAD,
    };
    clpool_context *context;
    clpool_plan *plan;
    check(clpool_context_create(&(clpool_context_params){.context = cl}, &context, &error));
    check(clpool_plan_create(context, &layer, NULL, &plan, &error));

    /* For each batch: enqueue, and let the next step wait for the event. */
    cl_event pooled;
    const clpool_enqueue_params batch = {
        .queue = queue, .input = input, .output = output, .batch = 1, .event = &pooled};
    check(clpool_enqueue(plan, &batch, &error));
    check(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof means, means, 1, &pooled, NULL));
    printf("%.2f %.2f %.2f %.2f\n", means[0], means[1], means[2], means[3]);

    clReleaseEvent(pooled);
    clpool_plan_destroy(&plan);
    clpool_context_destroy(&context);
    clReleaseMemObject(input);
    clReleaseMemObject(output);
    clReleaseCommandQueue(queue);
    clReleaseContext(cl);
}
