#ifndef CLPOOL_DEVICE_H
#define CLPOOL_DEVICE_H

#include "clpool/context.h"

/* Asks a device for its profile. */
clpool_status device_describe(cl_device_id id, clpool_device *device, clpool_error *error);

/* False, too, if the device does not answer. */
bool device_has_extension(cl_device_id id, const char *name);

/* Higher for a device that should be faster, judged by its kind. */
int64_t device_merit(const clpool_profile *device);

/* Fails, in a build that loads OpenCL at run time, if there is none to load. */
clpool_status require_opencl(clpool_error *error);

#endif
