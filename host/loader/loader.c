/* Stands in for the OpenCL library at link time. Each function here opens that library on first
 * use, and calls its namesake there.
 *
 * All are hidden, so they never meet the functions that an engine links or defines for itself. For
 * the same reason the command cannot use the library's, and compiles this file too.
 */
#define CLPOOL_LOAD_OPENCL 1 /* for the linters, which also see this file in other builds */
#include "loader.h"
#include "signature.h"

#include <clpool/base.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VARIABLE "CLPOOL_OPENCL_LIBRARY"

#ifdef __ANDROID__
/* Some phones have no ICD loader, but only their GPU's driver. */
#define USUAL_NAMES "libOpenCL.so", "libGLES_mali.so", "libmali.so", "libPVROCL.so"
#define ADVICE "Declare the library with <uses-native-library> in the app's manifest"
#else
#define USUAL_NAMES "libOpenCL.so.1", "libOpenCL.so"
#define ADVICE "Install an ICD loader and a driver (apt install ocl-icd-libopencl1 pocl-opencl-icd)"
#endif

/* The library is never closed, since a driver's threads outlive its contexts. */
static void *library;
static char failures[2048];

static void open_named(const char *name)
{
    void *opened = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (opened && dlsym(opened, "clGetPlatformIDs")) {
        library = opened;
        return;
    }
    const size_t used = strlen(failures);
    snprintf(failures + used, sizeof failures - used, "\n  %s", dlerror());
    if (opened)
        dlclose(opened);
}

static void open_library(void)
{
    const char *chosen = getenv(VARIABLE);
    if (chosen && *chosen) {
        strcpy(failures, "the OpenCL library that " VARIABLE " names cannot be loaded:");
        open_named(chosen);
        return;
    }
    strcpy(failures, "no OpenCL library can be loaded. " ADVICE ", or give its path in " VARIABLE
                     ". These were tried:");
    for (const char *const *name = (const char *const[]){USUAL_NAMES, NULL}; *name && !library;
         name++)
        open_named(*name);
}

const char *opencl_missing(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_library);
    return library ? NULL : failures;
}

/* Gives NULL for a function that the library lacks, as one for OpenCL 1.0 may. */
static void *look_up(const char *name, void *_Atomic *remembered)
{
    if (!*remembered && !opencl_missing())
        *remembered = dlsym(library, name);
    return *remembered;
}

// NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
#define FORWARD(result, name, refuse, ...)                                           \
    __attribute__((visibility("hidden"))) result name(PARAMETERS(__VA_ARGS__))       \
    {                                                                                \
        static void *_Atomic remembered;                                             \
        void *function = look_up(#name, &remembered);                                \
        if (!function)                                                               \
            return refuse;                                                           \
        return (__extension__(__typeof__(name) *) function)(ARGUMENTS(__VA_ARGS__)); \
    }

static void *create_nothing(cl_int *code)
{
    if (code)
        *code = CL_INVALID_OPERATION;
    return NULL;
}

/* A row names a function and the types of its parameters, but for those that end all of its kind.
 */
#define CALL(name, ...) FORWARD(cl_int, name, CL_INVALID_OPERATION, __VA_ARGS__)
#define QUERY(name, ...) CALL(name, __VA_ARGS__, cl_uint, size_t, void *, size_t *)
#define ENQUEUE(name, ...) CALL(name, __VA_ARGS__, cl_uint, const cl_event *, cl_event *)
#define CREATE(name, result, ...) FORWARD(result, name, create_nothing(last), __VA_ARGS__, cl_int *)
#define FIND(name, ...) FORWARD(void *, name, NULL, __VA_ARGS__)

typedef void(CL_CALLBACK *on_error)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *on_built)(cl_program, void *);
typedef void(CL_CALLBACK *native_kernel)(void *);

