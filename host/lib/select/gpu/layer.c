#include "select/gpu/layer.h"

#include "base/numbers.h"
#include "base/type.h"

#include <stdlib.h>

/* With run-time binding, a smaller image is not worth a second program for its packets. */
#define SMALL_IMAGE 2048
/* This keeps the positions of a tile's sources within an int. */
#define LONGEST_STEP (1 << 24)

static operand_t operand_of(const gpu_layer_t *layer, const geometry_t *g, pitches_t p,
                            bool is_input)
{
    const problem_t *problem = layer->request->problem;
    const int inner = layer->channels_inner ? g->channels : 1;
    operand_t tensor = {
        .size = {[LEVEL_OUTER] = g->channels / inner, [LEVEL_INNER] = inner},
        .image_pitch = p.n,
        .element_bytes =
            type_info(is_input == layer->backward ? problem->target_type : problem->type)->size};
    for (int level = 0; level < LEVELS; level++)
        tensor.pitch[level] = level_pitch(p, g->channels == inner, level);
    for (int level = LEVEL_D; level <= LEVEL_W; level++) {
        const axis_t a = layer->axes[level];
        const int cropped = layer->backward ? a.crop_begin + a.crop_end : 0;
        tensor.size[level] = is_input ? a.size + cropped : a.outputs;
    }
    return tensor;
}

gpu_layer_t gpu_layer(const request_t *request, const geometry_t *g)
{
    const problem_t *problem = request->problem;
    const pitches_t input = problem->backward ? g->target : g->source;
    gpu_layer_t layer = {
        .request = request,
        .traits = gpu_traits(request->device),
        .specialised = request->specialised,
        .backward = problem->backward,
        .channels_inner = g->channels > 1 && llabs(input.c) <= llabs(input.w),
        .sum_bytes = problem_sum_size(problem),
        .axes = {[LEVEL_D] = g->d, [LEVEL_H] = g->h, [LEVEL_W] = g->w},
    };
    layer.source = operand_of(&layer, g, g->source, !layer.backward);
    layer.target = operand_of(&layer, g, g->target, layer.backward);
    layer.source.offset = problem->crop_offset;
    return layer;
}

bool is_untouched(const gpu_layer_t *layer, int level)
{
    const axis_t a = layer->axes[level];
    return a.window == 1 && a.stride == 1 && a.pad_begin == 0 && a.outputs == a.size &&
           layer->source.size[level] == layer->target.size[level];
}

const char *refuse_gather(const gpu_layer_t *layer)
{
    for (int level = LEVEL_D; level <= LEVEL_W; level++) {
        const axis_t a = layer->axes[level];
        if (a.outputs > 1 && max64(a.stride, axis_span(a)) > LONGEST_STEP)
            return "a window or a stride is too long";
    }
    return volume(layer->target.size) == 0 ? "there are no channels" : NULL;
}

static bool planes_are_evenly_spaced(const operand_t *tensor)
{
    return tensor->image_pitch == tensor->size[LEVEL_OUTER] * tensor->pitch[LEVEL_OUTER];
}

const char *refuse_blocks(const gpu_layer_t *layer)
{
    if (!planes_are_evenly_spaced(&layer->source) || !planes_are_evenly_spaced(&layer->target))
        return "the planes are not evenly spaced";
    return refuse_gather(layer);
}

int packet_elements(const gpu_layer_t *layer, const operand_t *tensor, int level, int64_t multiples)
{
    if (!layer->request->aligned || tensor->pitch[level] != 1)
        return 1;
    const int64_t whole = PACKET_BYTES / tensor->element_bytes;
    int64_t bits = whole | multiples | tensor->size[level] | tensor->offset | tensor->image_pitch;
    for (int other = 0; other < LEVELS; other++)
        if (other != level && tensor->size[other] > 1)
            bits |= tensor->pitch[other];
    const int64_t elements = bits & -bits;
    const bool large = max64(volume(layer->source.size), volume(layer->target.size)) >= SMALL_IMAGE;
    return layer->specialised || (elements == whole && large) ? (int)elements : 1;
}

int shared_packet_elements(const gpu_layer_t *layer, int level)
{
    return packet_elements(layer, &layer->target, level,
                           packet_elements(layer, &layer->source, level, PACKET_BYTES));
}

int64_t volume(const int *sizes)
{
    int64_t product = 1;
    for (int level = 0; level < LEVELS; level++)
        product = saturating_product(product, sizes[level]);
    return product;
}

pass_t pass_over_blocks(const gpu_layer_t *layer, const int *block, int group)
{
    pass_t pass = {.kernel = "pool",
                   .units_per_image = layer->target.size[LEVEL_OUTER],
                   .units_per_group = block[LEVEL_OUTER],
                   .group_size = group};
    for (int level = LEVEL_D; level < LEVELS; level++)
        pass.units_per_image *= ceil_div(layer->target.size[level], block[level]);
    return pass;
}
