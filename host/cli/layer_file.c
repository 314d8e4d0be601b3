#include "layer_file.h"

#include "input.h"
#include "json_layer.h"
#include "reference/elements.h"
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
    const char *listed = formatted(", %s, ", keys);
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value)
        if (strchr(key, ',') || !strstr(listed, formatted(", %s, ", key)))
            fail("%s: unknown key \"%s\"; the keys are %s", place, key, keys);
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

/* Returns how many sizes there are. */
static int read_shape(const json_t *object, const char *key, int64_t *shape, const char *place)
{
    const json_t *sizes = json_object_get(object, key);
    if (json_array_size(sizes) < 3 || json_array_size(sizes) > CLPOOL_MAX_DIMS)
        fail("%s: \"%s\" must be a list of 3 to 5 sizes, with the batch and the channels", place,
             key);
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const json_t *size = json_array_get(sizes, i);
        if (!json_is_integer(size) || json_integer_value(size) < 0)
            fail("%s: \"%s\"[%zu] must be a whole number; for a size that varies, give the "
                 "largest in \"shape\" and the smallest in \"min_shape\"",
                 place, key, i);
        shape[i] = json_integer_value(size);
    }
    return (int)json_array_size(sizes);
}

/* Puts a layer's arguments into a descriptor that has its tensor. `quirks` may be NULL. */
static clpool_status apply_arguments(const layer_details *details, clpool_desc *desc,
                                     clpool_quirks *quirks, clpool_error *error)
{
    const clpool_status status =
        parse_stored_arguments(desc, details->like, details->args, quirks, error);
    return status == CLPOOL_OK ? clpool_resolve(desc, &(clpool_resolved){0}, error) : status;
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

static clpool_desc read_desc(const json_t *object, layer_details *details, const char *place)
{
    clpool_desc desc = {.layout = read_layout(optional_text(object, "layout", place), place)};
    desc.ndim = read_shape(object, "shape", desc.shape, place);
    details->args = json_object_get(object, "args");
    if (!json_is_object(details->args))
        fail("%s: \"args\" must be an object of the layer's arguments", place);
    details->like = optional_text(object, "like", place);
    clpool_error error;
    if (clpool_type_parse(required_text(object, "dtype", place), &desc.type, &error) != CLPOOL_OK ||
        apply_arguments(details, &desc, &details->quirks, &error) != CLPOOL_OK)
        fail("%s: %s", place, error.message);
    return desc;
}

/* 0 if the key is missing or null. */
static int read_bits(const json_t *object, clpool_type type, const char *place)
{
    const json_t *bits = json_object_get(object, "bits");
    if (!bits || json_is_null(bits))
        return 0;
    const int most = 8 * (int)clpool_type_size(type);
    if (!type_is_integer(type))
        fail("%s: \"bits\" goes with an integer type, not %s", place, clpool_type_name(type));
    if (json_integer_value(bits) < 2 || json_integer_value(bits) > most)
        fail("%s: \"bits\" must be a whole number from 2 to %d for %s", place, most,
             clpool_type_name(type));
    return (int)json_integer_value(bits);
}

clpool_status layer_file_resize(const layer_file *file, size_t index, const int64_t *shape,
                                clpool_desc *desc, clpool_error *error)
{
    const clpool_desc *listed = &file->layers[index].desc;
    *desc = (clpool_desc){.type = listed->type, .layout = listed->layout, .ndim = listed->ndim};
    memcpy(desc->shape, shape, sizeof desc->shape);
    return apply_arguments(&file->details[index], desc, NULL, error);
}

static void read_range(const layer_file *file, size_t index, const json_t *object,
                       const char *place)
{
    const clpool_desc *largest = &file->layers[index].desc;
    int64_t *min_shape = file->details[index].min_shape;
    const json_t *given = json_object_get(object, "min_shape");
    const char *key = given && !json_is_null(given) ? "min_shape" : "shape";
    bool within = read_shape(object, key, min_shape, place) == largest->ndim;
    for (int i = 0; i < CLPOOL_MAX_DIMS; i++)
        within &= min_shape[i] <= largest->shape[i];
    if (!within)
        fail("%s: \"min_shape\" must have as many sizes as \"shape\", and none larger", place);
    clpool_error error;
    if (layer_file_resize(file, index, min_shape, &(clpool_desc){0}, &error) != CLPOOL_OK)
        fail("%s, at its \"min_shape\": %s", place, error.message);
}

static void read_layer(const layer_file *file, size_t index, json_t *object, const char *path)
{
    const char *place = formatted("%s: layers[%zu]", path, index);
    check_keys(
        object,
        "name, shape, min_shape, dtype, bits, layout, like, args, input_stream, output_stream",
        place);
    clpool_fpga_layer *layer = &file->layers[index];
    layer->name = required_text(object, "name", place);
    place = formatted("%s: layer '%s'", path, layer->name);
    layer->desc = read_desc(object, &file->details[index], place);
    layer->bits = read_bits(object, layer->desc.type, place);
    layer->input_stream = optional_text(object, "input_stream", place);
    layer->output_stream = optional_text(object, "output_stream", place);
    read_range(file, index, object, place);
}

layer_file layer_file_read(const char *path)
{
    layer_file file = {.root = read_json_file(path)};
    /* The version comes first, since a later one may have other keys. */
    const json_t *version = json_object_get(file.root, "version");
    if (json_is_object(file.root) && json_number_value(version) != LAYER_FILE_VERSION)
        fail("%s: \"version\" must be the number %d, the only one that this clpool reads", path,
             LAYER_FILE_VERSION);
    check_keys(file.root, "version, layers", path);
    json_t *layers = json_object_get(file.root, "layers");
    file.count = json_array_size(layers);
    if (file.count == 0)
        fail("%s: \"layers\" must be a list of at least one layer", path);
    file.layers = allocated(calloc(file.count, sizeof *file.layers));
    file.details = allocated(calloc(file.count, sizeof *file.details));
    json_t *names = allocated(json_object());
    for (size_t i = 0; i < file.count; i++) {
        read_layer(&file, i, json_array_get(layers, i), path);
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
    free(file->details);
    json_decref(file->root);
    *file = (layer_file){0};
}
