/* Layer files, as far as the source of an FPGA image. */
#include "cli/layer_file.h"
#include "harness.h"

static void read_layers(const char *path)
{
    layer_file file = layer_file_read(path);
    clpool_fpga_design design;
    if (clpool_fpga_generate(file.layers, file.count,
                             &(clpool_fpga_params){.vendor = CLPOOL_FPGA_INTEL}, &design,
                             NULL) == CLPOOL_OK)
        clpool_fpga_design_release(&design);
    layer_file_release(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_or_refuse(read_layers, data, size);
    return 0;
}
