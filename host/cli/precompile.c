/* clpool precompile */
#include "device_options.h"
#include "layer_file.h"
#include "output.h"
#include "progress.h"
#include "reference/elements.h"
#include "reference/random.h"
#include "report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The shapes of a range that are looked at. Choosing a kernel takes microseconds, and only those
 * that need another program are compiled. */
#define SHAPES_PER_RANGE 1000

typedef struct {
    const char *output;
    bool backward;
    bool json;
    device_options device;
    plan_options plan;
} settings;

static const option rows[] = {
    {"-o, --output", "FILE", OPTION_TEXT, offsetof(settings, output), "the blob to write"},
    {"--backward", NULL, OPTION_FLAG, offsetof(settings, backward),
     "also compile the gradient of each float layer"},
    JSON_OPTION(settings, json),
    {0},
};

typedef struct {
    const clpool_profile *device;
    clpool_blob_layer *layers;
    size_t count;
    json_t *programs; /* as keys, those that the ranges have needed so far */
} layer_list;

static void add_layer(layer_list *list, const clpool_desc *desc, clpool_plan_params params)
{
    list->layers = allocated(realloc(list->layers, (list->count + 1) * sizeof *list->layers));
    list->layers[list->count++] = (clpool_blob_layer){*desc, params};
}

static void add_if_new(layer_list *list, const clpool_desc *desc, clpool_plan_params params)
{
    params.binding = CLPOOL_RUNTIME;
    if (!params.profile)
        params.profile = list->device;
    clpool_choice choice;
    if (clpool_choose(desc, &params, &choice, NULL) != CLPOOL_OK)
        return;
    const char *program = formatted("%s %s", choice.variant, choice.defines);
    if (!json_object_get(list->programs, program)) {
        json_object_set_new(list->programs, program, json_null());
        add_layer(list, desc, params);
    }
}

/* It favours small sizes, round ones and both ends, where the choice of kernel changes most. */
static int64_t size_between(rng *r, int64_t low, int64_t high)
{
    if (random_chance(r, 20))
        return random_chance(r, 50) ? low : high;
    const double place = (double)random_between(r, 0, 1 << 20) / (1 << 20);
    int64_t size =
        llround((double)(low + 1) * pow((double)(high + 1) / (double)(low + 1), place)) - 1;
    if (random_chance(r, 30))
        size -= size % random_between(r, 2, 16);
    return size < low || size > high ? low : size;
}

static void add_range(layer_list *list, const layer_file *file, size_t index,
                      clpool_plan_params params)
{
    const clpool_desc *largest = &file->layers[index].desc;
    const int64_t *smallest = file->details[index].min_shape;
    if (memcmp(smallest, largest->shape, sizeof largest->shape) == 0)
        return;
    rng r = 0;
    for (int i = 0; i < SHAPES_PER_RANGE; i++) {
        int64_t shape[CLPOOL_MAX_DIMS] = {largest->shape[0]};
        for (int dim = 1; dim < largest->ndim; dim++)
            shape[dim] = i ? size_between(&r, smallest[dim], largest->shape[dim]) : smallest[dim];
        clpool_desc desc;
        if (layer_file_resize(file, index, shape, &desc, NULL) == CLPOOL_OK)
            add_if_new(list, &desc, params);
    }
}

static void add_file(layer_list *list, const layer_file *file, clpool_plan_params params)
{
    for (size_t i = 0; i < file->count; i++) {
        const clpool_desc *desc = &file->layers[i].desc;
        if (params.direction == CLPOOL_BACKWARD &&
            (type_is_integer(desc->type) || type_is_integer(clpool_output_type(desc)) ||
             desc->clamps))
            continue;
        add_layer(list, desc, params);
        add_range(list, file, i, params);
    }
}

static void report(const settings *s, const clpool_profile *device, size_t layers,
                   const clpool_blob *blob)
{
    if (s->json) {
        print_json(json_pack("{so so so sI sI sI}", "path", json_text(s->output), "device",
                             json_text(device->name), "driver", json_text(device->driver), "layers",
                             (json_int_t)layers, "programs", (json_int_t)blob->programs, "bytes",
                             (json_int_t)blob->size));
        return;
    }
    printf("%s: %zu programs in %zu bytes, for %s with driver %s\n", s->output, blob->programs,
           blob->size, device->name, device->driver);
}

static int run(char **words)
{
    settings s = {0};
    const option_group groups[] = {
        {"Options", rows, &s}, device_group(&s.device), plan_group(&s.plan), {0}};
    if (parse_options(&precompile_command, groups, words, 1) == 0 || !s.output)
        fail_usage(
            "give a layer file and an output, as in `clpool precompile net.json -o net.blob`");
    refuse_same_file(words[0], s.output);
    layer_file file = layer_file_read(words[0]);
    clpool_plan_params params = plan_params(&s.plan);
    clpool_context *context = open_context(&s.device);
    layer_list list = {.device = &clpool_context_device(context)->profile,
                       .programs = allocated(json_object())};
    activity_begin("compiling", words[0]);
    add_file(&list, &file, params);
    params.direction = CLPOOL_BACKWARD;
    if (s.backward)
        add_file(&list, &file, params);

    clpool_blob blob;
    clpool_error error;
    require(clpool_precompile(context, list.layers, list.count, &blob, &error), &error);
    activity_end();
    write_files(&(file_contents){s.output, blob.bytes, blob.size}, 1);
    report(&s, list.device, file.count, &blob);
    free(blob.bytes);
    free(list.layers);
    json_decref(list.programs);
    clpool_context_destroy(&context);
    layer_file_release(&file);
    return EXIT_SUCCESS;
}

const command precompile_command = {
    .name = "precompile",
    .summary = "Compile a network's layers ahead of time, for a box that must never compile.",
    .usage = "LAYERS.json -o FILE [OPTIONS]",
    .details = "Run it on the same model of device, with the same driver, as the box has. A layer "
               "with \"min_shape\"\nis compiled for every size from that to its \"shape\".\n",
    .examples = "  clpool precompile net.json -o net.blob\n"
                "  clpool run in.npy -o out.npy --kernel 2 --blob net.blob --no-compile\n",
    .run = run,
};
