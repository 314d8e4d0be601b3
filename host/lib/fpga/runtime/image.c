#include "fpga/runtime/image.h"

#include "base/error.h"
#include "base/file.h"
#include "fpga/runtime/container.h"

#include <stdlib.h>
#include <string.h>

#define MAX_FOLDER_LENGTH 1024

static const kernel_kind_t *const kinds[] = {&pipeline_kernels, &rtl_kernel};

static clpool_status load_binary(image_t *image, const programs_t *programs, const char *path,
                                 const unsigned char *bytes, size_t size, clpool_error *error)
{
    const clpool_device *device = programs->device;
    TRY(check_container(path, bytes, size, &device->profile, error));
    cl_int code;
    image->program =
        clCreateProgramWithBinary(programs->context, 1, &device->id, &size, &bytes, NULL, &code);
    if (code == CL_SUCCESS)
        code = clBuildProgram(image->program, 1, &device->id, "", NULL, NULL);
    if (code != CL_SUCCESS)
        return FAIL(error, code, "%s refused the image %s with %s; is it for this board?",
                    device->profile.platform, path, clpool_status_name(code));
    return CLPOOL_OK;
}

/* A caller's source includes the generated one from its own folder, as the vendors' tools allow. */
static clpool_status include_option(const char *path, const char *source, char *option,
                                    size_t capacity, clpool_error *error)
{
    if (!strstr(source, "#include"))
        return CLPOOL_OK;
    const char *slash = strrchr(path, '/');
    const size_t length = slash ? (size_t)(slash - path) + 1 : 0;
    if (length > MAX_FOLDER_LENGTH || strcspn(path, " \t\n\v\f\r\"'\\") < length)
        return INVALID(error,
                       "%s has an #include, and OpenCL's build options cannot name its folder: "
                       "give a path of up to %d bytes, with no spaces, quotes or backslashes",
                       path, MAX_FOLDER_LENGTH);
    text_append(option, capacity, "-I%.*s.", (int)length, path);
    return CLPOOL_OK;
}

static clpool_status build_source(image_t *image, programs_t *programs, const char *path,
                                  const char *source, clpool_error *error)
{
    char option[MAX_FOLDER_LENGTH + sizeof "-I."] = "";
    TRY(include_option(path, source, option, sizeof option, error));
    program_t program;
    TRY(programs_get_source(programs, source, option, &program, error));
    image->program = program.handle;
    return CLPOOL_OK;
}

static bool is_source(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcmp(extension, ".cl") == 0;
}

const char *image_device_selector(const clpool_context_params *params)
{
    const char *variable = getenv("CLPOOL_DEVICE");
    const bool is_named = (params->selector && *params->selector) || (variable && *variable);
    if (params->simulator && !is_named)
        return "cpu";
    return params->image && !is_source(params->image) && !is_named ? "fpga" : params->selector;
}

static clpool_status load_file(image_t *image, programs_t *programs, const char *path,
                               clpool_error *error)
{
    unsigned char *bytes = NULL;
    size_t size;
    clpool_status status = file_read("image", path, &bytes, &size, error);
    if (status == CLPOOL_OK)
        status = is_source(path) ? build_source(image, programs, path, (const char *)bytes, error)
                                 : load_binary(image, programs, path, bytes, size, error);
    free(bytes);
    return status;
}

static clpool_status adopt(image_t *image, cl_context context, cl_program program,
                           clpool_error *error)
{
    cl_context owner;
    TRY(CALL_CL(error, clGetProgramInfo, program, CL_PROGRAM_CONTEXT, sizeof(cl_context), &owner,
                NULL));
    if (owner != context)
        return INVALID(error, "`program` needs its own cl_context in `context`");
    TRY(CALL_CL(error, clRetainProgram, program));
    image->program = program;
    return CLPOOL_OK;
}

/* OpenCL 1.0 can list a program's kernels only by creating them. */
static clpool_status read_names(cl_program program, kernel_name_t *names, cl_uint count,
                                clpool_error *error)
{
    cl_kernel *kernels = calloc(count, sizeof(cl_kernel));
    if (!kernels)
        return OUT_OF_MEMORY(error);
    const clpool_status status =
        CALL_CL(error, clCreateKernelsInProgram, program, count, kernels, NULL);
    for (cl_uint i = 0; i < count && kernels[i]; i++) {
        clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof names[i].text - 1,
                        names[i].text, NULL);
        clReleaseKernel(kernels[i]);
    }
    free((void *)kernels);
    return status;
}

static clpool_status open_backend(image_t *image, const image_contents_t *contents,
                                  clpool_error *error)
{
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        image->kind = kinds[k];
        for (size_t i = 0; i < contents->count; i++)
            if (image->kind->recognises(contents->names[i].text))
                return image->kind->open(contents, &image->backend, error);
    }
    return INVALID(error, "none of the image's %zu kernels is from `clpool fpga generate`",
                   contents->count);
}

clpool_status image_open(image_t *image, programs_t *programs, const clpool_context_params *params,
                         clpool_error *error)
{
    if (params->simulator && (params->image || params->program))
        return INVALID(error, "`simulator` takes the place of `image` and `program`: give one");
    if (params->simulator) {
        image->kind = &rtl_kernel;
        const image_contents_t contents = {.programs = programs, .simulator = params->simulator};
        return rtl_kernel.open(&contents, &image->backend, error);
    }
    if (!params->image && !params->program)
        return CLPOOL_OK;
    if (params->image && params->program)
        return INVALID(error, "`image` and `program` are both set: give one");
    TRY(params->image ? load_file(image, programs, params->image, error)
                      : adopt(image, programs->context, params->program, error));
    cl_uint count = 0;
    TRY(CALL_CL(error, clCreateKernelsInProgram, image->program, 0, NULL, &count));
    kernel_name_t *names = calloc(count + 1, sizeof *names);
    clpool_status status = names ? CLPOOL_OK : OUT_OF_MEMORY(error);
    if (status == CLPOOL_OK && count > 0)
        status = read_names(image->program, names, count, error);
    if (status == CLPOOL_OK)
        status = open_backend(
            image, &(image_contents_t){programs, image->program, names, count, NULL}, error);
    free(names);
    return status;
}

void image_release(image_t *image)
{
    if (image->backend)
        image->kind->close(image->backend);
    if (image->program)
        clReleaseProgram(image->program);
    *image = (image_t){0};
}
