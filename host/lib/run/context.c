#include "run/context.h"

#include "base/error.h"
#include "run/device.h"
#include "tune/file.h"

#include <stdlib.h>

#define MAX_CONTEXT_DEVICES 256

static clpool_status choose_device(const clpool_context_params *params, clpool_device *device,
                                   clpool_error *error)
{
    if (params->device)
        return device_describe(params->device, device, error);
    if (!params->context)
        return clpool_device_find(image_device_selector(params), device, error);
    cl_device_id ids[MAX_CONTEXT_DEVICES];
    TRY(CALL_CL(error, clGetContextInfo, params->context, CL_CONTEXT_DEVICES, sizeof ids, ids,
                NULL));
    return device_describe(ids[0], device, error);
}

static clpool_status open_cl_context(clpool_context *context, cl_context given, clpool_error *error)
{
    if (given) {
        TRY(CALL_CL(error, clRetainContext, given));
        context->cl = given;
        return CLPOOL_OK;
    }
    cl_platform_id platform;
    TRY(CALL_CL(error, clGetDeviceInfo, context->device.id, CL_DEVICE_PLATFORM,
                sizeof(cl_platform_id), &platform, NULL));
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)platform, 0};
    TRY_CREATE(error, context->cl, clCreateContext, properties, 1, &context->device.id, NULL, NULL);
    return CLPOOL_OK;
}

static clpool_status open_device(clpool_context *context, const clpool_context_params *params,
                                 clpool_error *error)
{
    TRY(require_opencl(error));
    TRY(choose_device(params, &context->device, error));
    TRY(open_cl_context(context, params->context, error));
    TRY(programs_init(&context->programs, context->cl, &context->device, params, error));
    TRY(image_open(&context->image, &context->programs, params, error));
    context->backend = context->image.backend ? context->image.backend : &compiled_backend;
    context->tuner.programs = &context->programs;
    TRY_CREATE(error, context->queue, clCreateCommandQueue, context->cl, context->device.id, 0);
    context->shortcuts = shortcuts_open(context->cl, &context->device);
    return tuning_file_locate(params->tuning_file, context->programs.disk.folder,
                              context->tuner.file, error);
}

clpool_status clpool_context_create(const clpool_context_params *params, clpool_context **context,
                                    clpool_error *error)
{
    if (!context)
        return INVALID(error, "clpool_context_create: context must not be NULL");
    *context = calloc(1, sizeof **context);
    if (!*context)
        return OUT_OF_MEMORY(error);
    atomic_init(&(*context)->references, 1);
    const clpool_status status =
        open_device(*context, params ? params : &(clpool_context_params){0}, error);
    if (status != CLPOOL_OK)
        clpool_context_destroy(context);
    return status;
}

clpool_context *context_retain(clpool_context *context)
{
    atomic_fetch_add(&context->references, 1);
    return context;
}

void clpool_context_destroy(clpool_context **context)
{
    if (!context || !*context)
        return;
    clpool_context *old = *context;
    *context = NULL;
    if (atomic_fetch_sub(&old->references, 1) > 1)
        return;
    shortcuts_release(&old->shortcuts);
    if (old->queue)
        clReleaseCommandQueue(old->queue);
    if (old->cl) {
        image_release(&old->image);
        programs_release(&old->programs);
        clReleaseContext(old->cl);
    }
    free(old);
}

cl_context clpool_context_cl(const clpool_context *context)
{
    return context->cl;
}

cl_command_queue clpool_context_queue(const clpool_context *context)
{
    if (!context->queue_is_in_use)
        ((clpool_context *)context)->queue_is_in_use = true;
    return context->queue;
}

const clpool_device *clpool_context_device(const clpool_context *context)
{
    return &context->device;
}

clpool_capabilities clpool_context_capabilities(const clpool_context *context)
{
    return context->backend->capabilities;
}

cl_program clpool_context_image(const clpool_context *context)
{
    return context->image.program;
}

const clpool_fpga_layer *clpool_context_layer(const clpool_context *context, size_t index)
{
    const backend_t *backend = context->backend;
    return backend->capabilities.only_listed_layers ? context->image.kind->layer(backend, index)
                                                    : NULL;
}

clpool_cache_stats clpool_context_cache_stats(clpool_context *context)
{
    pthread_mutex_lock(&context->programs.lock);
    const clpool_cache_stats stats = context->programs.stats;
    pthread_mutex_unlock(&context->programs.lock);
    return stats;
}
