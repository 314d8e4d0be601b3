#include "cli/fpga/sizes.h"

#include "cli/layer_options.h"
#include "cli/report.h"
#include "shape.h"

#include <stdlib.h>
#include <string.h>

#define SIZES_BELOW 3

/* Lowers each spatial size by `amount`, as far as its range goes. Says whether any could move. */
static bool shrink(const layer_file *file, size_t index, int64_t amount, int64_t *shape)
{
    const clpool_desc *listed = &file->layers[index].desc;
    const int first = shape_index_of_axis(listed, 0);
    bool moved = false;
    for (int dim = first; dim < first + listed->ndim - 2; dim++) {
        const int64_t room = shape[dim] - file->details[index].min_shape[dim];
        shape[dim] -= amount < room ? amount : room;
        moved |= room > 0;
    }
    return moved;
}

/* A size that the layer's own arguments rule out is passed over. */
static void add_sizes_below(sized_layers *sized, const layer_file *file, size_t index, int steps)
{
    clpool_fpga_layer layer = file->layers[index];
    int64_t shape[CLPOOL_MAX_DIMS];
    memcpy(shape, layer.desc.shape, sizeof shape);
    for (int step = 0; step < steps; step++) {
        if (!shrink(file, index, step < SIZES_BELOW ? 1 : INT64_MAX, shape))
            return;
        if (layer_file_resize(file, index, shape, &layer.desc, NULL) != CLPOOL_OK)
            continue;
        sized->layers[sized->count] = layer;
        sized->layers[sized->count++].name =
            formatted("%s at %s", layer.name, format_shape(shape, layer.desc.ndim));
    }
}

sized_layers sized_layers_of(const layer_file *file, bool with_smallest)
{
    const int steps = SIZES_BELOW + with_smallest;
    sized_layers sized = {
        .count = file->count,
        .layers = allocated(calloc(file->count * (size_t)(steps + 1), sizeof *sized.layers))};
    memcpy(sized.layers, file->layers, file->count * sizeof *sized.layers);
    for (size_t i = 0; i < file->count; i++)
        add_sizes_below(&sized, file, i, steps);
    return sized;
}
