/* The options that describe a layer. Their values reach clpool_desc_parse() as text, so the command
 * line holds no pooling rule of its own. */
#ifndef CLI_LAYER_OPTIONS_H
#define CLI_LAYER_OPTIONS_H

#include "options.h"

#include <clpool.h>

typedef struct {
    const char *shape;
    const char *dtype;
    bool channels_first;
    bool channels_last;
    const char *like;
    word_list settings;   /* the bare name=value words */
    word_list parameters; /* --kernel and the like */
} layer_options;

/* --dtype, the layout, --like, name=value, and each of clpool's own parameters. */
option_group layer_group(layer_options *options);

/* --shape, for a command that reads no tensor. It goes right after layer_group(). */
option_group shape_group(layer_options *options);

/* The type, the layout if one was named, and the shape, which must have been given. */
clpool_arrays layer_arrays(const layer_options *options);

/* The type of --dtype, or else `fallback`. */
clpool_type layer_type(const layer_options *options, clpool_type fallback);

/* The layout that was named, or CLPOOL_LAYOUT_UNSET. */
clpool_layout layer_layout(const layer_options *options);

/* The layer that the options make of these arrays. It fails if the library refuses them. */
clpool_array_layer layer_describe(const layer_options *options, clpool_arrays arrays);

/* "channels-first" or "channels-last". */
const char *layout_name(clpool_layout layout);

/* A shape such as "16x288x35x35". */
const char *format_shape(const int64_t *shape, int ndim);

/* "float32", or "uint8 to float16". */
const char *format_types(const clpool_desc *desc);

#endif
