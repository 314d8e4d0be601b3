/* For the commands that take either one layer, as options, or a layer file. */
#ifndef CLI_EACH_LAYER_H
#define CLI_EACH_LAYER_H

#include "device_options.h"
#include "layer_options.h"

#include <jansson.h>

/* Returns the layer's result as a JSON object, or prints it as text and returns NULL. */
typedef json_t *layer_action(const clpool_array_layer *layer, const char *like, void *user);

/* Acts on each layer of the file in `operands`, or else on the layer of the options. Every
 * layer is checked before the first action. With `json` it prints the results, which for a file go
 * in a list, "layers". */
void for_each_layer(const command *self, const layer_options *options, char **operands, bool json,
                    layer_action *act, void *user);

/* The settings of a command that times each layer on a device. */
typedef struct timing_settings {
    json_t *(*act)(const clpool_array_layer *layer, const struct timing_settings *s);
    bool backward, no_baselines, json;
    double seconds;
    device_options device;
    plan_options plan;
    /* These two are made for the first layer, once every layer has been checked. */
    clpool_context *context;
    clpool_plan_params params;
} timing_settings;

/* Runs such a command, whose own options are `rows`. */
int time_each_layer(const command *self, const option *rows, timing_settings s, char **words);

#endif
