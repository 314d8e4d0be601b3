/* An explanation for people to read. */
#include "cli/explain/explain.h"
#include "cli/layer_options.h"
#include "reference/elements.h"
#include "shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *axis_name(int rank, int axis)
{
    return (const char *[]){"depth", "height", "width"}[CLPOOL_MAX_RANK - rank + axis];
}

static void print_pads(int rank, const int64_t *begin, const int64_t *end)
{
    for (int axis = 0; axis < rank; axis++)
        printf("%s%s (%" PRId64 ", %" PRId64 ")", axis > 0 ? ", " : "", axis_name(rank, axis),
               begin[axis], end[axis]);
}

static void print_overhangs(const clpool_resolved *layer)
{
    const clpool_desc *desc = &layer->desc;
    const int rank = desc->ndim - 2;
    for (int axis = 0; axis < rank && layer->output_elements > 0; axis++) {
        const clpool_window last = clpool_window_of(layer, axis, output_count(layer, axis) - 1);
        const int64_t beyond =
            last.first + (last.taps - 1) * desc->dilation[axis] + 1 - input_size(desc, axis);
        if (beyond > desc->pad_end[axis])
            printf("          the last window overhangs the padded %s by %" PRId64 "\n",
                   axis_name(rank, axis), beyond - desc->pad_end[axis]);
        else if (beyond < 0)
            printf("          no window reaches the last %" PRId64 " of the %s\n", -beyond,
                   axis_name(rank, axis));
    }
}

static void print_geometry(const explanation *e)
{
    const clpool_resolved *layer = &e->readings[0].layer;
    const clpool_desc *desc = &layer->desc;
    const int rank = desc->ndim - 2;
    printf("Input     %s %s, %s\n", format_shape(e->input.size, e->input.ndim), format_types(desc),
           layout_name(desc->layout));
    printf("Output    %s\n", format_shape(e->output.size, e->output.ndim));
    if (e->input.ndim != desc->ndim)
        printf("Batch     as %s, in the frameworks that need one batch axis\n",
               format_shape(desc->shape, desc->ndim));
    if (desc->adaptive_output[0] != 0) {
        puts("Windows   adaptive: output o of m averages [floor(o n / m), ceil((o + 1) n / m))");
        return;
    }
    printf("Windows   kernel %s, stride %s, dilation %s\n", format_shape(desc->kernel, rank),
           format_shape(desc->stride, rank), format_shape(desc->dilation, rank));
    fputs("Pads      ", stdout);
    print_pads(rank, desc->pad_begin, desc->pad_end);
    printf("; %s\n", padding_mode_name(desc->padding_mode));
    print_overhangs(layer);
}

static const char *rounding_words(const clpool_desc *desc)
{
    if (desc->integer_rounding == CLPOOL_TO_NEAREST)
        return desc->tie == CLPOOL_EVEN ? "ties go to even" : "ties go away from zero";
    return desc->integer_rounding == CLPOOL_DOWN ? "results go down" : "results go toward zero";
}

static void print_encoding(const clpool_resolved *layer)
{
    const clpool_desc *desc = &layer->desc;
    const bool to_integer = type_is_integer(clpool_output_type(desc));
    if (desc->clamps) {
        printf("Clamp     %g to %g", desc->clamp_min, desc->clamp_max);
        if (to_integer)
            printf(", which are stored as %g and %g", layer->result_min, layer->result_max);
        putchar('\n');
    }
    if (type_is_integer(desc->type) && !to_integer)
        printf("Integers  the input has zero point %" PRId32 " and scale %g\n", desc->zero_point,
               desc->scale);
    if (!type_is_integer(desc->type) && to_integer)
        printf("Integers  the output has zero point %" PRId32
               " and scale %g; %s, judged %s the zero point\n",
               desc->output_zero_point, desc->output_scale, rounding_words(desc),
               desc->tie_on == CLPOOL_STORED ? "with" : "without");
    if (type_is_integer(desc->type) && to_integer)
        printf("Integers  zero point %" PRId32 " to %" PRId32 ", rescaled by %" PRId32
               " / 2^%d; %s, judged %s the zero point\n",
               desc->zero_point, desc->output_zero_point, layer->multiplier, layer->shift,
               rounding_words(desc), desc->tie_on == CLPOOL_STORED ? "with" : "without");
}

static void print_divisors(const clpool_resolved *layer)
{
    const char *const meanings[] = {
        [CLPOOL_EXCLUDE_PAD] = "the taps on real values",
        [CLPOOL_INCLUDE_PAD] = "the taps on real values or padding, but not past it",
        [CLPOOL_KERNEL] = "all taps",
        [CLPOOL_FIXED] = "the same number for every window",
    };
    clpool_desc unnamed = layer->desc;
    unnamed.empty = CLPOOL_EMPTY_UNSET;
    printf("Divisor   %s: %s\n", divisor_name(layer->desc.divisor), meanings[layer->desc.divisor]);
    if (clpool_resolve(&unnamed, &(clpool_resolved){0}, NULL) == CLPOOL_AMBIGUOUS)
        printf("          a window whose divisor is 0 gives %s\n",
               layer->desc.empty == CLPOOL_NAN ? "NaN" : "zero");
    putchar('\n');
    print_picture(layer, NULL);
}

