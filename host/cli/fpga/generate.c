/* clpool fpga generate */
#include "cli/fpga/folder.h"
#include "cli/fpga/sizes.h"
#include "cli/options.h"
#include "cli/report.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *vendor;
    const char *folder;
    const char *memory;
    int64_t lanes;
    int64_t on_chip_bytes;
    int64_t headroom;
    int64_t safe_distance;
    bool json;
} settings;

static const option rows[] = {
    {"--vendor", "NAME", OPTION_TEXT, offsetof(settings, vendor),
     "rtl for SystemVerilog cores; amd for Vitis HLS C++; intel, or none, for OpenCL C"},
    {"-o, --output", "DIR", OPTION_PATH, offsetof(settings, folder),
     "where to write the sources; without it, only the model is printed"},
    {"--lanes", "N", OPTION_NUMBER, offsetof(settings, lanes),
     "elements a cycle; default: 512 bits. A power of two up to that, except for rtl"},
    {"--on-chip-bytes", "N", OPTION_NUMBER, offsetof(settings, on_chip_bytes),
     "a budget for all buffers, beyond which a layer is tiled or refused; default: 4194304"},
    {"--headroom", "PERCENT", OPTION_NUMBER, offsetof(settings, headroom),
     "room for this much more than the listed channels and sizes; default: none"},
    {"--memory", "HOW", OPTION_TEXT, offsetof(settings, memory),
     "direct, or movers: burst loops at each end; default: direct, but amd always has movers"},
    {"--safe-distance", "N", OPTION_NUMBER, offsetof(settings, safe_distance),
     "cycles from writing on-chip RAM to reading it back; default: 8, or 16 for float bins"},
    JSON_OPTION(settings, json),
    {0},
};

static int as_int(const char *name, int64_t value)
{
    if (value > INT_MAX)
        fail_usage("%s is far too large", name);
    return (int)value;
}

static clpool_fpga_params params_of(const settings *s)
{
    static const char *const vendors[] = {[CLPOOL_FPGA_NO_VENDOR] = "none",
                                          [CLPOOL_FPGA_INTEL] = "intel",
                                          [CLPOOL_FPGA_AMD] = "amd",
                                          [CLPOOL_FPGA_RTL] = "rtl"};
    static const char *const memories[] = {
        [CLPOOL_FPGA_DIRECT] = "direct", [CLPOOL_FPGA_MOVERS] = "movers"};
    if (!s->vendor)
        fail_usage("give --vendor rtl, intel or amd, or none for plain OpenCL C");
    return (clpool_fpga_params){
        .vendor = (clpool_fpga_vendor)PARSE_CHOICE("--vendor", s->vendor, vendors),
        .memory = (clpool_fpga_memory)PARSE_CHOICE("--memory", s->memory, memories),
        .lanes = as_int("--lanes", s->lanes),
        .on_chip_bytes = s->on_chip_bytes,
        .headroom = as_int("--headroom", s->headroom),
        .safe_distance = as_int("--safe-distance", s->safe_distance)};
}

/* An RTL core's tables are compiled for each listed size. */
static void refuse_ranges(const layer_file *file)
{
    for (size_t i = 0; i < file->count; i++)
        if (memcmp(file->details[i].min_shape + 1, file->layers[i].desc.shape + 1,
                   (CLPOOL_MAX_DIMS - 1) * sizeof(int64_t)) != 0)
            fail("layer '%s': an RTL core takes only the sizes that are listed, so only the batch "
                 "may vary in \"min_shape\". List each size as a layer, or use --vendor amd or "
                 "intel",
                 file->layers[i].name);
}

static int64_t on_chip_bytes(const clpool_fpga_design *design)
{
    int64_t bytes = 0;
    for (size_t k = 0; k < design->kernel_count; k++)
        bytes += design->kernels[k].on_chip_bytes;
    return bytes;
}

static double vectors_per_cycle(const clpool_fpga_model *model)
{
    return model->cycles ? (double)model->input_vectors / (double)model->cycles : 0;
}

