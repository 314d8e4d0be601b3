/* clpool's own arguments and each framework's. The first line is the framework, or empty; the
 * second gives a type, a layout and sizes, a byte each; the rest are arguments. */
#include "harness.h"

#include <string.h>

#define MAX_LINES 24

static clpool_desc tensor_of(const char *line)
{
    const unsigned char *bytes = (const unsigned char *)line;
    clpool_desc desc = {0};
    if (strlen(line) < 2)
        return desc;
    desc.type = (clpool_type)(bytes[0] % 8);
    desc.layout = (clpool_layout)(bytes[1] % 3);
    for (bytes += 2; *bytes && desc.ndim < CLPOOL_MAX_DIMS; bytes++)
        desc.shape[desc.ndim++] = *bytes < 224 ? *bytes % 48 : INT64_C(1) << (*bytes - 224);
    return desc;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    const char *lines[MAX_LINES + 1] = {text, ""};
    int count = 1;
    for (char *end = text; count < MAX_LINES && (end = strchr(end, '\n')); lines[count++] = ++end)
        *end = '\0';
    const char *like = *lines[0] ? lines[0] : NULL;
    const clpool_desc tensor = tensor_of(lines[1]);
    clpool_desc desc = tensor;
    clpool_quirks quirks;
    clpool_translation translation;
    clpool_error error = {0};
    if (clpool_desc_parse(&desc, like, lines + 2, &error) == CLPOOL_OK) {
        clpool_desc_quirks(&tensor, like, lines + 2, &quirks, NULL);
        clpool_translate(&desc, clpool_framework_name((int)(size % 14)), &translation, NULL);
    } else {
        REQUIRE(error.status > 0 && error.message[0]);
    }
    free(text);
    return 0;
}
