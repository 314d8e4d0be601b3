/* TensorFlow Lite, which is now called LiteRT. */
#include "base/type.h"
#include "describe/quirks.h"

#include <float.h>
#include <math.h>

enum {
    NO_ACTIVATION,
    RELU,
    RELU_N1_TO_1,
    RELU6,
};

/* LiteRT quantises a bound in float32, with halves going away from the zero point. This gives the
 * real value of the integer that it arrives at, which every tie rule then agrees on. */
static double quantised_bound(const clpool_desc *desc, float bound)
{
    const double scale = desc->scale == 0 ? 1 : desc->scale;
    const clpool_desc rule = {
        .type = desc->type, .output_zero_point = desc->zero_point, .tie_on = CLPOOL_CENTERED};
    const float steps = bound / (float)scale;
    return isinf(bound) ? (double)bound : (quantise(&rule, steps) - desc->zero_point) * scale;
}

static clpool_status check_scales(const clpool_desc *desc, clpool_error *error)
{
    const double scales[] = {desc->scale, desc->output_scale};
    for (size_t i = 0; i < COUNT_OF(scales); i++)
        if (scales[i] != 0 && (scales[i] < FLT_MIN || scales[i] > FLT_MAX))
            return INVALID(error, "a scale must be within the range of float32");
    return CLPOOL_OK;
}

static clpool_status pool_rule(call_t *call, clpool_error *error)
{
    static const float bounds[][2] = {
        [RELU] = {0, INFINITY}, [RELU_N1_TO_1] = {-1, 1}, [RELU6] = {0, 6}};
    clpool_desc *desc = &call->desc;
    truncate_outputs(call);
    if (call->choice[ROLE_ACTIVATION] == NO_ACTIVATION)
        return CLPOOL_OK;
    if (desc->clamps)
        return INVALID(error, "fused_activation_function sets clamp_min and clamp_max: give one "
                              "or the others");
    TRY(check_scales(desc, error));
    const float *bound = bounds[call->choice[ROLE_ACTIVATION]];
    const bool is_quantised =
        type_info(desc->type)->is_integer && clpool_output_type(desc) == desc->type;
    desc->clamps = true;
    desc->clamp_min = is_quantised ? quantised_bound(desc, bound[0]) : bound[0];
    desc->clamp_max = is_quantised ? quantised_bound(desc, bound[1]) : bound[1];
    return CLPOOL_OK;
}

/* The rounding of XNNPACK, LiteRT's default delegate. The built-in kernel rounds twice. */
static clpool_status mean_rule(call_t *call, clpool_error *error)
{
    clpool_desc *desc = &call->desc;
    TRY(check_scales(desc, error));
    desc->scale = (float)desc->scale;
    desc->output_scale = (float)desc->output_scale;
    desc->tie = CLPOOL_EVEN;
    if (!was_given(call, ROLE_OUTPUT_ZERO_POINT) && type_info(clpool_output_type(desc))->is_integer)
        desc->output_zero_point = desc->zero_point;
    return CLPOOL_OK;
}

static unsigned quirks(const call_t *call)
{
    const bool rounds_mean = call->function->is_global && type_info(call->desc.type)->is_integer;
    return rounds_mean ? QUIRK_FLOAT_TIE | QUIRK_BUILTIN_MEAN_ROUNDS_TWICE : 0;
}

static const parameter_t pool_2d_options[] = {
    {"filter_height", ROLE_KERNEL, .form = HEIGHT | REQUIRED},
    {"filter_width", ROLE_KERNEL, .form = WIDTH | REQUIRED},
    {"stride_h", ROLE_STRIDE, .form = HEIGHT | REQUIRED},
    {"stride_w", ROLE_STRIDE, .form = WIDTH | REQUIRED},
    {"padding", ROLE_PAD, REQUIRED, .choices = same_or_valid},
    {"fused_activation_function", ROLE_ACTIVATION,
     .choices = CHOICES({"NONE", NO_ACTIVATION}, {"RELU", RELU}, {"RELU_N1_TO_1", RELU_N1_TO_1},
                        {"RELU6", RELU6})},
    {"scale", ROLE_SCALE, .form = NUMBER},
    {"zero_point", ROLE_ZERO_POINT, .form = NUMBER},
    {0},
};

static const parameter_t reducer_options[] = {
    {"axis", ROLE_LAYOUT, .form = POOLED_AXES | REQUIRED},
    {"keep_dims", ROLE_DROP_AXES, IMPLIED, "false", CHOICES({"true", false}, {"false", true})},
    {"scale", ROLE_SCALE, .form = NUMBER},
    {"zero_point", ROLE_ZERO_POINT, .form = NUMBER},
    {"output_scale", ROLE_OUTPUT_SCALE, .form = NUMBER},
    {"output_zero_point", ROLE_OUTPUT_ZERO_POINT, .form = NUMBER},
    {0},
};

static const function_t functions[] = {
    {"AVERAGE_POOL_2D", pool_2d_options, pool_rule, .lowest_rank = 2, .highest_rank = 2,
     .layout = CLPOOL_CHANNELS_LAST, .empty = CLPOOL_ZERO, .allows_no_output = true,
     .has_integers = true},
    {"MEAN", reducer_options, mean_rule, .layout = CLPOOL_CHANNELS_LAST, .is_global = true,
     .has_integers = true},
    {0},
};

const framework_t preset_tflite = {"tflite", functions, quirks,
                                   .aliases = ALIASES("litert", "tensorflowlite")};
