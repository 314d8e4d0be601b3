/* image.txt is a stored format: users keep it with their bitstreams. docs/internals/rtl.md gives
 * version 1. */
#include "fpga/rtl/write.h"

#include <inttypes.h>

static void write_sizes(FILE *out, const char *name, const int64_t *sizes, int count)
{
    fprintf(out, " %s=", name);
    for (int i = 0; i < count; i++)
        fprintf(out, "%s%" PRId64, i > 0 ? "x" : "", sizes[i]);
}

static void write_windows(FILE *out, const clpool_desc *desc)
{
    const int rank = desc->ndim - 2;
    if (desc->adaptive_output[0] != 0) {
        write_sizes(out, "adaptive_output", desc->adaptive_output, rank);
        return;
    }
    write_sizes(out, "kernel", desc->kernel, rank);
    write_sizes(out, "stride", desc->stride, rank);
    write_sizes(out, "dilation", desc->dilation, rank);
    write_sizes(out, "pad_begin", desc->pad_begin, rank);
    write_sizes(out, "pad_end", desc->pad_end, rank);
    write_sizes(out, "output_size", desc->output_size, rank);
    fprintf(out, " padding_mode=%s", padding_mode_name(desc->padding_mode));
}

static void write_arithmetic(FILE *out, const rtl_layer_t *layer)
{
    static const char *const roundings[] = {[CLPOOL_TO_NEAREST] = "nearest",
                                            [CLPOOL_DOWN] = "down",
                                            [CLPOOL_TOWARD_ZERO] = "toward_zero"};
    const clpool_desc *desc = &layer->resolved.desc;
    if (desc->divisor == CLPOOL_FIXED)
        fprintf(out, " divisor=%" PRId64, desc->fixed_divisor);
    else
        fprintf(out, " divisor=%s", divisor_mode_name(desc->divisor));
    /* Whole numbers give the ratio of the scales exactly, and in any locale. */
    const bool rescale = layer->problem.rescale;
    const int64_t output_scale = rescale ? INT64_C(1) << layer->resolved.shift : 1;
    fprintf(out,
            " empty=zero zero_point=%" PRId32 " output_zero_point=%" PRId32 " scale=%" PRId32
            " output_scale=%" PRId64 " integer_rounding=%s tie=%s tie_on=%s",
            desc->zero_point, desc->output_zero_point, rescale ? layer->resolved.multiplier : 1,
            output_scale, roundings[desc->integer_rounding],
            desc->tie == CLPOOL_EVEN ? "even" : "away",
            desc->tie_on == CLPOOL_CENTERED ? "centered" : "stored");
    if (layer->problem.clamps)
        fprintf(out, " clamp_min=%" PRId64 " clamp_max=%" PRId64,
                (layer->bounds.lowest - desc->output_zero_point) * output_scale,
                (layer->bounds.highest - desc->output_zero_point) * output_scale);
}

static void write_layer(FILE *out, const rtl_layer_t *layer)
{
    const clpool_desc *desc = &layer->resolved.desc;
    int64_t shape[CLPOOL_MAX_DIMS] = {desc->shape[0]};
    for (int axis = 0; axis < desc->ndim - 2; axis++)
        shape[1 + axis] = input_size(desc, axis);
    shape[desc->ndim - 1] = layer->problem.geometry.channels;
    fprintf(out,
            "layer core=%zu index=%d input_beats=%" PRId64 " output_beats=%" PRId64
            " cycles=%" PRId64,
            layer->core, layer->index, layer->input_beats, layer->output_beats, layer->cycles);
    write_sizes(out, "shape", shape, desc->ndim);
    fputs(" args", out);
    write_windows(out, desc);
    write_arithmetic(out, layer);
    fputc('\n', out);
}

void rtl_write_image(FILE *out, const rtl_design_t *design)
{
    fputs("clpool-rtl-image 1\n", out);
    for (size_t c = 0; c < design->core_count; c++) {
        const rtl_core_t *core = &design->cores[c];
        fprintf(out,
                "core %zu dtype=%s lanes=%d input_bits=%d output_bits=%d user_bits=%d latency=%d\n",
                c, clpool_type_name(core->type), core->lanes, core->input_bits, core->output_bits,
                core->user_bits, core->latency);
    }
    for (size_t i = 0; i < design->layer_count; i++)
        write_layer(out, &design->layers[i]);
}