static void print_quirks(const char *like, const clpool_quirks *quirks)
{
    for (int i = 0; i < quirks->count; i++) {
        const clpool_quirk *q = &quirks->at[i];
        printf("\n%s itself %s other %s than clpool here, through a known bug:\n  %s: %s\n", like,
               q->conditional ? "may give" : "gives", q->backward_only ? "gradients" : "numbers",
               q->name, q->behaviour);
    }
}

static void print_arguments(const clpool_translation *t)
{
    for (int i = 0; i < t->argument_count; i++)
        printf(" %s", t->arguments[i]);
}

static const char *remedy(const clpool_translation *t)
{
    if (!t->possible)
        return "no equivalent";
    if (t->pads_first)
        return t->multiplies_after ? "pad before, and multiply after" : "add a pad layer before";
    return t->multiplies_after ? "multiply by constants after" : "give it";
}

static bool is_source(const explanation *e, const clpool_translation *t)
{
    return e->like && strcmp(t->like, e->like) == 0;
}

static void print_survey(const explanation *e, const reading *r)
{
    printf("\nA plain port%s%s copies only the kernel, the stride and the padding.\n",
           e->like ? " from " : "", e->like ? e->like : "");
    const clpool_translation *const end = r->ports + r->port_count;
    int same = 0;
    for (const clpool_translation *t = r->ports; t < end; t++)
        if (t->by_default == CLPOOL_NO_DIFFERENCE && !is_source(e, t))
            printf("%s%s", same++ ? ", " : "It gives the same numbers in: ", t->like);
    if (same > 0)
        putchar('\n');
    int others = 0;
    for (const clpool_translation *t = r->ports; t < end; t++) {
        if (t->by_default == CLPOOL_NO_DIFFERENCE || is_source(e, t))
            continue;
        if (others++ == 0)
            printf("\n  %-12s %-19s %s\n", "Port to", "Plain result", "For the same numbers");
        printf("  %-12s %-19s %s", t->like, clpool_difference_name(t->by_default), remedy(t));
        if (!t->reason[0])
            print_arguments(t);
        putchar('\n');
    }
}

static void print_steps(const clpool_resolved *layer, const clpool_translation *t)
{
    const clpool_desc *pool = &t->pool.desc;
    if (pool->ndim != layer->desc.ndim)
        puts("  Give the input a height of 1.");
    if (pool->layout != layer->desc.layout)
        printf("  Put the input in %s order.\n", layout_name(pool->layout));
    if (pool->type != layer->desc.type)
        printf("  Dequantise the input to %s.\n", clpool_type_name(pool->type));
    if (t->pads_first) {
        fputs("  Add a pad layer: ", stdout);
        print_pads(pool->ndim - 2, t->pad_begin, t->pad_end);
        printf("; %s. A negative pad crops.\n",
               type_is_integer(pool->type) && t->padding_mode == CLPOOL_ZEROS
                   ? "the zero point"
                   : padding_mode_name(t->padding_mode));
    }
    printf("  Pool with %s%s", t->function, t->argument_count > 0 ? ":" : "");
    print_arguments(t);
    putchar('\n');
    if (t->multiplies_after) {
        puts("  Multiply each channel of the output by these constants:\n");
        print_picture(layer, &t->pool);
    }
    if (layer->desc.clamps)
        printf("  Clamp the result to [%g, %g].\n", layer->desc.clamp_min, layer->desc.clamp_max);
    if (clpool_output_type(&layer->desc) != pool->type)
        printf("  Convert the result to %s.\n", clpool_type_name(clpool_output_type(&layer->desc)));
}

static void print_port(const clpool_resolved *layer, const clpool_translation *t)
{
    if (t->reason[0])
        printf("\nNo arguments give the same result in %s:\n  %s.\n", t->like, t->reason);
    if (!t->possible && !t->rounds_differently)
        return;
    if (t->rounds_differently)
        puts("These steps come nearest, with the same windows and divisors:");
    else if (t->reason[0])
        puts("These steps do:");
    else
        printf("\nThe same result in %s:\n", t->like);
    print_steps(layer, t);
    print_quirks(t->like, &t->quirks);
}

void print_explanation(const explanation *e)
{
    print_geometry(e);
    print_encoding(&e->readings[0].layer);
    if (e->readings[0].choice[0])
        puts("\nThe result depends on an edge rule that is not named. These are the choices.");
    for (int i = 0; i < e->reading_count; i++) {
        const reading *r = &e->readings[i];
        if (r->choice[0])
            printf("\nChoice    %s\n", r->choice);
        print_divisors(&r->layer);
        print_quirks(e->like, &e->quirks);
        if (e->to)
            print_port(&r->layer, &r->ports[0]);
        else
            print_survey(e, r);
    }
    if (!e->to)
        puts("\n--to FRAMEWORK gives that framework's arguments and any other steps.");
}
