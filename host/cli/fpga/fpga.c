/* clpool fpga */
#include "cli/options.h"
#include "cli/report.h"

#include <string.h>

static int run_fpga(char **words)
{
    static const command *const subcommands[] = {&fpga_generate_command, &fpga_compile_command,
                                                 &fpga_check_command, &fpga_report_command, NULL};
    for (const command *const *c = subcommands; *c && words[0]; c++)
        if (strcmp((*c)->name + strlen("fpga "), words[0]) == 0)
            return (*c)->run(words + 1);
    parse_options(&fpga_command, (option_group[]){{0}}, words, ANY_OPERANDS);
    fail_usage("`clpool fpga` takes generate, compile, check or report; see `clpool fpga --help`");
}

const command fpga_command = {
    .name = "fpga",
    .summary = "Make an FPGA image from a list of layers, check it and measure it.",
    .usage = "generate|compile|check|report [OPTIONS]",
    .details = "  generate  write an image's source and build recipe, and model each layer\n"
               "  compile   build that source on Intel's emulator, and save the binary\n"
               "  check     run each layer on an image, against the reference\n"
               "  report    measure the area and the clock of generated RTL\n"
               "Each has its own --help.\n",
    .examples = "  clpool fpga generate layers.json --vendor intel -o image\n"
                "  clpool fpga compile image/pool.cl -o image/pool.aocx\n"
                "  clpool fpga check layers.json --image image/pool.aocx\n",
    .run = run_fpga,
};
