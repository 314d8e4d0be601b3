/* A layer file: a network's pooling layers, as JSON.
 *
 *     {"version": 1, "layers": [{"name": "pool1", "shape": [1, 64, 56, 56], "dtype": "float32",
 *                                "layout": "channels_first", "like": "onnx", "args": {...}}]}
 *
 * "layout" and "like" may be left out. On an FPGA, "input_stream" and "output_stream" name streams.
 * Where sizes vary, "shape" has the largest, and "min_shape" the smallest.
 */
#ifndef CLI_LAYER_FILE_H
#define CLI_LAYER_FILE_H

#include <clpool.h>
#include <jansson.h>

/* What the file says of a layer, beyond what an FPGA image needs. */
typedef struct {
    int64_t min_shape[CLPOOL_MAX_DIMS]; /* the shape itself, unless it varies */
    const char *like;                   /* the framework that it follows, or NULL */
    json_t *args;
    clpool_quirks quirks; /* the bugs of that framework that it meets */
} layer_details;

typedef struct {
    size_t count; /* at least 1 */
    clpool_fpga_layer *layers;
    layer_details *details;
    json_t *root; /* owns the layers' strings */
} layer_file;

/* Each layer has a name of its own, and resolves. A failure names the file and the layer. */
layer_file layer_file_read(const char *path);
void layer_file_release(layer_file *file);

/* A layer for another shape. Its arguments are read again, as a preset's pads follow the sizes. */
clpool_status layer_file_resize(const layer_file *file, size_t index, const int64_t *shape,
                                clpool_desc *desc, clpool_error *error);

#endif
