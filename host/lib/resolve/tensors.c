/* Resolves the shapes and strides of the input and the output. */
#include "base/error.h"
#include "base/numbers.h"
#include "resolve/steps.h"
#include "resolve/view.h"

#include <inttypes.h>
#include <string.h>

/* Checks that a tensor is within the limits, and makes unset strides dense. */
static clpool_status resolve_strides(const char *name, int ndim, const int64_t *shape,
                                     int64_t *strides, int64_t *elements, clpool_error *error)
{
    const bool dense = !any_set(strides, ndim);
    int64_t dense_stride = 1;
    int64_t reach = 0;
    *elements = 1;
    for (int i = ndim - 1; i >= 0; i--) {
        if (dense)
            strides[i] = dense_stride;
        if (strides[i] < -CLPOOL_MAX_ELEMENTS || strides[i] > CLPOOL_MAX_ELEMENTS)
            return INVALID(error, "%s_strides[%d] is %" PRId64 "; the limit is 2^56", name, i,
                           strides[i]);
        const int64_t steps = max64(shape[i] - 1, 0);
        reach += min64(saturating_product(steps, imaxabs(strides[i])), CLPOOL_MAX_ELEMENTS);
        dense_stride = saturating_product(dense_stride, steps + 1);
        if (dense_stride > CLPOOL_MAX_ELEMENTS || reach >= CLPOOL_MAX_ELEMENTS)
            return INVALID(error, "the %s spans more than 2^56 elements, which is the limit", name);
        *elements *= shape[i];
    }
    return CLPOOL_OK;
}

clpool_status resolve_input(clpool_resolved *layer, clpool_error *error)
{
    clpool_desc *desc = &layer->desc;
    if (desc->ndim < 3 || desc->ndim > CLPOOL_MAX_DIMS)
        return INVALID(error,
                       "ndim is %d; a tensor has a batch, channels and 1 to 3 spatial axes, so 3 "
                       "to 5 dimensions",
                       desc->ndim);
    if (desc->layout == CLPOOL_LAYOUT_UNSET)
        desc->layout = CLPOOL_CHANNELS_FIRST;
    if (desc->shape[0] < 0 || desc->shape[0] > CLPOOL_MAX_ELEMENTS)
        return INVALID(error, "the batch size, shape[0], is %" PRId64 "; it must be 0 to 2^56",
                       desc->shape[0]);
    for (int i = 1; i < desc->ndim; i++)
        if (desc->shape[i] < 1 || desc->shape[i] > CLPOOL_MAX_EXTENT)
            return INVALID(error, "shape[%d] is %" PRId64 "; it must be 1 to 2^30", i,
                           desc->shape[i]);
    if (any_set(desc->shape + desc->ndim, CLPOOL_MAX_DIMS - desc->ndim))
        return INVALID(error, "shape has more than ndim = %d entries", desc->ndim);
    return resolve_strides("input", desc->ndim, desc->shape, desc->input_strides,
                           &layer->input_elements, error);
}

clpool_status check_channel_block(int64_t block, clpool_error *error)
{
    if (block != 4 && block != 8 && block != 16 && block != 32)
        return INVALID(error, "channel_block is %" PRId64 "; it must be 4, 8, 16 or 32", block);
    return CLPOOL_OK;
}

/* Channels never mix, so each block of them is a channels-last image of its own. */
clpool_status resolve_channel_blocks(clpool_resolved *layer, const clpool_desc *given,
                                     clpool_error *error)
{
    clpool_desc *desc = &layer->desc;
    layer->channel_blocks = 1;
    if (desc->channel_block == 0)
        return CLPOOL_OK;
    TRY(check_channel_block(desc->channel_block, error));
    if (any_set(given->input_strides, desc->ndim) || any_set(given->output_strides, desc->ndim))
        return INVALID(error, "channel_block takes dense tensors. To give strides, describe the "
                              "tensors as channels-last, with an image for each block");
    const int64_t channels = desc->shape[shape_index_of_channels(desc)];
    for (int axis = 0; axis < desc->ndim - 2; axis++)
        desc->shape[1 + axis] = input_size(desc, axis);
    layer->channel_blocks = ceil_div(channels, desc->channel_block);
    desc->shape[0] *= layer->channel_blocks;
    desc->shape[desc->ndim - 1] = desc->channel_block;
    desc->layout = CLPOOL_CHANNELS_LAST;
    desc->channel_block = 0;
    memset(desc->input_strides, 0, sizeof desc->input_strides);
    return resolve_input(layer, error);
}

clpool_status resolve_output(clpool_resolved *layer, clpool_error *error)
{
    clpool_desc *desc = &layer->desc;
    const bool adaptive = desc->adaptive_output[0] != 0;
    memcpy(layer->output_shape, desc->shape, sizeof desc->shape);
    for (int axis = 0; axis < desc->ndim - 2; axis++)
        layer->output_shape[shape_index_of_axis(desc, axis)] =
            adaptive ? desc->adaptive_output[axis] : desc->output_size[axis];
    return resolve_strides("output", desc->ndim, layer->output_shape, desc->output_strides,
                           &layer->output_elements, error);
}
