/* Layers that are written in JSON. */
#ifndef CLI_JSON_LAYER_H
#define CLI_JSON_LAYER_H

#include <clpool.h>
#include <jansson.h>

/* clpool_desc_parse() on the members of an object. `quirks` may be NULL. */
clpool_status parse_json_arguments(clpool_desc *desc, const char *like, json_t *args,
                                   clpool_quirks *quirks, clpool_error *error);

/* The same for a layer file of version 1, whose arguments keep the meaning that they had in clpool
 * 0.1.0: onnxruntime with no version is 1.24, and a list of one number serves every axis. */
clpool_status parse_stored_arguments(clpool_desc *desc, const char *like, json_t *args,
                                     clpool_quirks *quirks, clpool_error *error);

#endif
