/* clpool run */
#include "cli/cleanup.h"
#include "cli/device_options.h"
#include "cli/layer_options.h"
#include "cli/npy.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/run/summary.h"
#include "reference/elements.h"
#include "timing.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *output;
    const char *devices;
    const char *split;
    bool backward;
    bool progress;
    bool verbose;
    bool json;
    layer_options layer;
    device_options device;
    plan_options plan;
} settings;

static const option rows[] = {
    {"-o, --output", "FILE", OPTION_TEXT, offsetof(settings, output),
     "the .npy file to write, or - for standard output"},
    {"--backward", NULL, OPTION_FLAG, offsetof(settings, backward),
     "read the output's gradient and write the input's, whose --shape must be given"},
    {"--devices", "LIST", OPTION_TEXT, offsetof(settings, devices),
     "use the fastest of these devices, or several: all, or a list such as gpu,cpu; default: "
     "$CLPOOL_DEVICES, or one device"},
    {"--split", "WHEN", OPTION_TEXT, offsetof(settings, split),
     "when to split the batch between them: if-faster (the default), never or always"},
    {"--progress", NULL, OPTION_FLAG, offsetof(settings, progress),
     "show progress from the start; without this, only runs on large files do, after a second"},
    {"-v, --verbose", NULL, OPTION_FLAG, offsetof(settings, verbose),
     "also print why the variant was chosen, its defines, and the cache's statistics"},
    JSON_OPTION(settings, json),
    {0},
};

/* The layer's forward input, which in a backward run is not the file. */
static clpool_arrays forward_input(const settings *s, const npy_tensor *input)
{
    clpool_arrays arrays = {.layout = layer_layout(&s->layer), .input = input->shape};
    if (s->layer.shape)
        arrays = layer_arrays(&s->layer);
    arrays.type = layer_type(&s->layer, input->type);
    return arrays;
}

static void set_fortran_strides(int64_t *strides, const int64_t *shape, int ndim)
{
    for (int i = 0; i < ndim; i++)
        strides[i] = i == 0 ? 1 : strides[i - 1] * shape[i - 1];
}

/* Fills in the layer and the shapes of `summary`, and returns whether the output is in Fortran
 * order. Several batch axes become one in the order of the input's memory, so the output of such an
 * input must have the same order. */
static bool describe(const settings *s, const npy_tensor *input, run_summary *summary)
{
    const clpool_array_layer layer = layer_describe(&s->layer, forward_input(s, input));
    const clpool_type type = s->backward ? clpool_output_type(&layer.desc) : layer.desc.type;
    if (type != input->type)
        fail("%s holds %s, not %s; --dtype converts nothing, but --output-dtype does",
             summary->input, clpool_type_name(input->type), clpool_type_name(type));
    const clpool_shape read = s->backward ? layer.output : layer.input;
    summary->read = read;
    summary->is_blocked = layer.is_blocked;
    summary->written = s->backward ? layer.input : layer.output;
    if (read.ndim != input->shape.ndim ||
        memcmp(read.size, input->shape.size, sizeof read.size) != 0)
        fail("%s has shape %s, but %s is %s", summary->input,
             format_shape(input->shape.size, input->shape.ndim),
             s->backward ? "this layer's output" : "--shape", format_shape(read.size, read.ndim));

    clpool_desc desc = layer.desc;
    clpool_error error;
    if (clpool_resolve(&desc, &summary->layer, &error) != CLPOOL_OK)
        fail("%s (the input is %s, taken as %s)", error.message,
             format_shape(layer.input.size, layer.input.ndim), layout_name(desc.layout));
    const bool both_fortran = input->fortran_order && layer.batch_axes > 1;
    if (both_fortran || (input->fortran_order && !s->backward))
        set_fortran_strides(desc.input_strides, desc.shape, desc.ndim);
    if (both_fortran || (input->fortran_order && s->backward))
        set_fortran_strides(desc.output_strides, summary->layer.output_shape, desc.ndim);
    require(clpool_resolve(&desc, &summary->layer, &error), &error);
    return both_fortran;
}

static void on_progress(void *summary, double done)
{
    progress_update(&((run_summary *)summary)->progress, done);
}

static void on_stand_in(void *summary, const char *variant)
{
    json_t *names = ((run_summary *)summary)->stand_ins;
    for (size_t i = 0; i < json_array_size(names); i++)
        if (strcmp(json_string_value(json_array_get(names, i)), variant) == 0)
            return;
    json_array_append_new(names, json_string(variant));
}

