/* Where a descriptor's shape has its channels and its spatial axes. The library and the command
 * both include it. */
#ifndef CLPOOL_SHAPE_H
#define CLPOOL_SHAPE_H

#include "clpool/desc.h"

static inline int shape_index_of_channels(const clpool_desc *desc)
{
    return desc->layout == CLPOOL_CHANNELS_LAST ? desc->ndim - 1 : 1;
}

/* Of spatial axis 0, 1 or 2. */
static inline int shape_index_of_axis(const clpool_desc *desc, int axis)
{
    return axis + (desc->layout == CLPOOL_CHANNELS_LAST ? 1 : 2);
}

static inline int64_t input_size(const clpool_desc *desc, int axis)
{
    return desc->shape[shape_index_of_axis(desc, axis)];
}

#endif
