/* The arguments of the memory-mapped kernel, as clpool_kernel_pkg.sv lays them out. Users keep
 * bitstreams that take them, so a change needs a new version of image.txt. */
#ifndef CLPOOL_RTL_ARGUMENTS_H
#define CLPOOL_RTL_ARGUMENTS_H

#include "resolve/view.h"

#define RTL_KERNEL_NAME "clpool_kernel"
#define RTL_LOOPS 4
#define MAX_BEAT_BYTES 128 /* the widest AXI4 bus */

/* Arguments 0 and 1 are the source and target buffers. Each of the rest is 32 bits. */
#define RTL_BUFFER_COUNT 2

enum {
    TENSOR_OFFSET_LOW,
    TENSOR_OFFSET_HIGH,
    TENSOR_RUN_BYTES_LESS_ONE,
    TENSOR_RUN_BEATS,
    TENSOR_PIXEL_BEATS,
    TENSOR_BEAT_BYTES,
    TENSOR_TAIL_BYTES,
    TENSOR_COUNTS,
    TENSOR_JUMPS = TENSOR_COUNTS + RTL_LOOPS,
    TENSOR_SCALAR_COUNT = TENSOR_JUMPS + RTL_LOOPS,
};

enum {
    SCALAR_CORE,
    SCALAR_LAYER,
    SCALAR_SOURCE,
    SCALAR_TARGET = SCALAR_SOURCE + TENSOR_SCALAR_COUNT,
    SCALAR_COUNT = SCALAR_TARGET + TENSOR_SCALAR_COUNT,
};

typedef struct {
    char text[48];
} argument_name_t;

/* A scalar's name in kernel.xml. The layer's holds a hash of `manifest`, the text of image.txt, so
 * that a bitstream is never run by another's list of layers. */
argument_name_t rtl_scalar_name(int scalar, const char *manifest);

/* Writes the TENSOR_ scalars of a tensor that is not empty, or says why the kernel cannot reach it.
 * `offset` is in elements, and `role` is for the message. */
clpool_status rtl_tensor_scalars(const char *role, const view_t *view, int64_t offset,
                                 clpool_type type, int lanes, uint32_t *scalars,
                                 clpool_error *error);

#endif