/* Sets the summary's group, plan and times. */
static void pool(const settings *s, const npy_tensor *input, const output_file *output,
                 void *target, run_summary *summary)
{
    static const char *const splits[] = {[CLPOOL_SPLIT_IF_FASTER] = "if-faster",
                                         [CLPOOL_SPLIT_NEVER] = "never",
                                         [CLPOOL_SPLIT_ALWAYS] = "always"};
    const clpool_split split = (clpool_split)PARSE_CHOICE("--split", s->split, splits);
    summary->group = open_group(&s->device, s->devices);
    clpool_error error;
    activity_begin("pooling", summary->input);
    /* An RTL core may be built for narrow values, which the plan must then promise. */
    if (clpool_context_layer(clpool_group_context(summary->group, 0), 0) &&
        type_is_integer(input->type))
        summary->params.bits =
            bits_of_elements(input->type, input->data, summary->layer.input_elements);
    const double start = clock_seconds();
    require(clpool_group_plan_create(summary->group, &summary->layer.desc, &summary->params, split,
                                     &summary->plan, &error),
            &error);
    cleanup_catch_signals();
    const double planned = clock_seconds();
    summary->progress = (progress){
        .files = {input->file, output->content}, .started = planned, .at_once = s->progress};
    const clpool_run_params params = {
        .input = input->data,
        .output = target,
        .progress = progress_is_needed(&summary->progress) ? on_progress : NULL,
        .stand_in = on_stand_in,
        .user = summary};
    const clpool_status status = clpool_group_run(summary->plan, &params, &error);
    progress_end(&summary->progress);
    require(status, &error);
    summary->run_seconds = clock_seconds() - planned;
    summary->plan_seconds = planned - start;
    summary->cycles = simulator_take_cycles();
}

static void pool_file(const settings *s, run_summary *summary)
{
    npy_tensor input =
        npy_open(summary->input, layer_type(&s->layer, CLPOOL_FLOAT32) == CLPOOL_BFLOAT16);
    const bool fortran_order = describe(s, &input, summary);
    const clpool_desc *desc = &summary->layer.desc;
    void *target;
    output_file output =
        npy_create(s->output, &input, s->backward ? desc->type : clpool_output_type(desc),
                   &summary->written, fortran_order, &target);
    pool(s, &input, &output, target, summary);
    output_commit(&output);
    block_release(&input.file);
}

static int run(char **words)
{
    settings s = {0};
    const option_group groups[] = {{"Options", rows, &s}, layer_group(&s.layer),
                                   shape_group(&s.layer), device_group(&s.device),
                                   plan_group(&s.plan),   {0}};
    if (parse_options(&run_command, groups, words, 1) == 0 || !s.output)
        fail_usage("give an input and an output, as in `clpool run in.npy -o out.npy --kernel 2`");
    if (s.backward && !s.layer.shape)
        fail_usage(
            "--backward needs --shape, the forward input's: the gradient alone does not tell it");

    run_summary summary = {.input = words[0],
                           .output = s.output,
                           .like = s.layer.like,
                           .layout_given = layer_layout(&s.layer) != CLPOOL_LAYOUT_UNSET,
                           .params = plan_params(&s.plan),
                           .stand_ins = allocated(json_array())};
    summary.params.direction = s.backward ? CLPOOL_BACKWARD : CLPOOL_FORWARD;
    summary.params.aligned = true;
    if (summary.params.binding == CLPOOL_BINDING_UNSET)
        summary.params.binding = CLPOOL_ONE_SHOT;
    pool_file(&s, &summary);
    if (s.json)
        print_json(run_summary_json(&summary));
    else
        run_summary_print(&summary, s.verbose);
    json_decref(summary.stand_ins);
    clpool_group_plan_destroy(&summary.plan);
    clpool_group_destroy(&summary.group);
    return EXIT_SUCCESS;
}

const command run_command = {
    .name = "run",
    .summary = "Pool a .npy file.",
    .usage = "IN.npy -o OUT.npy LAYER [OPTIONS]",
    .details = "The tensor has a batch, channels and 1 to 3 spatial axes. The output has its "
               "layout, and by default its type.\n",
    .examples = "  clpool run in.npy -o out.npy --like pytorch kernel_size=3 stride=2 padding=1 "
                "ceil_mode=true\n"
                "  clpool run in.npy -o out.npy --kernel 3x3 --stride 1 --padding same_upper \\\n"
                "      --divisor exclude_pad --channels-last\n"
                "  clpool run in.npy -o means.npy --adaptive-output 1\n"
                "  clpool run huge.npy -o out.npy --kernel 2 --devices all\n"
                "  clpool run dy.npy -o dx.npy --backward --shape 8x64x56x56 --kernel 2\n",
    .run = run,
};
