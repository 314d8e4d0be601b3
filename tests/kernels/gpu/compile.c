/* Compiles programs for the first OpenCL device, and prints what each asks of it. It prints to
 * stderr, so that a line follows whatever the driver has said about that program.
 *
 *     gpu_compile FILE OPTIONS [FILE OPTIONS]...
 */
#include "clpool/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MOST_BYTES (1 << 20)
#define MOST_KERNELS 8

static void require(cl_int code, const char *what)
{
    if (code == CL_SUCCESS)
        return;
    fprintf(stderr, "%s failed with %d\n", what, code);
    exit(EXIT_FAILURE);
}

static void compile(cl_context context, cl_device_id device, const char *path, const char *options)
{
    static char text[MOST_BYTES];
    FILE *file = fopen(path, "r");
    const size_t length = file ? fread(text, 1, sizeof text, file) : 0;
    require(length == 0 || length == sizeof text, path);
    fclose(file);

    const clock_t start = clock();
    cl_int code;
    cl_program program =
        clCreateProgramWithSource(context, 1, &(const char *){text}, &length, &code);
    require(code, "clCreateProgramWithSource");
    code = clBuildProgram(program, 1, &device, options, NULL, NULL);
    if (code != CL_SUCCESS && clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG,
                                                    sizeof text, text, NULL) == CL_SUCCESS)
        fputs(text, stderr);
    require(code, "clBuildProgram");

    cl_kernel kernels[MOST_KERNELS];
    cl_uint count;
    require(clCreateKernelsInProgram(program, MOST_KERNELS, kernels, &count),
            "clCreateKernelsInProgram");
    cl_ulong private_bytes = 0;
    for (cl_uint i = 0; i < count; i++) {
        cl_ulong bytes;
        require(clGetKernelWorkGroupInfo(kernels[i], device, CL_KERNEL_PRIVATE_MEM_SIZE,
                                         sizeof bytes, &bytes, NULL),
                "clGetKernelWorkGroupInfo");
        private_bytes = bytes > private_bytes ? bytes : private_bytes;
        clReleaseKernel(kernels[i]);
    }
    fprintf(stderr, "compiled: %llu private bytes, %.2f seconds\n",
            (unsigned long long)private_bytes, (double)(clock() - start) / CLOCKS_PER_SEC);
    clReleaseProgram(program);
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int code;
    require(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    require(code, "clCreateContext");
    for (int i = 1; i + 1 < argc; i += 2)
        compile(context, device, argv[i], argv[i + 1]);
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
