/* Plans: a layer bound to a compiled kernel, ready to enqueue. */
#ifndef CLPOOL_PLAN_H
#define CLPOOL_PLAN_H

#include "context.h"
#include "desc.h"
#include "image2d.h"

typedef enum clpool_direction {
    CLPOOL_FORWARD,
    CLPOOL_BACKWARD, /* from the output's gradient to the input's; float types only */
} clpool_direction;

/* When sizes, windows, a fixed divisor and scales are bound. The batch size is never compiled in;
 * the type, the padding mode and the divisor mode always are. */
typedef enum clpool_binding {
    CLPOOL_BINDING_UNSET, /* specialised, except in clpool_pool(), where it is CLPOOL_ONE_SHOT */
    CLPOOL_SPECIALISED,   /* as constants: the fastest kernel, and a compile for each layer */
    CLPOOL_RUNTIME,       /* as arguments: a few programs serve every shape */
    /* For a layer that is planned to run once. It is run-time binding, so that a new shape needs no
     * program of its own, unless the layer has been tuned or is in the context's blob. */
    CLPOOL_ONE_SHOT,
} clpool_binding;

/* How a plan uses the context's tuning file; see tuning.h. clpool_choose() never does. */
typedef enum clpool_tuning {
    CLPOOL_TUNED_IF_STORED,
    CLPOOL_TUNE, /* tunes the layer first, which takes seconds, unless a winner is stored */
    CLPOOL_UNTUNED,
} clpool_tuning;

typedef struct clpool_plan_params {
    clpool_direction direction;
    clpool_binding binding;
    /* Forces a family ("generic", "gpu", "cpu"), which hands what it has no variant for to generic,
     * or one variant by name, which fails with CLPOOL_UNSUPPORTED where it does not apply.
     * The family "fpga" fails like a variant, and is the only one in a context with an image. */
    const char *kernels;
    /* Chooses the kernel as if for this device, though it runs on the context's own. */
    const clpool_profile *profile;
    /* Promises that both offsets, and any buffer's host pointer, will be multiples of 16 bytes.
     * That can save a compile. clpool_run() takes any pointers all the same. */
    bool aligned;
    /* Promises scratch memory with each enqueue, so that the plan allocates none. */
    bool caller_scratch;
    /* NULL for memory, or a stream of the context's image. Its buffer is then NULL in an enqueue.
     */
    const char *input_stream;
    const char *output_stream;
    clpool_tuning tuning;
    /* Promises that an integer input's values fit this many bits, as an RTL core for narrow values
     * needs. 0 promises nothing. */
    int bits;
    /* How an enqueue's `input` and `output` are held: by default, in buffers. An image2d has no
     * strides, and its plan cannot be tuned or run on host memory. */
    clpool_packing input_packing;
    clpool_packing output_packing;
    /* Lets an image2d be larger than its tensor, which then lies in the corner at (0, 0), as where
     * an engine reuses its images. */
    bool larger_image2d;
} clpool_plan_params;

/* What was chosen for a layer, and why. */
typedef struct clpool_choice {
    const char *variant; /* static strings, like `family` */
    const char *family;
    clpool_binding binding; /* run-time, whatever was asked, on an FPGA or to avoid a compile */
    char defines[1024];     /* the build options */
    char reason[1024]; /* why this one, and why each other variant of its family was passed over */
    int launches;      /* gpu_axes repeats them for each slice of a large batch */
    size_t work_items; /* of the first launch, at the largest batch */
    size_t group_size;
    size_t scratch_bytes;
} clpool_choice;

typedef struct clpool_plan clpool_plan;

/* Checks the layer, chooses a kernel and builds it, or finds it in the cache. `params` may be NULL.
 * A plan can be shared between threads. */
CLPOOL_API clpool_status clpool_plan_create(clpool_context *context, const clpool_desc *desc,
                                            const clpool_plan_params *params, clpool_plan **plan,
                                            clpool_error *error);

/* Clears the handle, which may be NULL already. Work in flight finishes normally. */
CLPOOL_API void clpool_plan_destroy(clpool_plan **plan);

/* Both are borrowed from the plan. */
CLPOOL_API const clpool_resolved *clpool_plan_resolved(const clpool_plan *plan);
CLPOOL_API const clpool_choice *clpool_plan_choice(const clpool_plan *plan);

/* A `batch` of no images, since 0 stands for the plan's own. */
#define CLPOOL_EMPTY_BATCH INT64_MIN

typedef struct clpool_enqueue_params {
    cl_command_queue queue; /* in-order or not; NULL takes the context's */
    cl_mem input;           /* what is read: in a backward plan, the output's gradient */
    cl_mem output;       /* what is written; it may share a buffer with `input`, but no element */
    size_t input_offset; /* of element [0, 0, ...], in elements */
    size_t output_offset;
    int64_t batch;  /* at most the plan's, which is the default */
    cl_mem scratch; /* NULL, or clpool_choice.scratch_bytes for this call alone to use */
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event
        *event; /* NULL, or receives one event for all of the work, for the caller to release */
} clpool_enqueue_params;

/* Enqueues the layer. It never compiles, allocates or waits for the device, and touches no byte
 * outside the tensors. Where an argument is refused, nothing is enqueued. */
CLPOOL_API clpool_status clpool_enqueue(clpool_plan *plan, const clpool_enqueue_params *params,
                                        clpool_error *error);

/* Enqueues the layer, and returns when the output is written. It may wait for all earlier work on
 * the queue, as clFinish() would, but a small layer on a CPU takes far less time this way.
 * `event` must be NULL. */
CLPOOL_API clpool_status clpool_execute(clpool_plan *plan, const clpool_enqueue_params *params,
                                        clpool_error *error);

/* The choice that a plan would make on the device of `params->profile`. It needs no device. */
CLPOOL_API clpool_status clpool_choose(const clpool_desc *desc, const clpool_plan_params *params,
                                       clpool_choice *choice, clpool_error *error);

/* The name of a variant, such as "cpu_rows", and NULL past the last. Each begins with its family.
 */
CLPOOL_API const char *clpool_variant_name(size_t index);

/* A variant's self-contained OpenCL C, to build with clpool_choice.defines. Release with free(). */
CLPOOL_API clpool_status clpool_variant_source(const char *variant, char **source,
                                               clpool_error *error);

#endif
