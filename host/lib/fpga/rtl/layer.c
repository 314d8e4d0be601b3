/* What a layer asks of a stream core, and the reasons why none can take it. */
#include "base/error.h"
#include "base/numbers.h"
#include "base/type.h"
#include "fpga/rtl/design.h"
#include "fpga/rtl_arguments.h"
#include "resolve/merge.h"

#include <inttypes.h>

#define DEFAULT_BEAT_BITS 512
#define MAX_OUTPUTS (1 << 24) /* along one axis; compiling it visits each */
#define MAX_SCALES 4096

/* With more taps than this, an accumulator that subtracts takes less logic. */
#define MOST_CHEAP_TAPS 7

#define OTHER_PIPELINES "the pipelines of --vendor amd or intel take"
#define OTHER_DEVICES "run it on a CPU or a GPU"

int bits_to_count(int128_t count)
{
    int bits = 0;
    while ((int128_t)1 << bits < count)
        bits++;
    return bits;
}

bool rtl_is_signed(clpool_type type)
{
    return type_info(type)->lowest < 0;
}

bounds_t bounds_of_bits(int bits, bool is_signed)
{
    const int64_t lowest = is_signed ? -(INT64_C(1) << (bits - 1)) : 0;
    return (bounds_t){lowest, lowest + (INT64_C(1) << bits) - 1};
}

/* Any possible program will do for what does not depend on the method. */
static const rtl_program_t *best_program(const rtl_layer_t *layer, int axis)
{
    return &layer->programs[axis][layer->best_methods[axis]];
}

static int64_t most_values(const rtl_layer_t *layer)
{
    int64_t values = 1;
    for (int axis = 0; axis < RTL_AXES; axis++)
        values *= best_program(layer, axis)->most_values;
    return values;
}

int64_t rtl_scale_count(const rtl_layer_t *layer, int first_axis)
{
    int64_t count = 1;
    for (int axis = first_axis; axis < RTL_AXES; axis++)
        count *= best_program(layer, axis)->kind_count;
    return count;
}

division_t rtl_division(const rtl_layer_t *layer, int64_t scale, int64_t *zero_points)
{
    const scaling_t *scaling = &layer->problem.geometry.scaling;
    int64_t divisor = scaling->fixed_divisor;
    *zero_points = scaling->zero_point;
    for (int axis = RTL_AXES - 1; axis >= 0; axis--) {
        const rtl_program_t *program = best_program(layer, axis);
        divisor *= program->kinds[scale % program->kind_count].divisor;
        *zero_points *= program->kinds[scale % program->kind_count].values;
        scale /= program->kind_count;
    }
    /* The bounds depend on the divisor alone, so that a layer with one has one multiplier. */
    const bool fixed = layer->axes[0].divisor_mode == DIVISOR_FIXED;
    const int64_t values = fixed ? most_values(layer) : min64(divisor, most_values(layer));
    const bounds_t value = bounds_of_bits(layer->input_bits, rtl_is_signed(layer->type));
    return (division_t){&layer->problem, divisor,
                        values * min64(value.lowest - scaling->zero_point, 0),
                        values * max64(value.highest - scaling->zero_point, 0)};
}

bounds_t rtl_result_bounds(const rtl_layer_t *layer)
{
    bounds_t bounds = {INT64_MAX, INT64_MIN};
    for (int64_t scale = 0; scale < rtl_scale_count(layer, 0); scale++) {
        int64_t zero_points;
        const division_t division = rtl_division(layer, scale, &zero_points);
        const int64_t a = division_result(&division, division.lowest);
        const int64_t b = division_result(&division, division.highest);
        bounds.lowest = min64(bounds.lowest, min64(a, b));
        bounds.highest = max64(bounds.highest, max64(a, b));
    }
    return bounds;
}

/* Results are the library's, which are cut only by a clamp or by the ends of their type. */
static int output_bits_of(const rtl_layer_t *layer)
{
    const type_info_t *type = type_info(layer->type);
    const bounds_t results = rtl_result_bounds(layer);
    const int64_t lowest = clamp64(results.lowest, layer->bounds.lowest, layer->bounds.highest);
    const int64_t highest = clamp64(results.highest, layer->bounds.lowest, layer->bounds.highest);
    const int needed = type->lowest < 0 ? 1 + bits_to_count(max64(-lowest, highest + 1))
                                        : bits_to_count(highest + 1);
    return greater(needed, layer->input_bits);
}

static clpool_status check_tensors(const rtl_layer_t *layer, clpool_error *error)
{
    const type_info_t *type = type_info(layer->type);
    const problem_t *problem = &layer->problem;
    if (!type->is_integer)
        return UNSUPPORTED(
            error, "the RTL takes integer types, not %s. Quantise the layer, or %s", type->name,
            layer->type == CLPOOL_FLOAT64 ? OTHER_DEVICES : "use --vendor amd or intel");
    if (problem->target_type != problem->type)
        return UNSUPPORTED(
            error,
            "the RTL's results have its input's type. Leave output_dtype out, or " OTHER_DEVICES);
    if (layer->input_bits < 2 || layer->input_bits > 8 * type->size)
        return INVALID(error, "bits is %d; %s has room for 2 to %d", layer->input_bits, type->name,
                       8 * type->size);
    if (layer->lanes > MAX_BEAT_BYTES / type->size)
        return INVALID(error, "lanes is %d; a beat of %s has at most %d", layer->lanes, type->name,
                       MAX_BEAT_BYTES / type->size);
    if (layer->resolved.desc.layout != CLPOOL_CHANNELS_LAST && problem->geometry.channels > 1)
        return UNSUPPORTED(
            error, "the RTL takes channels-last streams, and this layer is channels-"
                   "first. Give it \"layout\": \"channels_last\", with the channels last in "
                   "its shape; or else " OTHER_PIPELINES " either layout");
    for (int dim = DIM_C; dim < DIM_COUNT; dim++) {
        if (problem->source.size[dim] == 0 || problem->target.size[dim] == 0)
            return UNSUPPORTED(error,
                               "its input or its output is empty, and a stream cannot carry an "
                               "empty image. Leave the layer out");
        if (dim != DIM_C && problem->target.size[dim] > MAX_OUTPUTS)
            return UNSUPPORTED(error,
                               "it has %" PRId64 " outputs along one axis, and the RTL's limit is "
                               "2^24. Cut it into pieces; or else " OTHER_PIPELINES " it whole",
                               problem->target.size[dim]);
    }
    return CLPOOL_OK;
}