// clang-format off
CALL(clBuildProgram, cl_program, cl_uint, const cl_device_id *, const char *, on_built, void *)
CALL(clCreateKernelsInProgram, cl_program, cl_uint, cl_kernel *, cl_uint *)
CALL(clFinish, cl_command_queue)
CALL(clFlush, cl_command_queue)
CALL(clGetDeviceIDs, cl_platform_id, cl_device_type, cl_uint, cl_device_id *, cl_uint *)
CALL(clGetPlatformIDs, cl_uint, cl_platform_id *, cl_uint *)
CALL(clReleaseCommandQueue, cl_command_queue)
CALL(clReleaseContext, cl_context)
CALL(clReleaseEvent, cl_event)
CALL(clReleaseKernel, cl_kernel)
CALL(clReleaseMemObject, cl_mem)
CALL(clReleaseProgram, cl_program)
CALL(clRetainContext, cl_context)
CALL(clRetainEvent, cl_event)
CALL(clRetainProgram, cl_program)
CALL(clSetKernelArg, cl_kernel, cl_uint, size_t, const void *)
CALL(clSetUserEventStatus, cl_event, cl_int)
CALL(clWaitForEvents, cl_uint, const cl_event *)
CREATE(clCreateBuffer, cl_mem, cl_context, cl_mem_flags, size_t, void *)
CREATE(clCreateCommandQueue, cl_command_queue, cl_context, cl_device_id,
       cl_command_queue_properties)
CREATE(clCreateContext, cl_context, const cl_context_properties *, cl_uint, const cl_device_id *,
       on_error, void *)
CREATE(clCreateImage, cl_mem, cl_context, cl_mem_flags, const cl_image_format *,
       const cl_image_desc *, void *)
CREATE(clCreateKernel, cl_kernel, cl_program, const char *)
CREATE(clCreateProgramWithBinary, cl_program, cl_context, cl_uint, const cl_device_id *,
       const size_t *, const unsigned char **, cl_int *)
CREATE(clCreateProgramWithSource, cl_program, cl_context, cl_uint, const char **, const size_t *)
CREATE(clCreateUserEvent, cl_event, cl_context)
CREATE(clEnqueueMapBuffer, void *, cl_command_queue, cl_mem, cl_bool, cl_map_flags, size_t, size_t,
       cl_uint, const cl_event *, cl_event *)
ENQUEUE(clEnqueueBarrierWithWaitList, cl_command_queue)
ENQUEUE(clEnqueueCopyBuffer, cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t)
ENQUEUE(clEnqueueMarkerWithWaitList, cl_command_queue)
ENQUEUE(clEnqueueNDRangeKernel, cl_command_queue, cl_kernel, cl_uint, const size_t *,
        const size_t *, const size_t *)
ENQUEUE(clEnqueueNativeKernel, cl_command_queue, native_kernel, void *, size_t, cl_uint,
        const cl_mem *, const void **)
ENQUEUE(clEnqueueReadBuffer, cl_command_queue, cl_mem, cl_bool, size_t, size_t, void *)
ENQUEUE(clEnqueueReadImage, cl_command_queue, cl_mem, cl_bool, const size_t *, const size_t *, size_t,
        size_t, void *)
ENQUEUE(clEnqueueTask, cl_command_queue, cl_kernel)
ENQUEUE(clEnqueueUnmapMemObject, cl_command_queue, cl_mem, void *)
ENQUEUE(clEnqueueWriteBuffer, cl_command_queue, cl_mem, cl_bool, size_t, size_t, const void *)
FIND(clGetExtensionFunctionAddressForPlatform, cl_platform_id, const char *)
QUERY(clGetContextInfo, cl_context)
QUERY(clGetDeviceInfo, cl_device_id)
QUERY(clGetEventInfo, cl_event)
QUERY(clGetImageInfo, cl_mem)
QUERY(clGetKernelArgInfo, cl_kernel, cl_uint)
QUERY(clGetKernelInfo, cl_kernel)
QUERY(clGetKernelWorkGroupInfo, cl_kernel, cl_device_id)
QUERY(clGetMemObjectInfo, cl_mem)
QUERY(clGetPlatformInfo, cl_platform_id)
QUERY(clGetProgramBuildInfo, cl_program, cl_device_id)
QUERY(clGetProgramInfo, cl_program)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name)
