/* clpool fpga compile */
#include "cli/device_options.h"
#include "cli/output.h"
#include "cli/report.h"

#include <stdlib.h>

typedef struct {
    const char *output;
    const char *device;
} settings;

static const option rows[] = {
    {"-o, --output", "FILE", OPTION_TEXT, offsetof(settings, output), "the image to write"},
    {"--device", "DEVICE", OPTION_TEXT, offsetof(settings, device),
     "an index from `clpool devices`, or part of a name; default: fpga"},
    {0},
};

static void save_binary(cl_program program, const char *path)
{
    size_t size = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) !=
            CL_SUCCESS ||
        size == 0)
        fail("the driver gives no binary to save");
    output_file output = output_open(path, size);
    const cl_int code = clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof output.content.bytes,
                                         &output.content.bytes, NULL);
    if (code != CL_SUCCESS)
        fail("clGetProgramInfo failed with %s", clpool_status_name(code));
    output_commit(&output);
}

static int run_compile(char **words)
{
    settings s = {.device = "fpga"};
    const option_group groups[] = {{"Options", rows, &s}, {0}};
    if (parse_options(&fpga_compile_command, groups, words, 1) == 0 || !s.output)
        fail_usage("give a .cl source and -o FILE; see `clpool fpga compile --help`");
    refuse_same_file(words[0], s.output);
    clpool_context *context =
        open_context(&(device_options){.device = s.device, .cache_dir = "off", .image = words[0]});
    save_binary(clpool_context_image(context), s.output);
    clpool_context_destroy(&context);
    return EXIT_SUCCESS;
}

const command fpga_compile_command = {
    .name = "fpga compile",
    .summary = "Build an image's source on Intel's FPGA emulator, and save the binary.",
    .usage = "SOURCE.cl -o IMAGE.aocx [--device DEVICE]",
    .details =
        "It needs only the emulator's OpenCL runtime. For a board, use the generated Makefile.\n",
    .examples = "  clpool fpga compile image/pool.cl -o image/pool.aocx\n",
    .run = run_compile,
};
