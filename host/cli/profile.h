/* Device profiles as JSON: clpool_profile's own field names, and the format's "version". */
#ifndef CLI_PROFILE_H
#define CLI_PROFILE_H

#include <clpool.h>
#include <jansson.h>

json_t *profile_to_json(const clpool_profile *profile);

/* Reads a file that holds one profile, alone or in an array. Unknown fields are ignored. */
clpool_profile profile_load(const char *path);

/* "gpu", "cpu", "accelerator" or "other". */
const char *device_kind(cl_device_type type);

bool profile_is_mesa(const clpool_profile *profile);

#endif
