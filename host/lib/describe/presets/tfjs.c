/* TensorFlow.js, on its cpu backend. */
#include "base/numbers.h"
#include "describe/quirks.h"

static clpool_status rule(call_t *call, clpool_error *error)
{
    const bool pad_is_word = was_given(call, ROLE_PADDING);
    if (pad_is_word && was_given(call, ROLE_ROUNDING))
        return INVALID(error, "dimRoundingMode needs a pad in numbers, not valid or same");
    TRY(refuse_negative_pads(call, error));
    if (call->rank == 2 && !pad_is_word && !was_given(call, ROLE_ROUNDING))
        truncate_outputs(call);
    for (int i = 0; i < call->rank; i++)
        if (call->rank == 3 && call->axes[i].slack < 0)
            call->desc.output_size[i] = 0;
    return CLPOOL_OK;
}

/* The outputs that TF.js gives an axis of a 2D layer, with its mistake about the width. */
static int64_t actual_outputs(const call_t *call, int axis)
{
    call_t mistaken = *call;
    if (!was_given(call, ROLE_PADDING) && call->pad_entries <= 2) {
        mistaken.desc.kernel[1] = call->desc.kernel[0];
        mistaken.desc.stride[1] = mistaken.axes[1].stride = call->desc.stride[0];
        mistaken.axes[1].slack += call->axes[1].span - call->axes[0].span;
        round_outputs(&mistaken, (clpool_rounding)call->choice[ROLE_ROUNDING]);
        rule(&mistaken, NULL);
    }
    return mistaken.desc.output_size[axis];
}

static unsigned quirks_in_2d(const call_t *call)
{
    unsigned met = 0;
    call_t unrounded = *call;
    truncate_outputs(&unrounded);
    bool looks_like_identity = true;
    bool is_identity = true;
    for (int i = 0; i < 2; i++) {
        const window_t w = call->axes[i];
        const int64_t outputs = actual_outputs(call, i);
        const int64_t with_gradient = max64(unrounded.desc.output_size[i], 0);
        looks_like_identity &= w.kernel == 1 && outputs == w.size;
        is_identity &= w.begin == 0 && (w.stride == 1 || w.size == 1);
        if (outputs != call->desc.output_size[i])
            met |= QUIRK_WIDTH_USES_HEIGHT;
        if (with_gradient < outputs && window_start(w, with_gradient) < w.size)
            met |= QUIRK_GRAD_IGNORES_ROUNDING;
    }
    return met | (looks_like_identity && !is_identity ? QUIRK_UNIT_KERNEL_IDENTITY : 0);
}

static unsigned quirks(const call_t *call)
{
    unsigned met = call->rank == 2 ? quirks_in_2d(call) : 0;
    for (int i = 0; i < call->rank; i++) {
        const window_t w = call->axes[i];
        if (call->rank == 3 && is_same_padding(call) && unclamped_same_total(w, w.span) < 0)
            met |= QUIRK_SAME_UNCLAMPED;
    }
    return met | (has_partial_window(&call->desc) ? QUIRK_GRAD_DIVIDES_BY_KERNEL : 0);
}

static const choice_t pad_words[] = {{"valid", CLPOOL_VALID}, {"same", CLPOOL_SAME_UPPER}, {0}};
static const choice_t roundings[] = {
    {"floor", CLPOOL_FLOOR}, {"ceil", CLPOOL_CEIL}, {"round", CLPOOL_NEAREST}, {0}};

static const parameter_t avg_pool_2d[] = {
    {"filterSize", ROLE_KERNEL, .form = SIZES | REQUIRED},
    {"strides", ROLE_STRIDE, .form = SIZES | REQUIRED},
    {"pad", ROLE_PAD, NUMBER | DIM_PAIRS | REQUIRED, .choices = pad_words},
    {"dimRoundingMode", ROLE_ROUNDING, .choices = roundings},
    {0},
};

static const parameter_t avg_pool_3d[] = {
    {"filterSize", ROLE_KERNEL, .form = SIZES | REQUIRED},
    {"strides", ROLE_STRIDE, .form = SIZES | REQUIRED},
    {"pad", ROLE_PAD, NUMBER | REQUIRED, .choices = pad_words},
    {"dimRoundingMode", ROLE_ROUNDING, .choices = roundings},
    {"dataFormat", ROLE_LAYOUT, NOT_WRITTEN, .choices = CHOICES({"NDHWC", CLPOOL_CHANNELS_LAST})},
    {0},
};

static const function_t functions[] = {
    {"tf.avgPool", avg_pool_2d, rule, .lowest_rank = 2, .highest_rank = 2,
     .layout = CLPOOL_CHANNELS_LAST, .batching = OPTIONAL_BATCH_AXIS, .empty = CLPOOL_NAN,
     .allows_no_output = true},
    {"tf.avgPool3d", avg_pool_3d, rule, .lowest_rank = 3, .layout = CLPOOL_CHANNELS_LAST,
     .batching = OPTIONAL_BATCH_AXIS, .empty = CLPOOL_ZERO, .allows_no_output = true},
    {0},
};

const framework_t preset_tfjs = {"tfjs", functions, quirks, .aliases = ALIASES("tensorflowjs")};
