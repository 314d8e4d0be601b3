/* ONNX as its specification has it, and the runtimes that differ from it: onnxruntime's CPU
 * provider and OpenCV's dnn module. */
#include "base/numbers.h"
#include "base/type.h"
#include "describe/quirks.h"

#include <float.h>
#include <inttypes.h>

static clpool_status check_opset(const call_t *call, clpool_error *error)
{
    bool dilated = false;
    for (int i = 0; i < call->rank; i++)
        dilated |= call->axes[i].dilation > 1;
    const struct {
        bool used;
        const char *name;
        int since;
    } attributes[] = {
        {call->desc.divisor == CLPOOL_INCLUDE_PAD, "count_include_pad", 7},
        {call->choice[ROLE_ROUNDING] != CLPOOL_FLOOR, "ceil_mode", 10},
        {dilated, "dilations", 19},
    };
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (attributes[i].used && call->opset < attributes[i].since)
            return INVALID(error, "%s needs opset %d or later, not %" PRId64, attributes[i].name,
                           attributes[i].since, call->opset);
    return CLPOOL_OK;
}

static clpool_status specification_rule(call_t *call, clpool_error *error)
{
    const clpool_desc *read = &call->as_read;
    TRY(check_opset(call, error));
    TRY(refuse_negative_pads(call, error));
    if (read->padding == CLPOOL_EXPLICIT) {
        if (read->rounding != CLPOOL_FLOOR && call->opset < 22)
            round_outputs(call, CLPOOL_CEIL);
        return CLPOOL_OK;
    }
    if (has_pads(read))
        return INVALID(error, "pads and auto_pad cannot be used together");
    round_outputs(call, CLPOOL_FLOOR);
    return CLPOOL_OK;
}

/* onnxruntime has two kernels. The older divides by the kernel's size where padding counts, and the
 * newer leaves a ceil overhang out. The newer serves opset 19 on and, since release 1.29, every
 * float layer in which that could matter. */
static bool uses_older_kernel(const call_t *call)
{
    const bool may_count_overhang = call->choice[ROLE_ROUNDING] != CLPOOL_FLOOR &&
                                    call->choice[ROLE_DIVISOR] == CLPOOL_INCLUDE_PAD;
    return call->function->has_integers ||
           (call->opset < 19 && !(may_count_overhang && release_of(call) >= RELEASE(1, 29)));
}

static clpool_status refuse_negative_same_total(const call_t *call, clpool_error *error)
{
    for (int i = 0; i < call->rank; i++)
        if (unclamped_same_total(call->axes[i], call->axes[i].kernel) < 0)
            return INVALID(error,
                           "the stride leaves inputs over on axis %d, which auto_pad=SAME refuses "
                           "before opset 19 since version 1.30; give pads instead",
                           i);
    return CLPOOL_OK;
}

static clpool_status runtime_rule(call_t *call, clpool_error *error)
{
    if (release_of(call) < RELEASE(1, 21))
        return INVALID(error,
                       "version is %.*s, and clpool knows the rules of 1.21 and later; write a "
                       "version such as 1.30 in quotes, or it loses its last zero",
                       call->version.length, call->version.text);
    if (call->opset < 7)
        return INVALID(error, "opset is %" PRId64 "; it must be 7 or later", call->opset);
    TRY(check_opset(call, error));
    TRY(refuse_negative_pads(call, error));
    if (!is_same_padding(call))
        TRY(refuse_pads_of_kernel(call, error));
    else if (uses_older_kernel(call) && !call->function->has_integers &&
             release_of(call) >= RELEASE(1, 30))
        TRY(refuse_negative_same_total(call, error));
    if (call->desc.divisor == CLPOOL_INCLUDE_PAD && uses_older_kernel(call))
        call->desc.divisor = CLPOOL_KERNEL;
    return CLPOOL_OK;
}

/* QuantizeLinear rounds halves to even, and then adds the zero point. */
static clpool_status round_as_quantize_linear(call_t *call, clpool_error *error)
{
    clpool_desc *desc = &call->desc;
    if (!type_info(desc->type)->is_integer && !type_info(clpool_output_type(desc))->is_integer)
        return INVALID(error, "it takes integer tensors, not %s", clpool_type_name(desc->type));
    if (desc->scale < FLT_MIN || desc->scale > FLT_MAX || desc->output_scale < FLT_MIN ||
        desc->output_scale > FLT_MAX)
        return INVALID(error, "x_scale and y_scale must be within the range of float32");
    desc->scale = (float)desc->scale;
    desc->output_scale = (float)desc->output_scale;
    desc->tie = CLPOOL_EVEN;
    desc->tie_on = CLPOOL_CENTERED;
    return CLPOOL_OK;
}

/* A pool between a DequantizeLinear and a QuantizeLinear, as one integer layer. */
static clpool_status quantized_rule(call_t *call, clpool_error *error)
{
    TRY(round_as_quantize_linear(call, error));
    return is_adaptive(call) ? CLPOOL_OK : specification_rule(call, error);
}

