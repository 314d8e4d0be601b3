/* clpool verify */
#include "cli/device_options.h"
#include "cli/input.h"
#include "cli/profile.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/verify/recorded.h"
#include "reference/trial.h"

#include <stdlib.h>
#include <string.h>

#define MAX_CHANNELS 65536
#define MAX_PROGRAMS 10000
#define LAYERS_PER_PROGRAM 25
#define BLANKS " \t\r\n"

typedef struct {
    int64_t channels;
    int64_t programs;
    int64_t seed;
    bool json;
    device_options device;
    plan_options plan;
} settings;

static const option rows[] = {
    {"--channels", "N", OPTION_NUMBER, offsetof(settings, channels),
     "with files: repeat each case's channels to N, which reaches the vector loops"},
    {"--programs", "N", OPTION_NUMBER, offsetof(settings, programs),
     "without: programs for each variant, and half as many specialised ones; default: 4, and 11 "
     "reaches every type"},
    {"--seed", "N", OPTION_NUMBER, offsetof(settings, seed),
     "without: of the random layers; default: 1"},
    JSON_OPTION(settings, json),
    {0},
};

static verdict judge(const replayer *r, const json_t *object, clpool_error *error)
{
    if (json_array_size(json_object_get(object, "quirks")) > 0)
        return CASE_SKIPPED;
    recorded_case recorded;
    return recorded_read(object, &recorded, error) ? replay(r, &recorded, error) : CASE_FAILED;
}

static void verify_line(const replayer *r, const char *line, size_t length, const char *path,
                        size_t number)
{
    json_error_t syntax;
    json_t *object = json_loadb(line, length, JSON_REJECT_DUPLICATES, &syntax);
    clpool_error error;
    if (!object)
        snprintf(error.message, sizeof error.message, "not one JSON object on a line: %s",
                 syntax.text);
    const verdict outcome = object ? judge(r, object, &error) : CASE_FAILED;
    r->counts->passed += outcome == CASE_PASSED;
    r->counts->skipped += outcome == CASE_SKIPPED;
    if (outcome == CASE_FAILED) {
        const char *id = json_string_value(json_object_get(object, "id"));
        const char *name = formatted("%s (%s:%zu)", id ? id : "a case", path, number);
        tally_failure(r->counts, name, error.message);
    }
    json_decref(object);
}

static void verify_file(const replayer *r, const char *path)
{
    char *text = read_text_file(path);
    if (text[strspn(text, BLANKS)] == '\0')
        fail("%s holds no cases", path);
    fprintf(stderr, "%s\n", path);
    activity_begin("checking", path);
    const char *line = text;
    for (size_t number = 1; *line; number++) {
        const size_t length = strcspn(line, "\n");
        if (strspn(line, " \t\r") < length)
            verify_line(r, line, length, path, number);
        line += length + (line[length] == '\n');
    }
    fflush(stdout);
    free(text);
}

/* Whether `kernels` is unset, or names the variant or its family. */
static bool selects(const char *kernels, const char *variant)
{
    const size_t length = kernels ? strlen(kernels) : 0;
    return !kernels || strcmp(kernels, variant) == 0 ||
           (length == strcspn(variant, "_") && strncmp(kernels, variant, length) == 0);
}

static void sweep_variant(const replayer *r, const settings *s, size_t index,
                          clpool_binding binding)
{
    const sweep_params sweep = {
        .output_stage_percent = 25,
        .variant = clpool_variant_name(index),
        .binding = binding,
        .profile = r->params.profile,
        .seed = ((uint64_t)s->seed << 16) + (index << 2) + binding,
        .programs = (int)(binding == CLPOOL_RUNTIME ? s->programs : (s->programs + 1) / 2),
        .layers_per_program = LAYERS_PER_PROGRAM,
    };
    const char *name = formatted("%s, %s binding", sweep.variant, binding_name(binding));
    fprintf(stderr, "%s: ", name);
    activity_begin("checking", name);
    clpool_error error;
    const int passed = !clpool_context_capabilities(r->context).compiles
                           ? trial_sweep_image(r->context, sweep.variant, sweep.seed,
                                               sweep.programs * LAYERS_PER_PROGRAM, &error)
                           : trial_sweep(r->context, &sweep, &error);
    if (passed > 0) {
        fprintf(stderr, "%d layer%s\n", passed, passed == 1 ? "" : "s");
        r->counts->passed += passed;
        tally_variant(r->counts, sweep.variant, passed);
    } else if (passed == 0) {
        fputs("skipped, as it took no random layer on this device\n", stderr);
        r->counts->skipped++;
    } else {
        fputs("failed\n", stderr);
        tally_failure(r->counts, name, error.message);
        fflush(stdout);
    }
}