static json_t *design_to_json(const layer_file *file, const clpool_fpga_design *design)
{
    json_t *kernels = allocated(json_array());
    for (size_t k = 0; k < design->kernel_count; k++) {
        const clpool_fpga_kernel *kernel = &design->kernels[k];
        const clpool_fpga_resources *r = &kernel->resources;
        json_t *model = design->source
                            ? allocated(json_pack("{sI sI sI sI}", "adders", (json_int_t)r->adders,
                                                  "multipliers", (json_int_t)r->multipliers,
                                                  "register_bits", (json_int_t)r->register_bits,
                                                  "ram_bits", (json_int_t)r->ram_bits))
                            : NULL;
        json_array_append_new(kernels,
                              json_pack("{ss ss sI so*}", "name", kernel->name, "description",
                                        kernel->description, "on_chip_bytes",
                                        (json_int_t)kernel->on_chip_bytes, "model", model));
    }
    json_t *layers = allocated(json_array());
    for (size_t i = 0; i < file->count; i++) {
        const clpool_fpga_model *m = &design->layers[i].model;
        json_array_append_new(
            layers, json_pack("{ss ss sI sI sI sf sI sI}", "name", file->layers[i].name, "kernel",
                              design->kernels[design->layers[i].kernel].name, "tiles",
                              (json_int_t)m->tiles, "cycles", (json_int_t)m->cycles,
                              "input_vectors", (json_int_t)m->input_vectors, "vectors_per_cycle",
                              vectors_per_cycle(m), "bytes_read", (json_int_t)m->bytes_read,
                              "bytes_written", (json_int_t)m->bytes_written));
    }
    return allocated(json_pack("{so s{sI so}}", "kernels", kernels, "model", "on_chip_bytes",
                               (json_int_t)on_chip_bytes(design), "layers", layers));
}

static void print_resources(const clpool_fpga_design *design)
{
    puts(
        "\nA model, not a measurement: what the source asks for, before any compiler has seen it.\n"
        "kernel  adders  multipliers  register bits     RAM bits");
    for (size_t k = 0; k < design->kernel_count; k++) {
        const clpool_fpga_resources *r = &design->kernels[k].resources;
        printf("K%-5zu %7" PRId64 " %12" PRId64 " %14" PRId64 " %12" PRId64 "\n", k, r->adders,
               r->multipliers, r->register_bits, r->ram_bits);
    }
}

static void print_design(const layer_file *file, const clpool_fpga_design *design)
{
    for (size_t k = 0; k < design->kernel_count; k++)
        printf("K%zu  %s, %" PRId64 " on-chip bytes\n    %s\n", k, design->kernels[k].name,
               design->kernels[k].on_chip_bytes, design->kernels[k].description);
    if (design->source)
        print_resources(design);
    puts("\nA model, not a measurement: one loop iteration a cycle, and memory that never stalls.\n"
         "kernel  tiles       cycles  vectors/cycle   bytes read  bytes written  layer");
    for (size_t i = 0; i < file->count; i++) {
        const clpool_fpga_model *m = &design->layers[i].model;
        printf("K%-5zu %6" PRId64 " %12" PRId64 " %14.2f %12" PRId64 " %14" PRId64 "  %s\n",
               design->layers[i].kernel, m->tiles, m->cycles, vectors_per_cycle(m), m->bytes_read,
               m->bytes_written, file->layers[i].name);
    }
    printf("Modelled on-chip bytes: %" PRId64 "\n", on_chip_bytes(design));
}

static int run_generate(char **words)
{
    settings s = {0};
    if (parse_options(&fpga_generate_command, (option_group[]){{"Options", rows, &s}, {0}}, words,
                      1) == 0)
        fail_usage("give a layer file; see `clpool fpga generate --help`");
    const clpool_fpga_params params = params_of(&s);
    layer_file file = layer_file_read(words[0]);
    if (params.vendor == CLPOOL_FPGA_RTL)
        refuse_ranges(&file);
    clpool_fpga_design design;
    clpool_error error;
    sized_layers sized = sized_layers_of(&file, false);
    require(clpool_fpga_generate(sized.layers, sized.count, &params, &design, &error), &error);
    free(sized.layers);
    if (s.folder)
        write_design(s.folder, &design);
    if (s.json)
        print_json(design_to_json(&file, &design));
    else
        print_design(&file, &design);
    clpool_fpga_design_release(&design);
    layer_file_release(&file);
    return EXIT_SUCCESS;
}

const command fpga_generate_command = {
    .name = "fpga generate",
    .summary = "Write the source of an FPGA image for a list of layers, and model their cost.",
    .usage = "LAYERS.json --vendor NAME [-o DIR] [OPTIONS]",
    .details = "A layer file is {\"version\": 1, \"layers\": [...]}, and each layer is like\n"
               "  {\"name\": \"pool1\", \"shape\": [1, 35, 35, 192], \"dtype\": \"float32\",\n"
               "   \"layout\": \"channels_last\", \"like\": \"pytorch\", \"args\": "
               "{\"kernel_size\": 2}}\n",
    .examples =
        "  clpool fpga generate fpga/examples/inception_v3.json --vendor intel -o image\n"
        "  clpool fpga generate layers.json --vendor amd --lanes 8 --headroom 25 -o image\n",
    .run = run_generate,
};
