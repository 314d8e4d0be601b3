/* An explanation for programs to read. */
#include "cli/explain/explain.h"
#include "cli/layer_options.h"
#include "cli/report.h"
#include "reference/elements.h"

#define FORMAT_VERSION 1

static json_t *quirks_json(const clpool_quirks *quirks)
{
    json_t *list = json_array();
    for (int i = 0; i < quirks->count; i++) {
        const clpool_quirk *q = &quirks->at[i];
        json_array_append_new(list, json_pack("{ss ss sb sb}", "name", q->name, "behaviour",
                                              q->behaviour, "backward_only", q->backward_only,
                                              "conditional", q->conditional));
    }
    return list;
}

static json_t *axis_json(const clpool_resolved *layer, int axis, const axis_edge *edge)
{
    json_t *list = json_array();
    for (int64_t i = 0; i < edge->count; i++) {
        const clpool_window w = clpool_window_of(layer, axis, edge_output(edge, i));
        json_array_append_new(
            list, json_pack("{sI sI sI sI sI}", "output", (json_int_t)edge_output(edge, i), "first",
                            (json_int_t)w.first, "taps", (json_int_t)w.taps, "inside",
                            (json_int_t)w.inside, "divisor", (json_int_t)w.divisor));
    }
    return list;
}

/* The windows of `layer`, at the edge outputs of `edges_of`, which may lack its first axis. */
static json_t *divisors_json(const clpool_resolved *layer, const clpool_resolved *edges_of)
{
    const int added = layer->desc.ndim - edges_of->desc.ndim;
    json_t *axes = json_array();
    for (int axis = 0; axis < edges_of->desc.ndim - 2; axis++) {
        const axis_edge edge = edge_of(edges_of, axis, MAX_EDGE_OUTPUTS);
        if (edge.is_cut)
            fail("--json lists every edge window, but at most %d at each end of an axis, and axis "
                 "%d has more; leave out --json for a summary",
                 MAX_EDGE_OUTPUTS, axis);
        json_array_append_new(axes, axis_json(layer, axis + added, &edge));
    }
    const bool fixed = layer->desc.divisor == CLPOOL_FIXED;
    return json_pack("{ss so* so}", "divisor", divisor_name(layer->desc.divisor), "fixed_divisor",
                     fixed ? json_integer(layer->desc.fixed_divisor) : NULL, "edge_windows", axes);
}

static void add_steps(json_t *object, const clpool_resolved *layer, const clpool_translation *t)
{
    const clpool_desc *pool = &t->pool.desc;
    json_t *arguments = json_array();
    for (int i = 0; i < t->argument_count; i++)
        json_array_append_new(arguments, json_string(t->arguments[i]));
    json_t *pad_layer = NULL;
    if (t->pads_first)
        pad_layer =
            json_pack("{so so ss}", "pad_begin", json_integers(t->pad_begin, pool->ndim - 2),
                      "pad_end", json_integers(t->pad_end, pool->ndim - 2), "padding_mode",
                      padding_mode_name(t->padding_mode));
    json_object_update_new(object,
                           json_pack("{so? ss so so ss so? so}", "pad_layer", pad_layer, "api",
                                     t->function, "arguments", arguments, "input_shape",
                                     json_integers(pool->shape, pool->ndim), "layout",
                                     layout_name(pool->layout), "multiply",
                                     t->multiplies_after ? divisors_json(&t->pool, layer) : NULL,
                                     "quirks", quirks_json(&t->quirks)));
}

static json_t *port_json(const clpool_resolved *layer, const clpool_translation *t)
{
    static const char *const differences[] = {
        [CLPOOL_NO_DIFFERENCE] = "same",
        [CLPOOL_MEETS_QUIRK] = "meets_quirk",
        [CLPOOL_OTHER_ROUNDING] = "other_rounding",
        [CLPOOL_OTHER_EMPTY] = "other_empty",
        [CLPOOL_OTHER_DIVISORS] = "other_divisors",
        [CLPOOL_OTHER_WINDOWS] = "other_windows",
        [CLPOOL_OTHER_SIZE] = "other_size",
        [CLPOOL_NO_RESULT] = "no_result",
    };
    json_t *object = json_pack("{so ss sb ss?}", "like", json_text(t->like), "by_default",
                               differences[t->by_default], "possible", t->possible, "reason",
                               t->reason[0] ? t->reason : NULL);
    if (t->possible)
        add_steps(object, layer, t);
    return object;
}

