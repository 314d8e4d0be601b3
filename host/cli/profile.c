#include "profile.h"

#include "input.h"
#include "report.h"

#include <string.h>

#define PROFILE_VERSION 1
/* The fields from here on came later, and are zero where a file leaves them out. */
#define FIRST_OPTIONAL offsetof(clpool_profile, max_argument_bytes)

typedef enum {
    TEXT,
    KIND,
    NUMBER,
    FLAG,
} field_kind;

typedef struct {
    const char *name;
    size_t offset;
    size_t size;
    field_kind kind;
    int least; /* of a number */
} field;

#define FIELD(name) #name, offsetof(clpool_profile, name), sizeof((clpool_profile *)0)->name

static const field fields[] = {
    {FIELD(name), TEXT, 0},
    {FIELD(vendor), TEXT, 0},
    {FIELD(platform), TEXT, 0},
    {FIELD(driver), TEXT, 0},
    {FIELD(type), KIND, 0},
    {FIELD(compute_units), NUMBER, 1},
    {FIELD(max_group_size), NUMBER, 1},
    {FIELD(vector_width), NUMBER, 0},
    {FIELD(local_memory), NUMBER, 0},
    {FIELD(cache), NUMBER, 0},
    {FIELD(max_buffer), NUMBER, 1},
    {FIELD(global_memory), NUMBER, 1},
    {FIELD(dedicated_local_memory), FLAG, 0},
    {FIELD(shares_host_memory), FLAG, 0},
    {FIELD(has_float64), FLAG, 0},
    {FIELD(has_compiler), FLAG, 0},
    {FIELD(max_argument_bytes), NUMBER, 0},
    {FIELD(lacks_int64), FLAG, 0},
    {FIELD(lacks_fma), FLAG, 0},
    {FIELD(lacks_nan), FLAG, 0},
    {FIELD(rounds_toward_zero), FLAG, 0},
    {FIELD(big_endian), FLAG, 0},
    {FIELD(lacks_image2d), FLAG, 0},
    {FIELD(max_image2d_width), NUMBER, 0},
    {FIELD(max_image2d_height), NUMBER, 0},
    {FIELD(first_level_cache), NUMBER, 0},
    {FIELD(second_level_cache), NUMBER, 0},
    {0},
};

static const struct {
    const char *name;
    cl_device_type type;
} kinds[] = {
    {"gpu", CL_DEVICE_TYPE_GPU},
    {"cpu", CL_DEVICE_TYPE_CPU},
    {"accelerator", CL_DEVICE_TYPE_ACCELERATOR},
    {"other", CL_DEVICE_TYPE_CUSTOM},
};
enum {
    KIND_COUNT = sizeof kinds / sizeof *kinds
};

const char *device_kind(cl_device_type type)
{
    int i = 0;
    while (i + 1 < KIND_COUNT && !(type & kinds[i].type))
        i++;
    return kinds[i].name;
}

static json_t *field_to_json(const field *f, const void *value)
{
    switch (f->kind) {
    case TEXT:
        return json_text(value);
    case KIND:
        return json_string(device_kind(*(const cl_device_type *)value));
    case NUMBER:
        return json_integer(*(const int64_t *)value);
    default:
        return json_boolean(*(const bool *)value);
    }
}

json_t *profile_to_json(const clpool_profile *profile)
{
    json_t *object = allocated(json_pack("{si}", "version", PROFILE_VERSION));
    for (const field *f = fields; f->name; f++)
        json_object_set_new(object, f->name, field_to_json(f, (const char *)profile + f->offset));
    return object;
}

static cl_device_type kind_from_json(const json_t *json, const char *source)
{
    for (int i = 0; i < KIND_COUNT && json_is_string(json); i++)
        if (strcmp(json_string_value(json), kinds[i].name) == 0)
            return kinds[i].type;
    fail("%s: \"type\" must be \"gpu\", \"cpu\", \"accelerator\" or \"other\"", source);
}

static void field_from_json(const field *f, const json_t *json, void *value, const char *source)
{
    switch (f->kind) {
    case TEXT:
        if (!json_is_string(json) || json_string_length(json) >= f->size)
            fail("%s: \"%s\" must be a string of under %zu bytes", source, f->name, f->size);
        memcpy(value, json_string_value(json), json_string_length(json));
        break;
    case KIND:
        *(cl_device_type *)value = kind_from_json(json, source);
        break;
    case NUMBER:
        if (!json_is_integer(json) || json_integer_value(json) < f->least)
            fail("%s: \"%s\" must be a whole number from %d up", source, f->name, f->least);
        *(int64_t *)value = json_integer_value(json);
        break;
    default:
        if (!json_is_boolean(json))
            fail("%s: \"%s\" must be true or false", source, f->name);
        *(bool *)value = json_is_true(json);
    }
}

static clpool_profile profile_from_json(const json_t *object, const char *source)
{
    if (json_number_value(json_object_get(object, "version")) != PROFILE_VERSION)
        fail("%s is not a device profile of \"version\" %d, as `clpool devices --json` writes",
             source, PROFILE_VERSION);
    clpool_profile profile = {0};
    for (const field *f = fields; f->name; f++) {
        const json_t *value = json_object_get(object, f->name);
        if (value || f->offset < FIRST_OPTIONAL)
            field_from_json(f, value, (char *)&profile + f->offset, source);
    }
    return profile;
}

clpool_profile profile_load(const char *path)
{
    json_t *root = read_json_file(path);
    if (json_array_size(root) > 1)
        fail("%s holds %zu profiles; save one, with `clpool devices --json --device INDEX`", path,
             json_array_size(root));
    const clpool_profile profile =
        profile_from_json(json_is_array(root) ? json_array_get(root, 0) : root, path);
    json_decref(root);
    return profile;
}

bool profile_is_mesa(const clpool_profile *profile)
{
    return strcmp(profile->platform, "rusticl") == 0 || strstr(profile->name, "llvmpipe");
}
