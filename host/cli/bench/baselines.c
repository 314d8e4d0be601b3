/* Setting up the launches of baselines.cl. */
#include "cli/bench/benchmark.h"

#include "cli/profile.h"
#include "reference/reference.h"
#include "shape.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_GROUP 256
#define FLOOR_TRIAL_SECONDS 0.008
#define HURRIED_TRIAL_SECONDS 0.001

extern const unsigned char embedded_baselines_cl[];

static const struct {
    const char *kernel;
    size_t groups_per_core;
} cpu_floors[] = {
    {"floor_one_stream", 1},
    {"floor_one_stream", 4},
    {"floor_four_streams", 1},
    {"floor_four_streams", 4},
    {"floor_one_stream_past_cache", 4},
    {"floor_four_streams_past_cache", 4},
};

static bool is_on_cpu(const fixture *f)
{
    return clpool_context_device(f->context)->profile.type == CL_DEVICE_TYPE_CPU;
}

static bool build_baselines(fixture *f, clpool_error *error)
{
    cl_int code;
    const char *source = (const char *)embedded_baselines_cl;
    /* Clang's hints end the process on Mesa's CPU driver. */
    const bool hints =
        is_on_cpu(f) && !profile_is_mesa(&clpool_context_device(f->context)->profile);
    char options[64];
    snprintf(options, sizeof options, "-cl-std=CL1.2 -w -DON_CPU=%d -DMEMORY_HINTS=%d",
             is_on_cpu(f), hints);
    f->baselines =
        clCreateProgramWithSource(clpool_context_cl(f->context), 1, &source, NULL, &code);
    return cl_succeeded(code, "clCreateProgramWithSource", error) &&
           cl_succeeded(clBuildProgram(f->baselines, 1, &clpool_context_device(f->context)->id,
                                       options, NULL, NULL),
                        "building the baseline kernels", error);
}

static bool set_argument(benchmark *b, cl_uint index, size_t size, const void *value)
{
    return cl_succeeded(clSetKernelArg(b->kernel, index, size, value), "clSetKernelArg", &b->error);
}

/* The launch has one work-item at first, and the two buffers as its first arguments. */
static bool use_kernel(benchmark *b, const char *name)
{
    const fixture *f = b->fixture;
    benchmark_release(b);
    cl_int code;
    b->kernel = clCreateKernel(f->baselines, name, &code);
    b->method = name;
    b->items = b->group_size = 1;
    return cl_succeeded(code, name, &b->error) &&
           set_argument(b, 0, sizeof(cl_mem), &f->source.buffer) &&
           set_argument(b, 1, sizeof(cl_mem), &f->target.buffer);
}

static bool use_wide_groups(benchmark *b, size_t items)
{
    size_t limit = 1;
    const cl_int code =
        clGetKernelWorkGroupInfo(b->kernel, clpool_context_device(b->fixture->context)->id,
                                 CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL);
    b->group_size = limit < LARGEST_GROUP ? limit : LARGEST_GROUP;
    b->items = items;
    return cl_succeeded(code, "clGetKernelWorkGroupInfo", &b->error);
}

/* `way` is an index into cpu_floors, which other devices ignore. */
static bool use_floor(benchmark *b, size_t way)
{
    const fixture *f = b->fixture;
    const size_t vector = is_on_cpu(f) ? sizeof(cl_uint16) : sizeof(cl_uint4);
    const cl_uint reads = (cl_uint)(f->source.bytes / vector);
    const cl_uint writes = (cl_uint)(f->target.bytes / vector);
    if (f->source.bytes / vector != reads || f->target.bytes / vector != writes)
        return check_failed(&b->error,
                            "a tensor has 2^32 vectors or more, which is too many for the floor");
    if (!use_kernel(b, is_on_cpu(f) ? cpu_floors[way].kernel : "floor_coalesced") ||
        !set_argument(b, 2, sizeof reads, &reads) || !set_argument(b, 3, sizeof writes, &writes))
        return false;
    if (!is_on_cpu(f))
        return use_wide_groups(b, (size_t)(reads > writes ? reads : writes) / 4 + 1);
    const int64_t cores = clpool_context_device(f->context)->profile.compute_units;
    b->items = cpu_floors[way].groups_per_core * (size_t)cores;
    return true;
}

