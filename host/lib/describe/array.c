/* Turns a framework's array, which may have no batch axis or several, into a descriptor with one.
 */
#include "base/numbers.h"
#include "base/type.h"
#include "describe/parse.h"
#include "describe/quirks.h"
#include "resolve/steps.h"
#include "resolve/view.h"

#include <inttypes.h>
#include <string.h>

#define BLOCKED_SHAPE \
    "with channel_block, an array's shape is N, ceil(C / block), the spatial axes and the block"

static clpool_status flatten_shape(const clpool_shape *shape, int batch_axes, clpool_desc *desc,
                                   clpool_error *error)
{
    int64_t bound = 1; /* empty axes count as 1, so that they cannot hide an overflow */
    desc->shape[0] = 1;
    for (int i = 0; i < batch_axes; i++) {
        bound = saturating_product(bound, max64(shape->size[i], 1));
        if (shape->size[i] < 0 || bound > CLPOOL_MAX_ELEMENTS)
            return INVALID(error, "the batch size must be 0 to 2^56, but shape[%d] is %" PRId64, i,
                           shape->size[i]);
        desc->shape[0] *= shape->size[i];
    }
    for (int i = batch_axes; i < shape->ndim; i++) {
        if (shape->size[i] < 1 || shape->size[i] > CLPOOL_MAX_EXTENT)
            return INVALID(error, "shape[%d] is %" PRId64 "; it must be 1 to 2^30", i,
                           shape->size[i]);
        desc->shape[i - batch_axes + 1] = shape->size[i];
    }
    return CLPOOL_OK;
}

/* Replaces the batch axes' strides by one, which is possible only if the images are evenly spaced.
 */
static clpool_status flatten_strides(const char *name, const clpool_shape *shape,
                                     const int64_t *strides, int batch_axes, int64_t *flat,
                                     clpool_error *error)
{
    memcpy(flat + 1, strides + batch_axes, (size_t)(shape->ndim - batch_axes) * sizeof *flat);
    flat[0] = batch_axes > 0 ? strides[batch_axes - 1] : 0;
    int64_t images = 1;
    for (int i = batch_axes - 1; i >= 0 && images > 0; images *= shape->size[i--]) {
        if (shape->size[i] <= 1)
            continue;
        if (images == 1)
            flat[0] = strides[i];
        if (strides[i] % images != 0 || strides[i] / images != flat[0])
            return INVALID(error,
                           "the %s's batch axes are not evenly spaced in memory, so they cannot be "
                           "taken as one; use a contiguous array",
                           name);
    }
    return CLPOOL_OK;
}

/* The output keeps the input's batch axes. Keras's global pooling may drop the spatial ones. */
static clpool_status find_output_shape(const call_t *call, clpool_array_layer *layer,
                                       clpool_error *error)
{
    clpool_resolved sized = {.desc = call->desc};
    TRY(resolve_input(&sized, error));
    TRY(resolve_windows(&sized.desc, error));
    TRY(resolve_output(&sized, error));
    clpool_shape *output = &layer->output;
    for (; output->ndim < call->batch_axes; output->ndim++)
        output->size[output->ndim] = layer->input.size[output->ndim];
    for (int i = 1; i < sized.desc.ndim; i++)
        if (i == shape_index_of_channels(&sized.desc) || !call->choice[ROLE_DROP_AXES])
            output->size[output->ndim++] = sized.output_shape[i];
    return CLPOOL_OK;
}

static clpool_status set_output_strides(const clpool_arrays *arrays, clpool_array_layer *layer,
                                        clpool_error *error)
{
    clpool_desc *desc = &layer->desc;
    int64_t *flat = desc->output_strides;
    TRY(flatten_strides("output", &layer->output, arrays->output_strides, layer->batch_axes, flat,
                        error));
    /* A dropped axis has one element, so any stride serves it. */
    for (int i = 2; i < desc->ndim && layer->output.ndim < layer->input.ndim; i++)
        flat[i] = flat[1];
    return CLPOOL_OK;
}

clpool_status clpool_array_parse(const clpool_arrays *arrays, const char *like,
                                 const char *const *arguments, clpool_array_layer *layer,
                                 clpool_error *error)
{
    if (!arrays || !layer)
        return INVALID(error, "the arrays and the result must not be NULL");
    const clpool_shape *shape = &arrays->input;
    if (shape->ndim < 0 || shape->ndim > CLPOOL_MAX_ARRAY_DIMS)
        return INVALID(error, "the input has %d dimensions; the limit is %d", shape->ndim,
                       CLPOOL_MAX_ARRAY_DIMS);
    arguments_t split;
    match_t match;
    TRY(split_arguments(arguments, &split, error));
    /* The blocks of a blocked array are one more batch axis, which no framework knows of. */
    const bool is_blocked = find_value(&split, "channel_block") != NULL;
    if (is_blocked && shape->ndim < 4)
        return INVALID(error, BLOCKED_SHAPE ", but this one has only %d dimensions", shape->ndim);
    TRY(find_function(like, &split, shape->ndim - is_blocked, true, &match, error));
    match.batch_axes += is_blocked;

    clpool_desc tensor = {.type = arrays->type,
                          .layout = is_blocked ? CLPOOL_CHANNELS_LAST : arrays->layout,
                          .ndim = match.rank + 2};
    call_t call;
    TRY(flatten_shape(shape, match.batch_axes, &tensor, error));
    int64_t strides[CLPOOL_MAX_DIMS] = {0};
    TRY(flatten_strides("input", shape, arrays->input_strides, match.batch_axes, strides, error));
    if (!is_blocked) /* No framework's rule for its own layouts applies to a blocked one. */
        memcpy(tensor.input_strides, strides, sizeof strides);
    TRY(parse_match(&tensor, &match, &split, &call, error));
    if (is_blocked && call.desc.channel_block != shape->size[shape->ndim - 1])
        return INVALID(error, BLOCKED_SHAPE ", but this one ends in %" PRId64 " and not %d",
                       shape->size[shape->ndim - 1], call.desc.channel_block);
    call.desc.channel_block = 0;
    memcpy(call.desc.input_strides, strides, sizeof strides);

    clpool_array_layer result = {
        .desc = call.desc,
        .input = *shape,
        .batch_axes = match.batch_axes,
        .rounding_depends_on_strides = match.function->rounding_depends_on_strides && !is_blocked &&
                                       type_info(tensor.type)->is_integer &&
                                       type_info(clpool_output_type(&call.desc))->is_integer,
        .quirks = quirks_of(&call),
        .is_blocked = is_blocked,
    };
    clpool_error cause;
    if (find_output_shape(&call, &result, &cause) != CLPOOL_OK)
        return FAIL(error, cause.status, "%s (the input is taken as channels-%s)", cause.message,
                    call.desc.layout == CLPOOL_CHANNELS_LAST ? "last" : "first");
    TRY(set_output_strides(arrays, &result, error));
    *layer = result;
    return CLPOOL_OK;
}
