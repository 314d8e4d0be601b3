/* Ivy on its NumPy backend: the functional API and the torch frontend. */
#include "base/numbers.h"
#include "describe/quirks.h"

static bool ceil_adds_window(window_t w, int64_t outputs)
{
    const int64_t left_over = w.slack - floor_div(w.slack, w.stride) * w.stride;
    const int64_t limit = left_over <= w.end ? w.size : w.size + w.end;
    return left_over > 0 && outputs * w.stride - w.begin < limit;
}

static clpool_status rule(call_t *call, clpool_error *error)
{
    clpool_desc *desc = &call->desc;
    if (call->rank == 1) { /* The override is accepted and ignored. */
        desc->divisor = (clpool_divisor)call->choice[ROLE_DIVISOR];
        desc->fixed_divisor = 0;
    }
    TRY(refuse_negative_pads(call, error));
    if (call->choice[ROLE_ROUNDING] == CLPOOL_FLOOR)
        return CLPOOL_OK;

    round_outputs(call, CLPOOL_FLOOR);
    bool extended = has_pads(&call->desc);
    bool no_output = false;
    for (int i = 0; i < call->rank; i++) {
        const bool added = ceil_adds_window(call->axes[i], desc->output_size[i]);
        desc->output_size[i] += added;
        extended |= added;
        no_output |= desc->output_size[i] == 0;
    }
    /* Correcting the last window's divisor fails where there is no window. */
    if (no_output && extended && desc->divisor == CLPOOL_INCLUDE_PAD)
        return refuse_oversized_windows(call, error);
    return CLPOOL_OK;
}

/* Negative for a window beyond the input. */
static int64_t count_from(window_t w, int64_t start)
{
    return min64(start + w.kernel, w.size) - max64(start, 0);
}

static bool miscounts(window_t w, int64_t outputs)
{
    const int64_t needed = (outputs - 1) * w.stride + w.kernel - w.size;
    const int64_t assumed_begin = max64(w.begin + w.end, needed) / 2;
    const int64_t samples[] = {0, max64(outputs - 2, 0), outputs - 1};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        const int64_t start = window_start(w, samples[i]);
        if (count_from(w, start) != count_from(w, start + w.begin - assumed_begin))
            return true;
    }
    return false;
}

static unsigned quirks(const call_t *call)
{
    if (is_adaptive(call) || has_no_output(call))
        return 0;
    unsigned met = far_empty_window(call);
    for (int i = 0; i < call->rank && call->desc.divisor == CLPOOL_EXCLUDE_PAD; i++)
        if (miscounts(call->axes[i], call->desc.output_size[i]))
            met |= QUIRK_COUNT_CENTRES_PADDING;
    return met;
}

#define FRONTEND "ivy.functional.frontends.torch.nn.functional."

static const parameter_t functional[] = {
    {"kernel", ROLE_KERNEL, .form = SIZES | REQUIRED},
    {"strides", ROLE_STRIDE, .form = SIZES | REQUIRED},
    {"padding", ROLE_PAD, NUMBER | PAIRS | REQUIRED, .choices = same_or_valid},
    {"data_format", ROLE_LAYOUT, .choices = layout_letters},
    {"count_include_pad", ROLE_DIVISOR, 0, "false", include_pad_flag},
    {"ceil_mode", ROLE_ROUNDING, .choices = ceil_flag},
    {"divisor_override", ROLE_FIXED_DIVISOR, .form = NUMBER},
    {0},
};

static const parameter_t frontend[] = {
    {"kernel_size", ROLE_KERNEL, .form = SIZES | REQUIRED},
    {"stride", ROLE_STRIDE, .form = SIZES},
    {"padding", ROLE_PAD, .form = SIZES},
    {"ceil_mode", ROLE_ROUNDING, .choices = ceil_flag},
    {"count_include_pad", ROLE_DIVISOR, 0, "true", include_pad_flag},
    {"divisor_override", ROLE_FIXED_DIVISOR, .form = NUMBER | NOT_IN_1D},
    {0},
};

static const parameter_t size_only[] = {
    {"output_size", ROLE_ADAPTIVE, .form = SIZES | REQUIRED},
    {0},
};

static const parameter_t adaptive_2d[] = {
    {"output_size", ROLE_ADAPTIVE, .form = SIZES | REQUIRED},
    {"data_format", ROLE_LAYOUT, .choices = layout_letters},
    {0},
};

static const function_t functions[] = {
    {"ivy.avg_pool#d", functional, rule, .layout = CLPOOL_CHANNELS_LAST, .empty = CLPOOL_NAN,
     .allows_no_output = true},
    {FRONTEND "avg_pool#d", frontend, rule, .layout = CLPOOL_CHANNELS_FIRST, .empty = CLPOOL_NAN,
     .allows_no_output = true},
    {"ivy.adaptive_avg_pool1d", size_only, .highest_rank = 1, .layout = CLPOOL_CHANNELS_FIRST,
     .batching = OPTIONAL_BATCH_AXIS},
    {"ivy.adaptive_avg_pool2d", adaptive_2d, .lowest_rank = 2, .highest_rank = 2,
     .layout = CLPOOL_CHANNELS_LAST, .batching = OPTIONAL_BATCH_AXIS},
    {FRONTEND "adaptive_avg_pool#d", size_only, .highest_rank = 2, .layout = CLPOOL_CHANNELS_FIRST,
     .batching = OPTIONAL_BATCH_AXIS},
    {0},
};

const framework_t preset_ivy = {"ivy", functions, .quirks = quirks};
