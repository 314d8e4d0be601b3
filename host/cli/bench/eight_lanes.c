/* Preloaded by `./dev bench --lanes 8`. Intel's runtime goes on reporting the machine's own vector
 * width when it is told to compile for AVX2, so this reports that of AVX2. */
#define _GNU_SOURCE // NOLINT: for RTLD_NEXT
#include "clpool/context.h"

#include <dlfcn.h>

#define AVX2_FLOATS 8

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    __typeof__(clGetDeviceInfo) *query;
    *(void **)&query = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    const cl_int code =
        query(device, param_name, param_value_size, param_value, param_value_size_ret);
    if (code == CL_SUCCESS && param_value && param_name == CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)
        *(cl_uint *)param_value = AVX2_FLOATS;
    return code;
}
