/* clpool explain */
#include "cli/explain/explain.h"

#include "cli/each_layer.h"
#include "cli/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *to;
    bool json;
} settings;

static const option rows[] = {
    {"--to", "FRAMEWORK", OPTION_TEXT, offsetof(settings, to),
     "how to get the same result in this framework"},
    JSON_OPTION(settings, json),
    {0},
};

const char *divisor_name(clpool_divisor divisor)
{
    static const char *const names[] = {[CLPOOL_EXCLUDE_PAD] = "exclude_pad",
                                        [CLPOOL_INCLUDE_PAD] = "include_pad",
                                        [CLPOOL_KERNEL] = "kernel",
                                        [CLPOOL_FIXED] = "fixed"};
    return names[divisor];
}

const char *padding_mode_name(clpool_padding_mode mode)
{
    static const char *const names[] = {
        [CLPOOL_ZEROS] = "zeros", [CLPOOL_REPLICATE] = "replicate", [CLPOOL_REFLECT] = "reflect"};
    return names[mode];
}

/* A port to the layer's own framework differs only where that framework has a bug. */
static void add_port(const explanation *e, reading *r, const clpool_desc *desc, const char *like)
{
    clpool_translation *t = &r->ports[r->port_count++];
    clpool_error error;
    require(clpool_translate(desc, like, t, &error), &error);
    if (!e->like || strcmp(t->like, e->like) != 0)
        return;
    t->by_default = CLPOOL_NO_DIFFERENCE;
    for (int i = 0; i < e->quirks.count; i++)
        if (!e->quirks.at[i].backward_only && !e->quirks.at[i].conditional)
            t->by_default = CLPOOL_MEETS_QUIRK;
}

static void add_reading(explanation *e, const clpool_desc *desc, const char *choice)
{
    clpool_error error;
    reading *r = &e->readings[e->reading_count++];
    r->choice = choice;
    require(clpool_resolve(desc, &r->layer, &error), &error);
    if (e->to)
        add_port(e, r, desc, e->to);
    for (int i = 0; !e->to && i < MAX_FRAMEWORKS && clpool_framework_name(i); i++)
        add_port(e, r, desc, clpool_framework_name(i));
}

static bool is_ambiguous(const clpool_desc *desc)
{
    return clpool_resolve(desc, &(clpool_resolved){0}, NULL) == CLPOOL_AMBIGUOUS;
}

static void add_empty_choices(explanation *e, clpool_desc desc, const char *choice)
{
    if (!is_ambiguous(&desc)) {
        add_reading(e, &desc, choice);
        return;
    }
    for (desc.empty = CLPOOL_ZERO; desc.empty <= CLPOOL_NAN; desc.empty++) {
        if (desc.empty == CLPOOL_NAN &&
            clpool_resolve(&desc, &(clpool_resolved){0}, NULL) != CLPOOL_OK)
            break; /* Integers have no NaN. */
        const char *both = formatted("%s%s--empty %s", choice, choice[0] ? " " : "",
                                     desc.empty == CLPOOL_ZERO ? "zero" : "nan");
        add_reading(e, &desc, both);
    }
}

/* Divisor rules differ only at an axis's edges, so the inner windows need no look. */
static bool agrees_with_next_rule(clpool_desc desc)
{
    clpool_resolved layers[2];
    desc.empty = CLPOOL_ZERO;
    for (int i = 0; i < 2; i++, desc.divisor++)
        if (clpool_resolve(&desc, &layers[i], NULL) != CLPOOL_OK)
            return false;
    for (int axis = 0; axis < desc.ndim - 2; axis++) {
        const axis_edge edge = edge_of(&layers[0], axis, MAX_EDGE_OUTPUTS);
        for (int64_t i = 0; i < edge.count; i++)
            if (clpool_window_of(&layers[0], axis, edge_output(&edge, i)).divisor !=
                clpool_window_of(&layers[1], axis, edge_output(&edge, i)).divisor)
                return false;
    }
    return true;
}

static void add_readings(explanation *e, clpool_desc desc)
{
    if (desc.divisor != CLPOOL_DIVISOR_UNSET || desc.fixed_divisor != 0 || !is_ambiguous(&desc)) {
        add_empty_choices(e, desc, "");
        return;
    }
    const char *also = NULL;
    for (desc.divisor = CLPOOL_EXCLUDE_PAD; desc.divisor <= CLPOOL_KERNEL; desc.divisor++) {
        const char *name = divisor_name(desc.divisor);
        if (desc.divisor < CLPOOL_KERNEL && !also && agrees_with_next_rule(desc)) {
            also = name;
            continue;
        }
        const char *choice =
            also ? formatted("--divisor %s (or %s)", also, name) : formatted("--divisor %s", name);
        add_empty_choices(e, desc, choice);
        also = NULL;
    }
}

static json_t *explain_layer(const clpool_array_layer *layer, const char *like, void *user)
{
    const settings *s = user;
    explanation *e = allocated(calloc(1, sizeof *e));
    e->like = clpool_framework_find(like);
    e->to = s->to;
    e->input = layer->input;
    e->output = layer->output;
    e->quirks = layer->quirks;
    add_readings(e, layer->desc);
    json_t *result = s->json ? explanation_json(e) : NULL;
    if (!s->json)
        print_explanation(e);
    free(e);
    return result;
}

static int run_explain(char **words)
{
    settings s = {0};
    layer_options options = {0};
    const option_group groups[] = {
        layer_group(&options), shape_group(&options), {"Options", rows, &s}, {0}};
    parse_options(&explain_command, groups, words, ANY_OPERANDS);
    for_each_layer(&explain_command, &options, words, s.json, explain_layer, &s);
    return EXIT_SUCCESS;
}

const command explain_command = {
    .name = "explain",
    .summary = "Show a layer's windows and divisors, and what other frameworks make of it.",
    .usage = "(--shape SHAPE [LAYER] | LAYERS.json) [--to FRAMEWORK] [--json]",
    .details =
        "It needs no OpenCL device. Where an edge rule is not named, it shows each choice.\n",
    .examples =
        "  clpool explain --shape 1x1x35x35 --like caffe kernel_size=3 pad=1\n"
        "  clpool explain --shape 1x35x35x288 --like tensorflow ksize=3 strides=1 padding=SAME \\\n"
        "      --to caffe\n"
        "  clpool explain --shape 1x1x8x8 --kernel 3 --stride 2 --padding same_upper\n"
        "  clpool explain layers.json --to ncnn\n",
    .run = run_explain,
};
