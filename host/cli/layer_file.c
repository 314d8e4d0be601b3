#include "layer_file.h"

#include "input.h"
#include "json_layer.h"
#include "report.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LAYER_FILE_VERSION 1

/* `keys` is a list with ", " between them. `place` says where the object is. */
static void check_keys(json_t *object, const char *keys, const char *place)
{
    if (!json_is_object(object))
        fail("%s: expected an object with the keys %s", place, keys);
    char *listed = formatted(", %s, ", keys);
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        char *wanted = formatted(", %s, ", key);
        if (strchr(key, ',') || !strstr(listed, wanted))
            fail("%s: unknown key \"%s\"; the keys are %s", place, key, keys);
        free(wanted);
    }
    free(listed);
}

/* A missing key and null both give NULL. */
static const char *optional_text(const json_t *object, const char *key, const char *place)
{
    const json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value))
        return NULL;
    if (json_string_length(value) == 0)
        fail("%s: \"%s\" must be a string that is not empty", place, key);
    for (const char *c = json_string_value(value); *c; c++)
        if (iscntrl((unsigned char)*c))
            fail("%s: \"%s\" has a control character", place, key);
    return json_string_value(value);
}

static const char *required_text(const json_t *object, const char *key, const char *place)
{
    const char *text = optional_text(object, key, place);
    if (!text)
        fail("%s: \"%s\" is missing", place, key);
    return text;
}

static void read_shape(const json_t *sizes, clpool_desc *desc, const char *place)
{
    if (json_array_size(sizes) < 3 || json_array_size(sizes) > CLPOOL_MAX_DIMS)
        fail("%s: \"shape\" must be a list of 3 to 5 sizes, with the batch and the channels",
             place);
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const json_t *size = json_array_get(sizes, i);
        if (!json_is_integer(size) || json_integer_value(size) < 0)
            fail("%s: \"shape\"[%zu] must be a whole number; for a size that varies, give the "
                 "largest",
                 place, i);
        desc->shape[desc->ndim++] = json_integer_value(size);
    }
}

static clpool_layout read_layout(const char *name, const char *place)
{
    if (!name)
        return CLPOOL_LAYOUT_UNSET;
    if (strcmp(name, "channels_first") == 0)
        return CLPOOL_CHANNELS_FIRST;
    if (strcmp(name, "channels_last") != 0)
        fail("%s: \"layout\" must be channels_first or channels_last, not \"%s\"", place, name);
    return CLPOOL_CHANNELS_LAST;
}

static clpool_desc read_desc(const json_t *object, const char *place)
{
    clpool_desc desc = {.layout = read_layout(optional_text(object, "layout", place), place)};
    read_shape(json_object_get(object, "shape"), &desc, place);
    json_t *args = json_object_get(object, "args");
    if (!json_is_object(args))
        fail("%s: \"args\" must be an object of the layer's arguments", place);
    const char *like = optional_text(object, "like", place);
    clpool_resolved resolved;
    clpool_error error;
    if (clpool_type_parse(required_text(object, "dtype", place), &desc.type, &error) != CLPOOL_OK ||
        parse_json_arguments(&desc, like, NULL, args, &error) != CLPOOL_OK ||
        clpool_resolve(&desc, &resolved, &error) != CLPOOL_OK)
        fail("%s: %s", place, error.message);
    return desc;
}

static clpool_fpga_layer read_layer(json_t *object, const char *path, size_t index)
{
    char *place = formatted("%s: layers[%zu]", path, index);
    check_keys(object, "name, shape, dtype, layout, like, args, input_stream, output_stream",
               place);
    clpool_fpga_layer layer = {.name = required_text(object, "name", place)};
    free(place);
    place = formatted("%s: layer '%s'", path, layer.name);
    layer.desc = read_desc(object, place);
    layer.input_stream = optional_text(object, "input_stream", place);
    layer.output_stream = optional_text(object, "output_stream", place);
    free(place);
    return layer;
}

layer_file layer_file_read(const char *path)
{
    layer_file file = {.root = read_json_file(path)};
    /* The version comes first, since a later one may have other keys. */
    const json_t *version = json_object_get(file.root, "version");
    if (json_is_object(file.root) && json_number_value(version) != LAYER_FILE_VERSION)
        fail("%s: \"version\" must be %d, the only one that this clpool reads", path,
             LAYER_FILE_VERSION);
    check_keys(file.root, "version, layers", path);
    json_t *layers = json_object_get(file.root, "layers");
    file.count = json_array_size(layers);
    if (file.count == 0)
        fail("%s: \"layers\" must be a list of at least one layer", path);
    file.layers = allocated(calloc(file.count, sizeof *file.layers));
    json_t *names = allocated(json_object());
    for (size_t i = 0; i < file.count; i++) {
        file.layers[i] = read_layer(json_array_get(layers, i), path, i);
        if (json_object_get(names, file.layers[i].name))
            fail("%s: two layers are named '%s'", path, file.layers[i].name);
        json_object_set_new(names, file.layers[i].name, json_null());
    }
    json_decref(names);
    return file;
}

void layer_file_release(layer_file *file)
{
    free(file->layers);
    json_decref(file->root);
    *file = (layer_file){0};
}
