/* Layers that are written in JSON. */
#ifndef CLI_JSON_LAYER_H
#define CLI_JSON_LAYER_H

#include <clpool.h>
#include <jansson.h>

/* clpool_desc_parse() on the members of an object. `api` is NULL, or one argument more. */
clpool_status parse_json_arguments(clpool_desc *desc, const char *like, const char *api,
                                   json_t *args, clpool_error *error);

#endif
