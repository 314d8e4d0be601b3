#include "run/shortcuts.h"

#include "run/device.h"

/* From cl_intel_exec_by_local_thread and cl_intel_unified_shared_memory. Older headers lack them.
 */
#define QUEUE_THREAD_LOCAL_EXEC ((cl_command_queue_properties)1 << 31)
#define DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES 0x4194
#define UNIFIED_SHARED_MEMORY_ACCESS 1

/* Out of order, or threads would wait for one another's commands. */
static cl_command_queue create_immediate_queue(cl_context context, cl_device_id device)
{
    if (!device_has_extension(device, "cl_intel_exec_by_local_thread"))
        return NULL;
    return clCreateCommandQueue(
        context, device, QUEUE_THREAD_LOCAL_EXEC | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
}

/* OpenCL 2.0's shared virtual memory does the same, but a 1.2 library has no symbol for it. */
static set_pointer_t find_set_pointer(cl_device_id device)
{
    cl_bitfield system_memory = 0;
    cl_platform_id platform;
    if (!device_has_extension(device, "cl_intel_unified_shared_memory") ||
        clGetDeviceInfo(device, DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES, sizeof system_memory,
                        &system_memory, NULL) != CL_SUCCESS ||
        !(system_memory & UNIFIED_SHARED_MEMORY_ACCESS) ||
        clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL) !=
            CL_SUCCESS)
        return NULL;
    return __extension__(set_pointer_t)
        clGetExtensionFunctionAddressForPlatform(platform, "clSetKernelArgMemPointerINTEL");
}

shortcuts_t shortcuts_open(cl_context context, const clpool_device *device)
{
    if (device->profile.type != CL_DEVICE_TYPE_CPU)
        return (shortcuts_t){0};
    return (shortcuts_t){create_immediate_queue(context, device->id), find_set_pointer(device->id)};
}

void shortcuts_release(const shortcuts_t *shortcuts)
{
    if (shortcuts->immediate_queue)
        clReleaseCommandQueue(shortcuts->immediate_queue);
}