static void sweep_variants(const replayer *r, const settings *s)
{
    const bool on_mesa = profile_is_mesa(&clpool_context_device(r->context)->profile);
    for (size_t i = 0; clpool_variant_name(i); i++) {
        if (!selects(r->params.kernels, clpool_variant_name(i)))
            continue;
        if (on_mesa && !r->params.kernels && selects("fpga", clpool_variant_name(i))) {
            fprintf(stderr,
                    "%s: skipped, as Mesa takes minutes to compile it; --kernels fpga checks it\n",
                    clpool_variant_name(i));
            r->counts->skipped++;
            continue;
        }
        if (r->params.binding != CLPOOL_SPECIALISED)
            sweep_variant(r, s, i, CLPOOL_RUNTIME);
        if (r->params.binding != CLPOOL_RUNTIME)
            sweep_variant(r, s, i, CLPOOL_SPECIALISED);
    }
}

/* An RTL image takes no random layer, so its own run in their place: first dense, and then with
 * random batches and strides. */
static void sweep_listed_layers(const replayer *r, const settings *s)
{
    rng random = (rng)s->seed;
    const clpool_fpga_layer *layer;
    for (size_t i = 0; (layer = clpool_context_layer(r->context, i)); i++)
        for (int64_t trial = 0; trial < s->programs; trial++) {
            clpool_fpga_layer placed = *layer;
            placed.name = formatted("layer %zu%s", i, trial ? ", with strides" : "");
            if (trial)
                placed.desc = random_placement(&random, &layer->desc);
            tally_trial(r->counts, r->context, &placed, r->params.kernels, &random);
        }
}

/* A misspelt --kernels would otherwise fail every case, or sweep nothing and pass. */
static void check_kernels(const replayer *r)
{
    const clpool_desc layer = {.ndim = 3, .shape = {1, 1, 1}, .kernel = {1}};
    clpool_plan_params params = r->params;
    params.profile = &clpool_context_device(r->context)->profile;
    clpool_choice choice;
    clpool_error error;
    if (clpool_choose(&layer, &params, &choice, &error) == CLPOOL_INVALID_ARGUMENT)
        fail_usage("%s", error.message);
}

static void check_settings(settings *s, bool has_files)
{
    if (has_files && (s->programs || s->seed))
        fail_usage("--programs and --seed shape the random layers, so they go without files");
    if (!has_files && s->channels)
        fail_usage("--channels repeats recorded cases, so it needs a file of them");
    if (s->channels > MAX_CHANNELS || s->programs > MAX_PROGRAMS)
        fail_usage("the limits are --channels %d and --programs %d", MAX_CHANNELS, MAX_PROGRAMS);
    s->programs = s->programs ? s->programs : 4;
    s->seed = s->seed ? s->seed : 1;
}

static int run_verify(char **words)
{
    settings s = {0};
    const option_group groups[] = {
        {"Options", rows, &s}, device_group(&s.device), plan_group(&s.plan), {0}};
    const int files = parse_options(&verify_command, groups, words, ANY_OPERANDS);
    check_settings(&s, files > 0);

    tally counts = tally_create(s.json);
    replayer r = {.params = plan_params(&s.plan), .channels = s.channels, .counts = &counts};
    r.context = open_context(&s.device);
    const clpool_capabilities can = clpool_context_capabilities(r.context);
    if (!can.compiles) {
        r.params.kernels = r.params.kernels ? r.params.kernels : can.only_family;
        r.params.binding = CLPOOL_RUNTIME;
    }
    r.params.aligned = true; /* as calloc() makes it */
    if (!can.only_listed_layers)
        check_kernels(&r);
    if (files == 0 && can.only_listed_layers)
        sweep_listed_layers(&r, &s);
    else if (files == 0)
        sweep_variants(&r, &s);
    if (r.params.binding == CLPOOL_BINDING_UNSET)
        r.params.binding = CLPOOL_RUNTIME;
    for (int i = 0; i < files; i++)
        verify_file(&r, words[i]);
    const int status = tally_finish(&counts, &clpool_context_device(r.context)->profile);
    clpool_context_destroy(&r.context);
    return status;
}

const command verify_command = {
    .name = "verify",
    .summary = "Check a device against recorded framework outputs, or against the reference.",
    .usage = "[CASES.jsonl...] [OPTIONS]",
    .details =
        "With files, it checks their shapes, outputs, gradients and refusals, and skips the cases "
        "that\n"
        "record a framework's bug. With none, it runs every variant on random layers.\n"
        "The last line is \"N passed, N failed, N skipped\", and a failure gives exit status 1.\n"
        "So does a run that skipped everything.\n",
    .examples = "  clpool verify\n"
                "  clpool verify --device gpu --kernels gpu --programs 11\n"
                "  clpool verify tests/data/conformance/*.jsonl --kernels cpu --channels 67\n",
    .run = run_verify,
};
