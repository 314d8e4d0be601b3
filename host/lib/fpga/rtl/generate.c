#include "fpga/rtl/generate.h"

#include "base/error.h"
#include "base/numbers.h"
#include "fpga/rtl/write.h"

#include <string.h>

/* Each comes after all that it uses. */
static const char *const modules[] = {
    "pkg",          "delay",   "countdown",    "ram",        "stream_rules",
    "program",      "tap_sum", "accumulator",  "difference", "axis",
    "multiply_add", "divider", "output_queue", "pool",
};

static clpool_status check_params(const clpool_fpga_params *params, clpool_error *error)
{
    if (params->lanes < 0)
        return INVALID(error, "lanes is %d, below 0", params->lanes);
    if (params->memory != CLPOOL_FPGA_MEMORY_UNSET)
        return INVALID(error, "memory chooses how a pipeline is fed, and the RTL has one way: "
                              "leave it out");
    if (params->safe_distance != 0)
        return INVALID(error, "safe_distance guides a pipeline's compiler, and the RTL knows its "
                              "own RAMs' timing: leave it out");
    if (params->headroom != 0)
        return UNSUPPORTED(
            error, "an RTL core takes only the sizes that are listed, so it has no headroom. List "
                   "each size as a layer, or use --vendor amd or intel");
    return CLPOOL_OK;
}

static void summarise(const rtl_design_t *rtl, clpool_fpga_design *design)
{
    design->kernel_count = rtl->core_count;
    for (size_t c = 0; c < rtl->core_count; c++) {
        clpool_fpga_kernel *kernel = &design->kernels[c];
        APPEND(kernel->name, "clpool_core_%zu", c);
        rtl_describe_core(&rtl->cores[c], kernel->description, sizeof kernel->description);
        kernel->on_chip_bytes = ceil_div(rtl->cores[c].memory_bits, 8);
    }
    for (size_t i = 0; i < rtl->layer_count; i++) {
        const rtl_layer_t *layer = &rtl->layers[i];
        const int64_t batch = layer->problem.source.size[DIM_N];
        const int64_t size = (int64_t)clpool_type_size(layer->type);
        design->layers[i] = (clpool_fpga_placement){
            .kernel = layer->core,
            .model = {.tiles = 1,
                      .cycles = saturating_product(batch, layer->cycles),
                      .input_vectors = batch * layer->input_beats,
                      .bytes_read =
                          layer->given->input_stream ? 0 : layer->resolved.input_elements * size,
                      .bytes_written = layer->given->output_stream
                                           ? 0
                                           : layer->resolved.output_elements * size}};
    }
}

static clpool_status write_source_list(design_files_t *files, clpool_error *error)
{
    FILE *out;
    TRY(design_file_open(files, "files.f", &out, error));
    for (size_t i = 0; i < files->design->file_count; i++) {
        const char *name = files->design->files[i].name;
        const char *suffix = strrchr(name, '.');
        if (suffix && (strcmp(suffix, ".sv") == 0 || strcmp(suffix, ".v") == 0))
            fprintf(out, "%s\n", name);
    }
    return design_file_close(files, error);
}

static clpool_status write_files(const rtl_design_t *rtl, design_files_t *files,
                                 clpool_error *error)
{
    FILE *out;
    for (size_t m = 0; m < COUNT_OF(modules); m++) {
        char path[64] = "";
        APPEND(path, "fpga/rtl/clpool_%s.sv", modules[m]);
        TRY(design_file_copy(files, path, error));
    }
    for (size_t c = 0; c < rtl->core_count; c++) {
        char name[64] = "";
        APPEND(name, "clpool_core_%zu.sv", c);
        TRY(design_file_open(files, name, &out, error));
        TRY(rtl_write_core(out, &rtl->cores[c], c, error));
    }
    TRY(design_file_open(files, "clpool_top.sv", &out, error));
    rtl_write_top(out, rtl);
    TRY(design_file_open(files, "image.txt", &out, error));
    rtl_write_image(out, rtl);
    TRY(design_file_close(files, error));
    TRY(rtl_write_kernel(files, rtl, files->text, error));
    return write_source_list(files, error);
}

clpool_status rtl_generate(const clpool_fpga_layer *layers, size_t count,
                           const clpool_fpga_params *params, design_files_t *files,
                           clpool_error *error)
{
    TRY(check_params(params, error));
    rtl_design_t rtl;
    clpool_status status = rtl_design_create(layers, count, params, &rtl, error);
    if (status == CLPOOL_OK) {
        summarise(&rtl, files->design);
        status = write_files(&rtl, files, error);
    }
    rtl_design_release(&rtl);
    return status;
}