/* The QLinear operators have no opset of their own, and follow AveragePool-11. */
static clpool_status qlinear_rule(call_t *call, clpool_error *error)
{
    TRY(round_as_quantize_linear(call, error));
    if (is_adaptive(call))
        return CLPOOL_OK;
    call->desc.tie_on = CLPOOL_STORED;
    call->opset = 11;
    return runtime_rule(call, error);
}

/* All begins, then all ends, as onnxruntime works them out. */
static void actual_pads(const call_t *call, int64_t *pads)
{
    for (int i = 0; i < call->rank; i++) {
        const window_t w = call->axes[i];
        const bool same = is_same_padding(call);
        const int64_t total = same ? unclamped_same_total(w, w.kernel) : w.begin + w.end;
        pads[i] = same ? (total + (call->choice[ROLE_PADDING] == CLPOOL_SAME_LOWER)) / 2 : w.begin;
        pads[call->rank + i] = total - pads[i];
    }
}

/* How far the last window reaches past the input. */
static int64_t overhang_of(const call_t *call, int axis)
{
    const window_t w = call->axes[axis];
    return window_start(w, call->desc.output_size[axis] - 1) + w.span - w.size;
}

/* Whether clipping an axis at the wrong end pad changes what some window counts or sums. */
static bool wrong_end_matters(const call_t *call, int axis, int64_t wrong_end)
{
    const int64_t end = call->axes[axis].end;
    return (wrong_end < 0 || call->desc.divisor == CLPOOL_INCLUDE_PAD) && wrong_end != end &&
           overhang_of(call, axis) > min64(wrong_end, end);
}

static unsigned runtime_quirks(const call_t *call)
{
    const bool quantized = call->function->has_integers;
    unsigned met = quantized ? QUIRK_FLOAT_TIE : 0;
    if (is_adaptive(call))
        return met;
    int64_t pads[2 * CLPOOL_MAX_RANK] = {0};
    actual_pads(call, pads);
    for (int i = 0; i < call->rank; i++) {
        const window_t w = call->axes[i];
        if (is_same_padding(call) && pads[i] < 0)
            met |= QUIRK_SAME_UNCLAMPED;
        if (is_same_padding(call) && w.span > w.kernel &&
            (pads[i] != w.begin || w.begin + w.end > 0))
            met |= QUIRK_SAME_IGNORES_DILATION;
        if (call->choice[ROLE_ROUNDING] == CLPOOL_FLOOR && w.slack < 0 && w.slack % w.stride != 0)
            met |= QUIRK_SHORT_AXIS_ROUNDS_UP;
        if (call->opset >= 19 && release_of(call) < RELEASE(1, 25) && i < call->rank - 1 &&
            wrong_end_matters(call, i, pads[2 * i + 1]))
            met |= QUIRK_END_PAD_MISINDEXED;
        if (call->version.length == 0 && call->opset < 19 &&
            call->desc.divisor == CLPOOL_INCLUDE_PAD && overhang_of(call, i) > w.end)
            met |= QUIRK_OVERHANG_VARIES_BY_VERSION;
    }
    return met;
}

/* OpenCV's SAME pads as for a stride and a dilation of 1, and always as SAME_UPPER. */
static clpool_status opencv_rule(call_t *call, clpool_error *error)
{
    clpool_desc *desc = &call->desc;
    if (release_of(call) < RELEASE(5, 0))
        return INVALID(error, "version is %.*s, and clpool knows the rules of 5.0 only",
                       call->version.length, call->version.text);
    if (is_adaptive(call))
        return call->rank < 3 ? CLPOOL_OK : INVALID(error, "it has no 3D form");
    TRY(check_opset(call, error));
    TRY(refuse_negative_pads(call, error));
    if (desc->divisor == CLPOOL_INCLUDE_PAD)
        desc->divisor = CLPOOL_KERNEL;
    for (int i = 0; i < call->rank; i++) {
        const window_t w = call->axes[i];
        const int64_t excess = call->choice[ROLE_ROUNDING] == CLPOOL_FLOOR ? 0 : w.stride - 1;
        desc->output_size[i] = (w.slack + excess) / w.stride + 1;
        if (is_same_padding(call)) {
            desc->pad_begin[i] = (w.kernel - 1) / 2;
            desc->pad_end[i] = w.kernel / 2;
            desc->output_size[i] = ceil_div(w.size, w.stride);
        }
    }
    return CLPOOL_OK;
}

static const choice_t auto_pads[] = {{"NOTSET", CLPOOL_EXPLICIT},
                                     {"VALID", CLPOOL_VALID},
                                     {"SAME_UPPER", CLPOOL_SAME_UPPER},
                                     {"SAME_LOWER", CLPOOL_SAME_LOWER},
                                     {0}};
static const choice_t ceil_modes[] = {{"0", CLPOOL_FLOOR}, {"1", CLPOOL_CEIL_DROP}, {0}};
static const choice_t divisors[] = {{"0", CLPOOL_EXCLUDE_PAD}, {"1", CLPOOL_INCLUDE_PAD}, {0}};
static const choice_t layouts[] = {{"0", CLPOOL_CHANNELS_FIRST}, {"1", CLPOOL_CHANNELS_LAST}, {0}};

