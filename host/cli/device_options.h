/* The options that choose a device, and a kernel on it. */
#ifndef CLI_DEVICE_OPTIONS_H
#define CLI_DEVICE_OPTIONS_H

#include "options.h"

#include <clpool.h>

typedef struct {
    const char *device;
    const char *cache_dir;
    const char *tuning_file;
    const char *image;
    const char *blob;
    bool no_compile;
} device_options;

/* --device, and the options of its context. */
option_group device_group(device_options *options);

clpool_context *open_context(const device_options *options);

/* The devices of a list as --devices takes it. Without a list, --device or $CLPOOL_DEVICES, the
 * group has the default device alone. */
clpool_group *open_group(const device_options *options, const char *list);

typedef struct {
    const char *kernels;
    const char *binding;
    const char *profile_path;
    clpool_profile profile; /* filled by plan_params() */
} plan_options;

/* --kernels, --binding and --profile. It goes right after device_group(). */
option_group plan_group(plan_options *options);

/* The result points into `options`. It opens no device. */
clpool_plan_params plan_params(plan_options *options);

/* As --binding takes it; `binding` must be set. */
const char *binding_name(clpool_binding binding);

#endif
