#include "each_layer.h"

#include "layer_file.h"
#include "report.h"

#include <string.h>

static bool describes_a_layer(const layer_options *o)
{
    return o->shape || o->dtype || o->channels_first || o->channels_last || o->like ||
           o->settings.count > 0 || o->parameters.count > 0;
}

static clpool_array_layer listed_layer(const layer_file *file, size_t index)
{
    clpool_array_layer layer = {
        .desc = file->layers[index].desc, .batch_axes = 1, .quirks = file->details[index].quirks};
    clpool_resolved resolved;
    clpool_error error;
    require(clpool_resolve(&layer.desc, &resolved, &error), &error);
    layer.input.ndim = layer.output.ndim = layer.desc.ndim;
    memcpy(layer.input.size, resolved.desc.shape, sizeof resolved.desc.shape);
    memcpy(layer.output.size, resolved.output_shape, sizeof resolved.output_shape);
    return layer;
}

void for_each_layer(const command *self, const layer_options *options, char **operands, bool json,
                    layer_action *act, void *user)
{
    const char *path = operands[0];
    if (!path) {
        const clpool_array_layer layer = layer_describe(options, layer_arrays(options));
        json_t *result = act(&layer, options->like, user);
        if (json)
            print_json(result);
        return;
    }
    const char *dot = strrchr(path, '.');
    if (describes_a_layer(options) || (dot && strcmp(dot, ".npy") == 0))
        refuse_operand(self, path, LAYER_FILE_OPERAND);
    if (operands[1])
        refuse_operand(self, operands[1], 1);
    layer_file file = layer_file_read(path);
    json_t *results = allocated(json_array());
    for (size_t i = 0; i < file.count; i++) {
        const char *name = file.layers[i].name;
        const clpool_array_layer layer = listed_layer(&file, i);
        if (!json) {
            printf("%s== %s ==\n", i > 0 ? "\n" : "", name);
            fflush(stdout);
        }
        json_t *result = act(&layer, file.details[i].like, user);
        if (json) {
            json_t *named = allocated(json_pack("{ss}", "name", name));
            json_object_update_new(named, result);
            json_array_append_new(results, named);
        }
    }
    if (json)
        print_json(json_pack("{si sO}", "version", 1, "layers", results));
    json_decref(results);
    layer_file_release(&file);
}

static json_t *time_layer(const clpool_array_layer *layer, const char *like, void *user)
{
    (void)like;
    timing_settings *s = user;
    if (!s->context) {
        s->params = plan_params(&s->plan);
        s->params.direction = s->backward ? CLPOOL_BACKWARD : CLPOOL_FORWARD;
        s->context = open_context(&s->device);
    }
    return s->act(layer, s);
}

int time_each_layer(const command *self, const option *rows, timing_settings s, char **words)
{
    layer_options layer = {0};
    const option_group groups[] = {{"Options", rows, &s}, layer_group(&layer),
                                   shape_group(&layer),   device_group(&s.device),
                                   plan_group(&s.plan),   {0}};
    parse_options(self, groups, words, ANY_OPERANDS);
    for_each_layer(self, &layer, words, s.json, time_layer, &s);
    clpool_context_destroy(&s.context);
    return EXIT_SUCCESS;
}