// clang-format off
#define WINDOW_ATTRIBUTES                                       \
    {"kernel_shape", ROLE_KERNEL, .form = PER_AXIS | REQUIRED}, \
    {"strides", ROLE_STRIDE, PER_AXIS, .fallback = "1"},        \
    {"pads", ROLE_PAD, .form = BEGINS_ENDS},                    \
    {"auto_pad", ROLE_PADDING, .choices = auto_pads},           \
    {"ceil_mode", ROLE_ROUNDING, .choices = ceil_modes},        \
    {"count_include_pad", ROLE_DIVISOR, .choices = divisors}
#define QUANTIZATION                                            \
    {"x_scale", ROLE_SCALE, .form = NUMBER | REQUIRED},         \
    {"x_zero_point", ROLE_ZERO_POINT, .form = NUMBER},          \
    {"y_scale", ROLE_OUTPUT_SCALE, .form = NUMBER | REQUIRED},  \
    {"y_zero_point", ROLE_OUTPUT_ZERO_POINT, .form = NUMBER}
#define CHANNELS_LAST {"channels_last", ROLE_LAYOUT, .choices = layouts}
#define OPSET {"opset", ROLE_OPSET, NUMBER | IMPLIED, .fallback = "22"}
// clang-format on

/* The specification does not say what an empty window gives, so that is the caller's to name. */
static const parameter_t specified_pool[] = {
    WINDOW_ATTRIBUTES,
    {"dilations", ROLE_DILATION, .form = PER_AXIS},
    OPSET,
    {"empty", ROLE_EMPTY, NOT_WRITTEN, .choices = zero_or_nan},
    {0},
};

static const parameter_t quantized_pool[] = {
    WINDOW_ATTRIBUTES,
    {"dilations", ROLE_DILATION, .form = PER_AXIS},
    QUANTIZATION,
    OPSET,
    {"empty", ROLE_EMPTY, NOT_WRITTEN, .choices = zero_or_nan},
    {0},
};

static const parameter_t runtime_pool[] = {
    WINDOW_ATTRIBUTES,
    {"dilations", ROLE_DILATION, .form = PER_AXIS},
    OPSET,
    {0},
};

static const parameter_t global_pool[] = {OPSET, {0}};
static const parameter_t quantized_global_pool[] = {QUANTIZATION, OPSET, {0}};
static const parameter_t qlinear_pool[] = {WINDOW_ATTRIBUTES, QUANTIZATION, CHANNELS_LAST, {0}};
static const parameter_t qlinear_global_pool[] = {QUANTIZATION, CHANNELS_LAST, {0}};

static const function_t specified_functions[] = {
    {"AveragePool", specified_pool, specification_rule, .layout = CLPOOL_CHANNELS_FIRST,
     .allows_no_output = true, .other_opset = 18},
    {"GlobalAveragePool", global_pool, .layout = CLPOOL_CHANNELS_FIRST, .is_global = true},
    {"AveragePool", quantized_pool, quantized_rule, .layout = CLPOOL_CHANNELS_FIRST,
     .allows_no_output = true, .has_integers = true, .other_opset = 18},
    {"GlobalAveragePool", quantized_global_pool, quantized_rule, .layout = CLPOOL_CHANNELS_FIRST,
     .is_global = true, .has_integers = true},
    {0},
};

static const function_t runtime_functions[] = {
    {"AveragePool", runtime_pool, runtime_rule, .layout = CLPOOL_CHANNELS_FIRST,
     .empty = CLPOOL_ZERO, .allows_no_output = true},
    {"GlobalAveragePool", global_pool, .layout = CLPOOL_CHANNELS_FIRST, .is_global = true},
    {"QLinearAveragePool", qlinear_pool, qlinear_rule, .layout = CLPOOL_CHANNELS_FIRST,
     .empty = CLPOOL_ZERO, .allows_no_output = true, .has_integers = true},
    {"QLinearGlobalAveragePool", qlinear_global_pool, qlinear_rule, .layout = CLPOOL_CHANNELS_FIRST,
     .is_global = true, .has_integers = true},
    {0},
};

static const function_t opencv_functions[] = {
    {"AveragePool", runtime_pool, opencv_rule, .layout = CLPOOL_CHANNELS_FIRST,
     .empty = CLPOOL_NAN},
    {"GlobalAveragePool", global_pool, opencv_rule, .layout = CLPOOL_CHANNELS_FIRST,
     .is_global = true},
    {0},
};

const framework_t preset_onnx = {"onnx", .functions = specified_functions};
const framework_t preset_onnxruntime = {"onnxruntime", runtime_functions, runtime_quirks,
                                        .aliases = ALIASES("ort"), .version = "1.32"};
const framework_t preset_opencv = {"opencv", opencv_functions,
                                   .aliases = ALIASES("cv2", "opencvdnn"), .version = "5.0"};
