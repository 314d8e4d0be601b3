/* The options that describe a layer. Their values reach clpool_desc_parse() as text, so the command
 * line holds no pooling rule of its own. */
#ifndef CLI_LAYER_OPTIONS_H
#define CLI_LAYER_OPTIONS_H

#include "options.h"

#include <clpool.h>

#define MAX_LAYER_PARAMETERS 24

typedef struct {
    const char *shape;
    const char *dtype;
    bool channels_first;
    bool channels_last;
    const char *like;
    word_list settings;                           /* the bare name=value words */
    const char *parameters[MAX_LAYER_PARAMETERS]; /* --kernel and the like */
} layer_options;

/* --dtype, the layout, --like, name=value, and each of clpool's own parameters. */
option_group layer_group(layer_options *options);

/* --shape, for a command that reads no tensor. It goes right after layer_group(). */
option_group shape_group(layer_options *options);

/* Only the type, the layout if one was named, and the shape, which must have been given. */
clpool_desc layer_tensor(const layer_options *options);

/* The type of --dtype, or else `fallback`. */
clpool_type layer_type(const layer_options *options, clpool_type fallback);

/* The layout that was named, or CLPOOL_LAYOUT_UNSET. */
clpool_layout layer_layout(const layer_options *options);

/* The NULL-terminated "name=value" list for clpool_desc_parse(). */
typedef struct {
    const char *words[MAX_LISTED_WORDS + MAX_LAYER_PARAMETERS + 1];
    char *owned[MAX_LAYER_PARAMETERS];
} layer_arguments;

layer_arguments layer_arguments_create(const layer_options *options);
void layer_arguments_destroy(layer_arguments *arguments);

/* `tensor` with the pooling parameters put in. It fails if the library refuses them. */
clpool_desc layer_describe(const layer_options *options, clpool_desc tensor);

/* "channels-first" or "channels-last". */
const char *layout_name(clpool_layout layout);

/* A shape such as "16x288x35x35". */
typedef struct {
    char text[CLPOOL_MAX_DIMS * 21];
} shape_text;

shape_text format_shape(const int64_t *shape, int ndim);

#endif
