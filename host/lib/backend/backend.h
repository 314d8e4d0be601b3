/* The back-end interface: all that the rest of the library knows about kernels.
 *
 *                 choose             build               launch
 *     request --------------> choice ------> executable --------> commands on a queue
 *
 * The variants that a device compiles are one back end (compiled.c). The kernels of an FPGA image
 * are another (fpga/runtime).
 */
#ifndef CLPOOL_BACKEND_H
#define CLPOOL_BACKEND_H

#include "build/programs.h"
#include "clpool/plan.h"
#include "generic/part.h"
#include "select/variant.h"

typedef struct backend backend_t;

/* A chosen kernel, built for one problem and ready to launch. */
typedef struct {
    const backend_t *backend;
    clpool_choice choice;
    bool needs_alignment; /* of both tensors, to TENSOR_ALIGNMENT */
    bool needs_scratch;
    /* 0, or the most images for one round of launches; and the pitches to find the others by. */
    int64_t images_at_once, source_pitch, target_pitch;
    bool source_is_stream, target_is_stream; /* such an end has no buffer */
    double least_image_seconds; /* on one core of a CPU, at best; 0 on any other device */
    int64_t image_units;        /* the most cores of a CPU that can share an image */
    void *state;                /* the back end's own */
} executable_t;

/* Sets a kernel's argument to any address of the host's. */
typedef cl_int(CL_API_CALL *set_pointer_t)(cl_kernel kernel, cl_uint index, const void *address);

/* The arguments of one run, with every default filled in. */
typedef struct {
    cl_command_queue queue;
    cl_mem source, target, scratch;
    /* If this is set, the two addresses stand in for the buffers. Only compiled.c takes them. */
    set_pointer_t set_pointer;
    const void *source_address, *target_address;
    bool scratch_is_reused; /* it is as the executable's last run left it, and that succeeded */
    cl_long source_offset, target_offset, batch;
    const part_t *part; /* only for a request that is `in_parts` */
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event; /* may be NULL */
} launch_t;

typedef struct {
    const char *name; /* as clpool_variant_name() gives it */
    const char *file; /* embedded */
} variant_source_t;

/* `kernels` is as in clpool_plan_params. A back end that has state embeds this struct first. */
struct backend {
    clpool_capabilities capabilities;
    /* Its variants, by index. Past the last, the name is NULL. */
    variant_source_t (*variant)(size_t index);
    /* Says what build() would take. It needs no device. */
    clpool_status (*choose)(const backend_t *backend, const request_t *request, const char *kernels,
                            clpool_choice *choice, clpool_error *error);
    /* Fills in an executable that is zeroed, but for its back end. */
    clpool_status (*build)(executable_t *executable, programs_t *programs, const request_t *request,
                           const char *kernels, clpool_error *error);
    /* Enqueues one of the choice's launches, such as a pass or a tile. It sets kernel arguments, so
     * one thread at a time may call it. */
    clpool_status (*launch)(const executable_t *executable, int index, const launch_t *launch,
                            clpool_error *error);
    /* Frees an executable's state, which is not NULL but may be half built. */
    void (*release)(void *state);
};

extern const backend_t compiled_backend;

/* A failure leaves nothing to release. */
clpool_status executable_build(executable_t *executable, const backend_t *backend,
                               programs_t *programs, const request_t *request, const char *kernels,
                               clpool_error *error);

/* Enqueues all of the launches, each after the one before. One thread at a time may call it. */
clpool_status executable_launch(const executable_t *executable, const launch_t *launch,
                                clpool_error *error);

/* It zeroes the executable, which may be zeroed already. */
void executable_release(executable_t *executable);

#endif
