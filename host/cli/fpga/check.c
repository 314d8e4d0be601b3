/* clpool fpga check */
#include "cli/device_options.h"
#include "cli/fpga/sizes.h"
#include "cli/report.h"
#include "cli/verify/tally.h"

typedef struct {
    int64_t seed;
    bool json;
    device_options device;
} settings;

static const option rows[] = {
    {"--seed", "N", OPTION_NUMBER, offsetof(settings, seed), "of the random inputs; default: 1"},
    JSON_OPTION(settings, json),
    {0},
};

static void check_layer(clpool_context *context, const clpool_fpga_layer *layer, rng *r,
                        tally *counts)
{
    /* An RTL image's kernel feeds every core from memory. */
    if ((layer->input_stream || layer->output_stream) &&
        clpool_context_capabilities(context).streams) {
        fprintf(stderr, "%s: skipped, as a stream needs the kernel at its other end\n",
                layer->name);
        counts->skipped++;
    } else {
        tally_trial(counts, context, layer, "fpga", r);
    }
}

static int run_check(char **words)
{
    settings s = {.seed = 1};
    const option_group groups[] = {{"Options", rows, &s}, device_group(&s.device), {0}};
    if (parse_options(&fpga_check_command, groups, words, 1) == 0 || !s.device.image)
        fail_usage("give a layer file and --image PATH; see `clpool fpga check --help`");
    layer_file file = layer_file_read(words[0]);
    clpool_context *context = open_context(&s.device);
    tally counts = tally_create(s.json);
    rng r = (rng)s.seed;
    sized_layers sized = sized_layers_of(&file, true);
    for (size_t i = 0; i < sized.count; i++)
        check_layer(context, &sized.layers[i], &r, &counts);
    free(sized.layers);
    const int status = tally_finish(&counts, &clpool_context_device(context)->profile);
    clpool_context_destroy(&context);
    layer_file_release(&file);
    return status;
}

const command fpga_check_command = {
    .name = "fpga check",
    .summary = "Run each layer of a file on an image, with random inputs, against the reference.",
    .usage = "LAYERS.json --image PATH [OPTIONS]",
    .details = "A layer with a min_shape also runs at a few smaller sizes, and at the smallest.\n"
               "A layer that the image cannot serve fails, and a failure gives exit status 1.\n"
               "A folder of RTL runs in Verilator, and each layer's cycles are reported.\n",
    .examples = "  clpool fpga check layers.json --image image/pool.aocx\n"
                "  clpool fpga check layers.json --image image/pool.cl --device cpu\n"
                "  clpool fpga check layers.json --image rtl --json\n",
    .run = run_check,
};