/* Which way of moving the bytes is fastest depends on the CPU, so each is tried. */
static bool use_fastest_floor(benchmark *b)
{
    double fastest = INFINITY;
    size_t winner = 0;
    const double trial = b->fixture->hurry ? HURRIED_TRIAL_SECONDS : FLOOR_TRIAL_SECONDS;
    for (size_t way = 0; is_on_cpu(b->fixture) && way < sizeof cpu_floors / sizeof *cpu_floors;
         way++) {
        const bool ready = use_floor(b, way) && benchmark_time(b, 0) >= 0; /* it may compile */
        const double call = ready ? benchmark_time(b, trial) : -1;
        if (call < 0)
            return false;
        winner = call < fastest ? way : winner;
        fastest = fmin(fastest, call);
    }
    return use_floor(b, winner);
}

static bool is_ordinary(const fixture *f)
{
    const clpool_desc *desc = &f->layer.desc;
    bool ordinary = desc->type == CLPOOL_FLOAT32 && clpool_output_type(desc) == CLPOOL_FLOAT32 &&
                    !desc->clamps && f->params.direction == CLPOOL_FORWARD &&
                    desc->padding_mode == CLPOOL_ZEROS &&
                    (desc->divisor == CLPOOL_EXCLUDE_PAD || desc->divisor == CLPOOL_INCLUDE_PAD) &&
                    f->layer.input_elements <= INT32_MAX / 2 &&
                    f->layer.output_elements <= INT32_MAX / 2;
    for (int i = 0; i < desc->ndim - 2; i++)
        ordinary &= desc->dilation[i] <= 1 && desc->pad_begin[i] >= 0 && desc->pad_end[i] >= 0;
    return ordinary;
}

/* In the order that baselines.cl gives. A negative `axis` is a unit axis. */
static cl_int8 plain_axis(const clpool_resolved *layer, int axis)
{
    if (axis < 0)
        return (cl_int8){{1, 1, 1, 1, 0, 0, 1}};
    const clpool_desc *desc = &layer->desc;
    const int dim = shape_index_of_axis(desc, axis);
    const int size = (int)desc->shape[dim];
    const int pad_begin = (int)desc->pad_begin[axis];
    const bool pads_count = desc->divisor == CLPOOL_INCLUDE_PAD;
    return (cl_int8){{size, (int)layer->output_shape[dim],
                      desc->adaptive_output[axis] ? 0 : (int)desc->kernel[axis],
                      (int)desc->stride[axis], pad_begin, pads_count ? -pad_begin : 0,
                      pads_count ? size + (int)desc->pad_end[axis] : size}};
}

static bool use_plain(benchmark *b)
{
    const clpool_resolved *layer = &b->fixture->layer;
    const clpool_desc *desc = &layer->desc;
    if (!is_ordinary(b->fixture))
        return check_failed(&b->error, "it takes only ordinary float32 forward layers");
    const cl_int outputs = (cl_int)layer->output_elements;
    const cl_int inner =
        desc->layout == CLPOOL_CHANNELS_LAST ? (cl_int)desc->shape[desc->ndim - 1] : 1;
    bool ready = use_kernel(b, "plain") && set_argument(b, 2, sizeof outputs, &outputs) &&
                 set_argument(b, 3, sizeof inner, &inner);
    for (int i = 0; i < CLPOOL_MAX_RANK && ready; i++) {
        const cl_int8 axis = plain_axis(layer, i - (CLPOOL_MAX_DIMS - desc->ndim));
        ready = set_argument(b, 4 + (cl_uint)i, sizeof axis, &axis);
    }
    return ready && use_wide_groups(b, (size_t)outputs);
}

bool baseline_create(benchmark *b)
{
    if (!b->fixture->baselines && !build_baselines(b->fixture, &b->error))
        return false;
    if (b->kind == BENCH_PLAIN)
        return use_plain(b);
    return b->kind == BENCH_FLOOR ? use_fastest_floor(b) : use_kernel(b, "empty");
}
