#include "json_layer.h"

#include "report.h"

#include <stdlib.h>

clpool_status parse_json_arguments(clpool_desc *desc, const char *like, const char *api,
                                   json_t *args, clpool_error *error)
{
    char **words = (char **)allocated(calloc(json_object_size(args) + 2, sizeof *words));
    size_t count = 0;
    if (api)
        words[count++] = formatted("api=%s", api);
    const char *name;
    json_t *value;
    json_object_foreach (args, name, value) {
        char *text = allocated(json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT));
        words[count++] = formatted("%s=%s", name, text);
        free(text);
    }
    const clpool_status status = clpool_desc_parse(desc, like, (const char *const *)words, error);
    while (count > 0)
        free(words[--count]);
    free((void *)words);
    return status;
}
