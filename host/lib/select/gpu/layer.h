/* A request as the gpu selectors see it: by levels, and in packets. */
#ifndef CLPOOL_GPU_LAYER_H
#define CLPOOL_GPU_LAYER_H

#include "gpu/tiling.h"
#include "select/gpu/traits.h"
#include "select/variant.h"

/* One image of the source or the target. With channels innermost, its outer level has size 1. */
typedef struct {
    int size[LEVELS];
    int64_t pitch[LEVELS];
    int64_t offset; /* of the first element, from an aligned address */
    int64_t image_pitch;
    int element_bytes;
} operand_t;

typedef struct {
    const request_t *request;
    gpu_traits_t traits;
    bool specialised, backward, channels_inner;
    int sum_bytes;
    axis_t axes[LEVELS]; /* of the three spatial levels */
    operand_t source, target;
} gpu_layer_t;

/* `g` is the problem's geometry, or a variant's rewriting of it. */
gpu_layer_t gpu_layer(const request_t *request, const geometry_t *g);

/* Whether an axis only copies each source to its own target. */
bool is_untouched(const gpu_layer_t *layer, int level);

/* Why no variant that gathers each target's sources can take the layer, or NULL. */
const char *refuse_gather(const gpu_layer_t *layer);

/* Why the layer cannot be cut into blocks for kernels/gpu/block.h, or NULL. */
const char *refuse_blocks(const gpu_layer_t *layer);

/* The most neighbours on a level that make aligned packets throughout a tensor. It is a power of
 * two that divides every number that has been ORed into `multiples`. */
int packet_elements(const gpu_layer_t *layer, const operand_t *tensor, int level,
                    int64_t multiples);

/* The same for both tensors at once. */
int shared_packet_elements(const gpu_layer_t *layer, int level);

/* The product of a number for each level; INT64_MAX if that overflows. */
int64_t volume(const int *sizes);

/* The launch that gives each block a group. */
pass_t pass_over_blocks(const gpu_layer_t *layer, const int *block, int group);

#endif
