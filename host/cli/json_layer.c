#include "json_layer.h"

#include "report.h"

#include <stdlib.h>
#include <string.h>

static const char *format_argument(const char *name, const json_t *value)
{
    /* With all 17 digits, the number 1.32 would be release 1.3200000000000001. */
    const size_t digits = strcmp(name, "version") == 0 ? JSON_REAL_PRECISION(6) : 0;
    char *text = allocated(json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | digits));
    const char *word = formatted("%s=%s", name, text);
    free(text);
    return word;
}

clpool_status parse_json_arguments(clpool_desc *desc, const char *like, json_t *args,
                                   clpool_quirks *quirks, clpool_error *error)
{
    const char **words =
        (const char **)allocated(calloc(json_object_size(args) + 1, sizeof *words));
    size_t count = 0;
    const char *name;
    json_t *value;
    json_object_foreach (args, name, value)
        words[count++] = format_argument(name, value);
    if (quirks)
        clpool_desc_quirks(desc, like, words, quirks, NULL);
    const clpool_status status = clpool_desc_parse(desc, like, words, error);
    free((void *)words);
    return status;
}

/* The number in [2] or "(2,)"; NULL for any other value. */
static json_t *only_number(const json_t *value)
{
    const char *text = json_string_value(value);
    if (json_array_size(value) == 1 && json_is_integer(json_array_get(value, 0)))
        return json_incref(json_array_get(value, 0));
    if (!text || !strpbrk(text, "(["))
        return NULL;
    text += strspn(text, "([ ");
    char *rest;
    const long long number = strtoll(text, &rest, 10);
    return rest > text && !rest[strspn(rest, ")], ")] ? json_integer(number) : NULL;
}

clpool_status parse_stored_arguments(clpool_desc *desc, const char *like, json_t *args,
                                     clpool_quirks *quirks, clpool_error *error)
{
    json_t *current = allocated(json_object());
    const char *name;
    json_t *value;
    json_object_foreach (args, name, value) {
        json_t *number = only_number(value);
        json_object_set_new(current, name, number ? number : json_incref(value));
    }
    const char *framework = clpool_framework_find(like);
    if (framework && strcmp(framework, "onnxruntime") == 0 && !json_object_get(args, "version"))
        json_object_set_new(current, "version", json_string("1.24"));
    const clpool_status status = parse_json_arguments(desc, like, current, quirks, error);
    json_decref(current);
    return status;
}
