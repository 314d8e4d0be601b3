#include "fpga/runtime/manifest.h"

#include "base/error.h"
#include "fpga/rtl_arguments.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MANIFEST_VERSION 1
#define MAX_LINE_BYTES 2048
#define MAX_LINE_WORDS 64
#define MAX_PROGRAM_DEVICES 256

/* From struct axlf in XRT's xclbin.h. */
#define SECTION_COUNT_OFFSET 448
#define SECTION_TABLE_OFFSET 456
#define USER_METADATA 16

typedef struct {
    uint32_t kind;
    char name_and_padding[20];
    uint64_t offset, size;
} section_t;

typedef struct {
    char text[MAX_LINE_BYTES];
    const char *words[MAX_LINE_WORDS + 1]; /* NULL-terminated */
} line_t;

typedef struct {
    clpool_type type;
    int64_t lanes, input_bits;
} listed_core_t;

static clpool_status split(const char *text, line_t *line, clpool_error *error)
{
    *line = (line_t){0};
    APPEND(line->text, "%s", text);
    char *rest;
    char *word = strtok_r(line->text, " ", &rest);
    for (int i = 0; word && i < MAX_LINE_WORDS; i++, word = strtok_r(NULL, " ", &rest))
        line->words[i] = word;
    return word || strlen(text) >= MAX_LINE_BYTES ? INVALID(error, "it is too long") : CLPOOL_OK;
}

/* What follows "name=", or "" if the line has no such word. */
static const char *value_of(const line_t *line, const char *name)
{
    const size_t length = strlen(name);
    for (const char *const *word = line->words; *word; word++)
        if (strncmp(*word, name, length) == 0 && (*word)[length] == '=')
            return *word + length + 1;
    return "";
}

static clpool_status read_number(const line_t *line, const char *name, int64_t least, int64_t most,
                                 int64_t *number, clpool_error *error)
{
    const char *text = value_of(line, name);
    char *end;
    *number = strtoll(text, &end, 10);
    if (end == text || *end || *number < least || *number > most)
        return INVALID(error, "%s must be a number from %" PRId64 " to %" PRId64, name, least,
                       most);
    return CLPOOL_OK;
}

static clpool_status read_core(const line_t *line, listed_core_t *core, clpool_error *error)
{
    TRY(clpool_type_parse(value_of(line, "dtype"), &core->type, error));
    const int64_t size = (int64_t)clpool_type_size(core->type);
    TRY(read_number(line, "lanes", 1, MAX_BEAT_BYTES / size, &core->lanes, error));
    return read_number(line, "input_bits", 2, 8 * size, &core->input_bits, error);
}

static clpool_status read_desc(const line_t *line, clpool_desc *desc, clpool_error *error)
{
    const char *shape = value_of(line, "shape");
    for (char *end = NULL; desc->ndim < CLPOOL_MAX_DIMS && *shape; shape = end + (*end == 'x'))
        desc->shape[desc->ndim++] = strtoll(shape, &end, 10);
    const char *const *word = line->words;
    while (*word && strcmp(*word, "args") != 0)
        word++;
    if (*shape || desc->ndim == 0 || !*word)
        return INVALID(error, "it needs a shape, such as 1x8x8x16, and then args");
    return clpool_desc_parse(desc, NULL, word + 1, error);
}

static clpool_status read_layer(const line_t *line, const listed_core_t *cores, size_t core_count,
                                listed_layer_t *layer, clpool_error *error)
{
    int64_t core;
    int64_t index;
    TRY(read_number(line, "core", 0, (int64_t)core_count - 1, &core, error));
    TRY(read_number(line, "index", 0, INT32_MAX, &index, error));
    TRY(read_number(line, "cycles", 0, INT64_MAX, &layer->cycles, error));
    layer->core = (int)core;
    layer->index = (int)index;
    layer->lanes = (int)cores[core].lanes;
    layer->given.bits = (int)cores[core].input_bits;
    layer->given.desc = (clpool_desc){.type = cores[core].type, .layout = CLPOOL_CHANNELS_LAST};
    TRY(read_desc(line, &layer->given.desc, error));
    clpool_resolved resolved;
    TRY(clpool_resolve(&layer->given.desc, &resolved, error));
    TRY(problem_of(&resolved, false, &layer->problem, error));
    return view_image_elements(&layer->problem.source) > 0
               ? CLPOOL_OK
               : INVALID(error, "the layer has no input");
}