static clpool_status choose_method(rtl_layer_t *layer, int axis, clpool_error *error)
{
    const rtl_program_t *programs = layer->programs[axis];
    const int taps = programs[SUM_TAPS].possible ? programs[SUM_TAPS].taps : INT32_MAX;
    const axis_t a = layer->axes[axis];
    method_t *method = &layer->best_methods[axis];
    if (programs[SUM_NONE].possible)
        *method = SUM_NONE;
    else if (programs[SUM_BINS].possible && taps > 2)
        *method = SUM_BINS;
    else if (programs[SUM_RUNNING].possible && taps > MOST_CHEAP_TAPS)
        *method = SUM_RUNNING;
    else if (programs[SUM_TAPS].possible)
        *method = SUM_TAPS;
    else if (a.dilation > 1 || axis_has_real_padding(a))
        return UNSUPPORTED(error,
                           "its windows span %d positions, and with this dilation or padding mode "
                           "the RTL reaches back at most %d; " OTHER_DEVICES,
                           axis_span(a), RTL_MAX_TAPS);
    else
        return UNSUPPORTED(
            error,
            "the windows along one axis change size more than %d times, which is the "
            "RTL's limit; %s",
            RTL_MAX_SEGMENTS, a.adaptive ? OTHER_PIPELINES " any number of bins" : OTHER_DEVICES);
    return CLPOOL_OK;
}

static clpool_status compile_axes(rtl_layer_t *layer, clpool_error *error)
{
    const bool has_zero_point = layer->problem.geometry.scaling.zero_point != 0;
    for (int axis = 0; axis < RTL_AXES; axis++)
        layer->axes[axis] = problem_axis(&layer->problem, DIM_D + axis);
    for (axis_t *a = layer->axes; a + 1 < layer->axes + RTL_AXES; a++)
        if (axis_is_global(*a)) /* then one accumulator can do the work of two */
            merge_axes(a, a + 1);
    for (int axis = 0; axis < RTL_AXES; axis++) {
        for (int method = 0; method < METHOD_COUNT; method++)
            TRY(rtl_program_compile(layer->axes[axis], (method_t)method, has_zero_point,
                                    &layer->programs[axis][method], error));
        TRY(choose_method(layer, axis, error));
    }
    return CLPOOL_OK;
}

static clpool_status check_arithmetic(const rtl_layer_t *layer, clpool_error *error)
{
    const int sum_bits = layer->input_bits + bits_to_count(most_values(layer));
    if (sum_bits > RECIPROCAL_MAX_SUM_BITS)
        return UNSUPPORTED(error,
                           "its sums have %d bits, and the RTL's limit is %d; " OTHER_DEVICES,
                           sum_bits, RECIPROCAL_MAX_SUM_BITS);
    if (rtl_scale_count(layer, 0) > MAX_SCALES)
        return UNSUPPORTED(error,
                           "its windows cover the padding in %" PRId64 " ways, and the RTL has a "
                           "reciprocal for at most %d; " OTHER_DEVICES,
                           rtl_scale_count(layer, 0), MAX_SCALES);
    return CLPOOL_OK;
}

clpool_status rtl_layer_create(const clpool_fpga_layer *given, int lanes, rtl_layer_t *layer,
                               clpool_error *error)
{
    *layer = (rtl_layer_t){.given = given, .type = given->desc.type};
    TRY(clpool_resolve(&given->desc, &layer->resolved, error));
    TRY(problem_of(&layer->resolved, false, &layer->problem, error));
    const int type_bits = 8 * type_info(layer->type)->size;
    layer->input_bits = given->bits ? given->bits : type_bits;
    layer->lanes = lanes ? lanes : DEFAULT_BEAT_BITS / type_bits;
    TRY(check_tensors(layer, error));
    TRY(compile_axes(layer, error));
    TRY(check_arithmetic(layer, error));
    const scaling_t *scaling = &layer->problem.geometry.scaling;
    layer->bounds = layer->problem.clamps ? (bounds_t){scaling->clamp_min, scaling->clamp_max}
                                          : bounds_of_bits(type_bits, rtl_is_signed(layer->type));
    layer->output_bits = output_bits_of(layer);
    layer->pixel_beats = divide_up(layer->problem.geometry.channels, layer->lanes);
    layer->input_beats = layer->output_beats = layer->pixel_beats;
    for (int dim = DIM_D; dim <= DIM_W; dim++) {
        layer->input_beats *= layer->problem.source.size[dim];
        layer->output_beats *= layer->problem.target.size[dim];
    }
    return CLPOOL_OK;
}

void rtl_layer_release(rtl_layer_t *layer)
{
    for (int axis = 0; axis < RTL_AXES; axis++)
        for (int method = 0; method < METHOD_COUNT; method++)
            rtl_program_release(&layer->programs[axis][method]);
}
