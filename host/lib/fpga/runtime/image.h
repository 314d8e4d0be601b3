/* An FPGA image: a built program, and the back end that runs its kernels. */
#ifndef CLPOOL_IMAGE_H
#define CLPOOL_IMAGE_H

#include "backend/backend.h"

#define FPGA_FAMILY "fpga"

typedef struct {
    char text[64]; /* empty if the name is longer, as none of clpool's is */
} kernel_name_t;

typedef struct {
    const programs_t *programs; /* for the context and the device */
    cl_program program;         /* it outlives the back end */
    const kernel_name_t *names; /* of all its kernels, the user's own among them */
    size_t count;
    const clpool_fpga_simulator *simulator; /* NULL, or else there is no program */
} image_contents_t;

/* A kind of kernel that an image can hold. Each kind has a back end, and a row in image.c. */
typedef struct {
    bool (*recognises)(const char *kernel_name);
    /* Makes the back end of an image that has such a kernel. If it sets `backend` and then fails,
     * that is closed too. */
    clpool_status (*open)(const image_contents_t *contents, backend_t **backend,
                          clpool_error *error);
    void (*close)(backend_t *backend);
    /* As clpool_context_layer(), for a back end that takes only listed layers. */
    const clpool_fpga_layer *(*layer)(const backend_t *backend, size_t index);
} kernel_kind_t;

extern const kernel_kind_t pipeline_kernels, rtl_kernel;

/* With no image: the device compiles general-purpose pipelines, which take almost any layer. */
extern const backend_t pipelines_backend;

/* All NULL where there is no image. */
typedef struct {
    cl_program program;
    const kernel_kind_t *kind;
    backend_t *backend;
} image_t;

/* The device selector of `params`. A binary image makes an FPGA the default, and a simulator a CPU.
 */
const char *image_device_selector(const clpool_context_params *params);

/* Loads or adopts the image that `params` names, if any. Release it even after a failure. */
clpool_status image_open(image_t *image, programs_t *programs, const clpool_context_params *params,
                         clpool_error *error);
void image_release(image_t *image);

#endif
