#include "cli/verify/recorded.h"

#include "cli/json_layer.h"
#include "cli/report.h"
#include "reference/elements.h"
#include "reference/reference.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *text_field(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static bool read_shape(const json_t *object, const char *name, recorded_tensor *tensor,
                       clpool_error *error)
{
    const json_t *sizes = json_object_get(object, name);
    bool good = json_array_size(sizes) >= 3 && json_array_size(sizes) <= CLPOOL_MAX_DIMS;
    for (size_t i = 0; good && i < json_array_size(sizes); i++) {
        const json_t *size = json_array_get(sizes, i);
        tensor->shape[tensor->ndim++] = json_integer_value(size);
        good = json_is_integer(size) && json_integer_value(size) >= 0;
    }
    return good || check_failed(error, "\"%s\" must be a list of 3 to 5 sizes", name);
}

static bool is_value(const json_t *value, clpool_type type)
{
    const double number = json_number_value(value);
    if (type_is_integer(type))
        return json_is_number(value) && number == floor(number) && number >= type_lowest(type) &&
               number <= type_highest(type);
    const char *word = json_string_value(value);
    if (word)
        return strcmp(word, "nan") == 0 || strcmp(word + (*word == '-'), "inf") == 0;
    return json_is_number(value);
}

double recorded_value(const recorded_tensor *tensor, int64_t index)
{
    const json_t *value = json_array_get(tensor->values, (size_t)index);
    return json_is_string(value) ? strtod(json_string_value(value), NULL)
                                 : json_number_value(value);
}

/* `tensor` has its shape already. */
static bool read_values(const json_t *object, const char *name, clpool_type type,
                        recorded_tensor *tensor, clpool_error *error)
{
    double elements = 1;
    for (int i = 0; i < tensor->ndim; i++)
        elements *= (double)tensor->shape[i];
    tensor->values = json_object_get(object, name);
    if (!json_is_array(tensor->values) || (double)json_array_size(tensor->values) != elements)
        return check_failed(error, "\"%s\" must be a flat list of %g values", name, elements);
    for (size_t i = 0; i < json_array_size(tensor->values); i++)
        if (!is_value(json_array_get(tensor->values, i), type))
            return check_failed(error, "\"%s\"[%zu] is no value of %s", name, i,
                                clpool_type_name(type));
    return true;
}

static bool read_tensors(const json_t *object, recorded_case *c, clpool_error *error)
{
    if (!read_values(object, "input", c->type, &c->input, error) ||
        !read_shape(object, "output_shape", &c->output, error) ||
        !read_values(object, "expected", c->type, &c->output, error))
        return false;
    c->input_gradient = c->input;
    c->output_gradient = c->output;
    return !c->backward ||
           (read_values(object, "grad_output", c->type, &c->output_gradient, error) &&
            read_values(object, "grad_input", c->type, &c->input_gradient, error));
}

static bool read_layout(const json_t *object, recorded_case *c, clpool_error *error)
{
    static const char *const names[][CLPOOL_MAX_RANK] = {
        [CLPOOL_CHANNELS_FIRST] = {"NCW", "NCHW", "NCDHW"},
        [CLPOOL_CHANNELS_LAST] = {"NWC", "NHWC", "NDHWC"},
    };
    const char *given = text_field(object, "layout");
    const char *first = names[CLPOOL_CHANNELS_FIRST][c->input.ndim - 3];
    const char *last = names[CLPOOL_CHANNELS_LAST][c->input.ndim - 3];
    if (!given || (strcmp(given, first) != 0 && strcmp(given, last) != 0))
        return check_failed(error, "\"layout\" must be %s or %s", first, last);
    c->layout = strcmp(given, first) == 0 ? CLPOOL_CHANNELS_FIRST : CLPOOL_CHANNELS_LAST;
    return true;
}

bool recorded_read(const json_t *object, recorded_case *recorded, clpool_error *error)
{
    const char *op = text_field(object, "op");
    const char *dtype = text_field(object, "dtype");
    *recorded = (recorded_case){
        .framework = text_field(object, "framework"),
        .api = text_field(object, "api"),
        .version = text_field(object, "version"),
        .args = json_object_get(object, "args"),
        .refused = json_is_true(json_object_get(object, "error")),
        .backward = json_object_get(object, "grad_input") || (op && strstr(op, "_backward")),
    };
    if (!json_is_object(recorded->args) || !dtype)
        return check_failed(error, "a case is an object with \"args\" and \"dtype\"");
    return clpool_type_parse(dtype, &recorded->type, error) == CLPOOL_OK &&
           read_shape(object, "input_shape", &recorded->input, error) &&
           read_layout(object, recorded, error) &&
           (recorded->refused || read_tensors(object, recorded, error));
}

clpool_status recorded_layer(const recorded_case *recorded, clpool_desc *desc, clpool_error *error)
{
    *desc = (clpool_desc){
        .type = recorded->type, .layout = recorded->layout, .ndim = recorded->input.ndim};
    memcpy(desc->shape, recorded->input.shape, sizeof desc->shape);
    json_t *args = allocated(json_object());
    if (recorded->api)
        json_object_set_new(args, "api", json_string(recorded->api));
    /* The field may also hold a label, such as a commit, that names no release. */
    if (recorded->framework && recorded->version && isdigit((unsigned char)recorded->version[0]) &&
        strchr(recorded->version, '.'))
        json_object_set_new(args, "version", json_string(recorded->version));
    json_object_update(args, recorded->args);
    const clpool_status status = parse_json_arguments(desc, recorded->framework, args, NULL, error);
    json_decref(args);
    return status;
}
