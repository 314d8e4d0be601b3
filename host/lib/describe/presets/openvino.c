/* OpenVINO's CPU plugin. */
#include "describe/quirks.h"

static clpool_status rule(call_t *call, clpool_error *error)
{
    if (call->choice[ROLE_ROUNDING] == CLPOOL_CEIL_DROP && call->opset < 14)
        return INVALID(error, "rounding_type=ceil_torch needs opset 14 or later");
    for (int i = 0; i < call->rank; i++)
        if (call->axes[i].dilation > 1 && call->opset < 16)
            return INVALID(error, "dilations need opset 16 or later");
    TRY(refuse_negative_pads(call, error));
    TRY(refuse_oversized_windows(call, error));
    if (call->desc.divisor == CLPOOL_EXCLUDE_PAD)
        return refuse_pads_of_span(call, error);
    if (!has_pads(&call->desc))
        call->desc.divisor = CLPOOL_EXCLUDE_PAD;
    return CLPOOL_OK;
}

static const choice_t exclude_flag[] = {
    {"false", CLPOOL_KERNEL}, {"true", CLPOOL_EXCLUDE_PAD}, {0}};

static const choice_t roundings[] = {
    {"floor", CLPOOL_FLOOR}, {"ceil", CLPOOL_CEIL}, {"ceil_torch", CLPOOL_CEIL_DROP}, {0}};
static const choice_t auto_pads[] = {{"explicit", CLPOOL_EXPLICIT},
                                     {"valid", CLPOOL_VALID},
                                     {"same_upper", CLPOOL_SAME_UPPER},
                                     {"same_lower", CLPOOL_SAME_LOWER},
                                     {0}};

// clang-format off
#define SHARED_ATTRIBUTES                                       \
    {"strides", ROLE_STRIDE, .form = PER_AXIS | REQUIRED},      \
    {"dilations", ROLE_DILATION, .form = PER_AXIS | IMPLIED},   \
    {"pads_begin", ROLE_PAD_BEGIN, .form = PER_AXIS | IMPLIED}, \
    {"pads_end", ROLE_PAD_END, .form = PER_AXIS | IMPLIED},     \
    {"rounding_type", ROLE_ROUNDING, .choices = roundings},     \
    {"auto_pad", ROLE_PADDING, .choices = auto_pads},           \
    {"opset", ROLE_OPSET, NUMBER | IMPLIED, .fallback = "16"}
// clang-format on

static const parameter_t in_python[] = {
    {"kernel_shape", ROLE_KERNEL, .form = PER_AXIS | REQUIRED},
    {"exclude_pad", ROLE_DIVISOR, REQUIRED, .choices = exclude_flag},
    SHARED_ATTRIBUTES,
    {0},
};

static const parameter_t in_ir_files[] = {
    {"kernel", ROLE_KERNEL, .form = PER_AXIS | REQUIRED},
    {"exclude-pad", ROLE_DIVISOR, REQUIRED, .choices = exclude_flag},
    SHARED_ATTRIBUTES,
    {0},
};

static const parameter_t adaptive[] = {
    {"output_shape", ROLE_ADAPTIVE, .form = PER_AXIS | REQUIRED},
    {"opset", ROLE_OPSET, .form = NUMBER},
    {0},
};

static const function_t functions[] = {
    {"AvgPool", in_python, rule, .layout = CLPOOL_CHANNELS_FIRST, .empty = CLPOOL_NAN},
    {"AvgPool", in_ir_files, rule, .layout = CLPOOL_CHANNELS_FIRST, .empty = CLPOOL_NAN},
    {"AdaptiveAvgPool", adaptive, .layout = CLPOOL_CHANNELS_FIRST},
    {0},
};

const framework_t preset_openvino = {"openvino", functions, far_empty_window,
                                     .aliases = ALIASES("ov")};