static json_t *reading_json(const reading *r)
{
    json_t *ports = json_array();
    for (int i = 0; i < r->port_count; i++)
        json_array_append_new(ports, port_json(&r->layer, &r->ports[i]));
    json_t *object = divisors_json(&r->layer, &r->layer);
    json_object_update_new(object, json_pack("{ss so}", "empty",
                                             r->layer.desc.empty == CLPOOL_NAN ? "nan" : "zero",
                                             "frameworks", ports));
    return object;
}

static json_t *geometry_json(const clpool_desc *desc)
{
    const int rank = desc->ndim - 2;
    if (desc->adaptive_output[0] != 0)
        return json_pack("{so}", "adaptive_output", json_integers(desc->adaptive_output, rank));
    return json_pack(
        "{so so so so so ss}", "kernel", json_integers(desc->kernel, rank), "stride",
        json_integers(desc->stride, rank), "dilation", json_integers(desc->dilation, rank),
        "pad_begin", json_integers(desc->pad_begin, rank), "pad_end",
        json_integers(desc->pad_end, rank), "padding_mode", padding_mode_name(desc->padding_mode));
}

static json_t *encoding_json(const clpool_resolved *layer)
{
    const clpool_desc *desc = &layer->desc;
    static const char *const roundings[] = {[CLPOOL_TO_NEAREST] = "nearest",
                                            [CLPOOL_DOWN] = "down",
                                            [CLPOOL_TOWARD_ZERO] = "toward_zero"};
    return json_pack("{sf sf si si si si ss ss ss}", "scale", desc->scale, "output_scale",
                     desc->output_scale, "zero_point", desc->zero_point, "output_zero_point",
                     desc->output_zero_point, "multiplier", layer->multiplier, "shift",
                     layer->shift, "integer_rounding", roundings[desc->integer_rounding], "tie",
                     desc->tie == CLPOOL_EVEN ? "even" : "away", "tie_on",
                     desc->tie_on == CLPOOL_STORED ? "stored" : "centered");
}

json_t *explanation_json(const explanation *e)
{
    const clpool_resolved *layer = &e->readings[0].layer;
    const clpool_desc *desc = &layer->desc;
    json_t *root =
        allocated(json_pack("{si ss ss so so}", "version", FORMAT_VERSION, "dtype",
                            clpool_type_name(desc->type), "layout", layout_name(desc->layout),
                            "input_shape", json_integers(e->input.size, e->input.ndim),
                            "output_shape", json_integers(e->output.size, e->output.ndim)));
    json_object_update_new(root, geometry_json(desc));
    const clpool_type output = clpool_output_type(desc);
    json_object_set_new(root, "output_dtype", json_string(clpool_type_name(output)));
    if (type_is_integer(desc->type) || type_is_integer(output))
        json_object_update_new(root, encoding_json(layer));
    if (desc->clamps) /* JSON has no infinity, so a missing bound is null. */
        json_object_update_new(root, json_pack("{so? so?}", "clamp_min", json_real(desc->clamp_min),
                                               "clamp_max", json_real(desc->clamp_max)));
    json_object_set_new(root, "quirks", quirks_json(&e->quirks));
    if (e->readings[0].choice[0]) {
        json_t *choices = json_array();
        for (int i = 0; i < e->reading_count; i++)
            json_array_append_new(choices, reading_json(&e->readings[i]));
        json_object_set_new(root, "choices", choices);
    } else {
        json_object_update_new(root, reading_json(&e->readings[0]));
    }
    return root;
}
