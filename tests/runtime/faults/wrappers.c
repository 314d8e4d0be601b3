/* A wrapper for each OpenCL call and each allocation of the library. It can fail, and it tells the
 * ledger what was taken or given back. A row names a function and the types of its parameters. */
#include "backend/backend.h"
#include "host/loader/signature.h"
#include "ledger.h"

#include <clpool.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-non-const-parameter)
#define REAL(name, ...) __real_##name(ARGUMENTS(__VA_ARGS__))
#define WRAPPER(result, name, ...)                 \
    __typeof__(name) __real_##name, __wrap_##name; \
    result __wrap_##name(PARAMETERS(__VA_ARGS__))

#define FAULT CL_OUT_OF_RESOURCES

#define ASK(name, ...)                                               \
    WRAPPER(cl_int, name, __VA_ARGS__)                               \
    {                                                                \
        return ledger_call(#name) ? FAULT : REAL(name, __VA_ARGS__); \
    }

#define QUERY(name, ...) ASK(name, __VA_ARGS__, cl_uint, size_t, void *, size_t *)

#define CREATE(name, result, ...)                           \
    WRAPPER(result, name, __VA_ARGS__, cl_int *)            \
    {                                                       \
        if (ledger_call(#name)) {                           \
            if (last)                                       \
                *last = FAULT;                              \
            return NULL;                                    \
        }                                                   \
        result created = REAL(name, __VA_ARGS__, cl_int *); \
        ledger_change(created, 1, #name);                   \
        return created;                                     \
    }

/* `taken` is what the caller then has a reference to. */
#define TAKE(name, taken, ...)                                                    \
    WRAPPER(cl_int, name, __VA_ARGS__)                                            \
    {                                                                             \
        const cl_int code = ledger_call(#name) ? FAULT : REAL(name, __VA_ARGS__); \
        ledger_change(code == CL_SUCCESS ? taken : NULL, 1, #name);               \
        return code;                                                              \
    }

#define RETAIN(name, type) TAKE(name, last, type)
#define ENQUEUE(name, ...) \
    TAKE(name, (last ? *last : NULL), __VA_ARGS__, cl_uint, const cl_event *, cl_event *)

/* A caller can do nothing about a release that fails, so it takes effect all the same. */
#define RELEASE(name, type)                       \
    WRAPPER(cl_int, name, type)                   \
    {                                             \
        ledger_change(last, -1, #name);           \
        const cl_int code = REAL(name, type);     \
        return ledger_call(#name) ? FAULT : code; \
    }

#define ALLOCATE(name, result, ...)                                          \
    WRAPPER(result, name, __VA_ARGS__)                                       \
    {                                                                        \
        result memory = ledger_call(#name) ? NULL : REAL(name, __VA_ARGS__); \
        ledger_change(memory, 1, #name);                                     \
        return memory;                                                       \
    }

#define FREE(name, type)      \
    WRAPPER(void, name, type) \
    {                         \
        ledger_forget(last);  \
        REAL(name, type);     \
    }

#define SPECIAL(name, result, ...) WRAPPER(result, name, __VA_ARGS__)

typedef void(CL_CALLBACK *on_error)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *on_built)(cl_program, void *);
typedef void(CL_CALLBACK *native_kernel)(void *);
typedef void *(*thread_start)(void *);

// clang-format off
ASK(clGetPlatformIDs, cl_uint, cl_platform_id *, cl_uint *)
ASK(clGetDeviceIDs, cl_platform_id, cl_device_type, cl_uint, cl_device_id *, cl_uint *)
ASK(clBuildProgram, cl_program, cl_uint, const cl_device_id *, const char *, on_built, void *)
ASK(clSetKernelArg, cl_kernel, cl_uint, size_t, const void *)
ASK(clWaitForEvents, cl_uint, const cl_event *)
ASK(clFlush, cl_command_queue)
ASK(clFinish, cl_command_queue)
QUERY(clGetPlatformInfo, cl_platform_id)
QUERY(clGetDeviceInfo, cl_device_id)
QUERY(clGetContextInfo, cl_context)
QUERY(clGetMemObjectInfo, cl_mem)
QUERY(clGetImageInfo, cl_mem)
QUERY(clGetEventInfo, cl_event)
QUERY(clGetKernelInfo, cl_kernel)
QUERY(clGetKernelWorkGroupInfo, cl_kernel, cl_device_id)
QUERY(clGetKernelArgInfo, cl_kernel, cl_uint)
QUERY(clGetProgramInfo, cl_program)
QUERY(clGetProgramBuildInfo, cl_program, cl_device_id)
CREATE(clCreateContext, cl_context, const cl_context_properties *, cl_uint, const cl_device_id *,
       on_error, void *)
CREATE(clCreateCommandQueue, cl_command_queue, cl_context, cl_device_id,
       cl_command_queue_properties)
CREATE(clCreateBuffer, cl_mem, cl_context, cl_mem_flags, size_t, void *)
CREATE(clCreateImage, cl_mem, cl_context, cl_mem_flags, const cl_image_format *,
       const cl_image_desc *, void *)
CREATE(clCreateKernel, cl_kernel, cl_program, const char *)
CREATE(clCreateProgramWithSource, cl_program, cl_context, cl_uint, const char **, const size_t *)
CREATE(clCreateProgramWithBinary, cl_program, cl_context, cl_uint, const cl_device_id *,
       const size_t *, const unsigned char **, cl_int *)
ENQUEUE(clEnqueueNDRangeKernel, cl_command_queue, cl_kernel, cl_uint, const size_t *,
        const size_t *, const size_t *)
ENQUEUE(clEnqueueTask, cl_command_queue, cl_kernel)
ENQUEUE(clEnqueueNativeKernel, cl_command_queue, native_kernel, void *, size_t, cl_uint,
        const cl_mem *, const void **)
ENQUEUE(clEnqueueReadBuffer, cl_command_queue, cl_mem, cl_bool, size_t, size_t, void *)
ENQUEUE(clEnqueueWriteBuffer, cl_command_queue, cl_mem, cl_bool, size_t, size_t, const void *)
ENQUEUE(clEnqueueCopyBuffer, cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t)
ENQUEUE(clEnqueueUnmapMemObject, cl_command_queue, cl_mem, void *)
ENQUEUE(clEnqueueMarkerWithWaitList, cl_command_queue)
RETAIN(clRetainContext, cl_context)
RETAIN(clRetainProgram, cl_program)
RETAIN(clRetainEvent, cl_event)
RELEASE(clReleaseContext, cl_context)
RELEASE(clReleaseCommandQueue, cl_command_queue)
RELEASE(clReleaseMemObject, cl_mem)
RELEASE(clReleaseProgram, cl_program)
RELEASE(clReleaseKernel, cl_kernel)
RELEASE(clReleaseEvent, cl_event)
ALLOCATE(malloc, void *, size_t)
ALLOCATE(calloc, void *, size_t, size_t)
ALLOCATE(strdup, char *, const char *)
ALLOCATE(strndup, char *, const char *, size_t)
ALLOCATE(aligned_alloc, void *, size_t, size_t)
ALLOCATE(newlocale, locale_t, int, const char *, locale_t)
FREE(freelocale, locale_t)
FREE(free, void *)
// clang-format on

SPECIAL(realloc, void *, void *, size_t)
{
    if (ledger_call("realloc"))
        return NULL;
    ledger_forget(b);
    void *moved = __real_realloc(b, last);
    ledger_change(moved, 1, "realloc");
    return moved;
}

SPECIAL(open_memstream, FILE *, char **, size_t *)
{
    return ledger_call("open_memstream") ? NULL : __real_open_memstream(b, last);
}

SPECIAL(pthread_create, int, pthread_t *, const pthread_attr_t *, thread_start, void *)
{
    return ledger_call("pthread_create") ? EAGAIN : __real_pthread_create(d, c, b, last);
}

static set_pointer_t drivers_set_pointer;

static cl_int set_pointer(cl_kernel kernel, cl_uint index, const void *address)
{
    return ledger_call("set_pointer") ? FAULT : drivers_set_pointer(kernel, index, address);
}

/* The library looks up that one function. */
SPECIAL(clGetExtensionFunctionAddressForPlatform, void *, cl_platform_id, const char *)
{
    if (ledger_call("clGetExtensionFunctionAddressForPlatform"))
        return NULL;
    drivers_set_pointer =
        __extension__(set_pointer_t) __real_clGetExtensionFunctionAddressForPlatform(b, last);
    return drivers_set_pointer ? __extension__(void *) set_pointer : NULL;
}

SPECIAL(clCreateKernelsInProgram, cl_int, cl_program, cl_uint, cl_kernel *, cl_uint *)
{
    if (ledger_call("clCreateKernelsInProgram"))
        return FAULT;
    const cl_int code = __real_clCreateKernelsInProgram(d, c, b, last);
    for (cl_uint i = 0; code == CL_SUCCESS && i < c; i++)
        ledger_change(b[i], 1, "clCreateKernelsInProgram");
    return code;
}

SPECIAL(clEnqueueMapBuffer, void *, cl_command_queue, cl_mem, cl_bool, cl_map_flags, size_t, size_t,
        cl_uint, const cl_event *, cl_event *, cl_int *)
{
    if (ledger_call("clEnqueueMapBuffer")) {
        *last = FAULT;
        return NULL;
    }
    void *mapped = __real_clEnqueueMapBuffer(k, j, i, h, g, e, d, c, b, last);
    ledger_change(mapped && b ? *b : NULL, 1, "clEnqueueMapBuffer");
    return mapped;
}
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-non-const-parameter)