static clpool_status check_version(const char *line, clpool_error *error)
{
    static const char start[] = "clpool-rtl-image ";
    if (!line || strncmp(line, start, strlen(start)) != 0)
        return INVALID(error, "image.txt is not from `clpool fpga generate --vendor rtl`");
    if (strtol(line + strlen(start), NULL, 10) != MANIFEST_VERSION)
        return UNSUPPORTED(
            error,
            "image.txt has version %.20s, and this library reads %d: generate and build "
            "the image again, or use the library that made it",
            line + strlen(start), MANIFEST_VERSION);
    return CLPOOL_OK;
}

static clpool_status read_line(const char *text, listed_core_t *cores, size_t *core_count,
                               manifest_t *manifest, clpool_error *error)
{
    line_t line;
    TRY(split(text, &line, error));
    if (strncmp(text, "core ", strlen("core ")) == 0)
        return read_core(&line, &cores[(*core_count)++], error);
    if (strncmp(text, "layer ", strlen("layer ")) != 0)
        return INVALID(error, "it is neither a core nor a layer");
    listed_layer_t *layer = &manifest->layers[manifest->count++];
    layer->given.name = strstr(text, "shape=");
    return read_layer(&line, cores, *core_count, layer, error);
}

static clpool_status read_lines(manifest_t *manifest, listed_core_t *cores, clpool_error *error)
{
    char *rest;
    TRY(check_version(strtok_r(manifest->text, "\r\n", &rest), error));
    size_t core_count = 0;
    const char *text;
    for (size_t number = 2; (text = strtok_r(NULL, "\r\n", &rest)); number++) {
        clpool_error cause;
        if (read_line(text, cores, &core_count, manifest, &cause) != CLPOOL_OK)
            return INVALID(error, "line %zu of image.txt is damaged: %s", number, cause.message);
    }
    return manifest->count > 0 ? CLPOOL_OK : INVALID(error, "image.txt lists no layers");
}

static size_t occurrences(const char *text, const char *word)
{
    size_t count = 0;
    for (; (text = strstr(text, word)); text++)
        count++;
    return count;
}

clpool_status manifest_read(const char *text, manifest_t *manifest, clpool_error *error)
{
    *manifest =
        (manifest_t){.layers = calloc(occurrences(text, "layer ") + 1, sizeof(listed_layer_t)),
                     .text = strdup(text)};
    listed_core_t *cores = calloc(occurrences(text, "core ") + 1, sizeof *cores);
    const clpool_status status = manifest->layers && manifest->text && cores
                                     ? read_lines(manifest, cores, error)
                                     : OUT_OF_MEMORY(error);
    free(cores);
    return status;
}

static clpool_status find_manifest(const char *xclbin, size_t size, char **text,
                                   clpool_error *error)
{
    uint32_t count = 0;
    if (size >= SECTION_TABLE_OFFSET)
        memcpy(&count, xclbin + SECTION_COUNT_OFFSET, sizeof count);
    section_t section;
    for (size_t at = SECTION_TABLE_OFFSET; count-- > 0 && at + sizeof section <= size;
         at += sizeof section) {
        memcpy(&section, xclbin + at, sizeof section);
        if (section.kind == USER_METADATA && section.offset <= size &&
            section.size <= size - section.offset) {
            *text = strndup(xclbin + section.offset, (size_t)section.size);
            return *text ? CLPOOL_OK : OUT_OF_MEMORY(error);
        }
    }
    return CLPOOL_OK;
}

/* The driver is asked for the file, since the caller may have loaded it. */
clpool_status manifest_of_xclbin(cl_program program, char **text, clpool_error *error)
{
    size_t sizes[MAX_PROGRAM_DEVICES] = {0};
    TRY(CALL_CL(error, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes,
                NULL));
    char *binaries[MAX_PROGRAM_DEVICES] = {malloc(sizes[0] + 1)};
    if (!binaries[0])
        return OUT_OF_MEMORY(error);
    clpool_status status = CALL_CL(error, clGetProgramInfo, program, CL_PROGRAM_BINARIES,
                                   sizeof binaries, (void *)binaries, NULL);
    if (status == CLPOOL_OK)
        status = find_manifest(binaries[0], sizes[0], text, error);
    free(binaries[0]);
    return status;
}

void manifest_release(manifest_t *manifest)
{
    free(manifest->layers);
    free(manifest->text);
    *manifest = (manifest_t){0};
}
