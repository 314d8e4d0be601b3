/* ncnn. Its parameters go by their names in its source, or by their numbers in a .param file. */
#include "describe/quirks.h"

#define UNDEFINED "ncnn would leave its tensor: "

/* ncnn adds SAME's padding to the tensor and then forgets it, so that padding always counts. */
static clpool_status same_rule(call_t *call, clpool_error *error)
{
    clpool_desc *desc = &call->desc;
    if (has_pads(&call->as_read))
        return INVALID(error, "pad_mode 2 and 3 work the pads out, so none may be given");
    for (int i = 0; i < call->rank && has_pads(&call->desc); i++)
        if (unclamped_same_total(call->axes[i], call->axes[i].kernel) < 0)
            return INVALID(error,
                           UNDEFINED "the stride leaves inputs over on axis %d, while another axis "
                                     "is padded; give pads instead",
                           i);
    if (call->rank == 3 && desc->pad_begin[0] > desc->pad_end[0]) {
        desc->pad_begin[0]--;
        desc->pad_end[0]++;
    }
    desc->divisor = CLPOOL_KERNEL;
    return CLPOOL_OK;
}

static clpool_status rule(call_t *call, clpool_error *error)
{
    if (is_adaptive(call))
        return CLPOOL_OK;
    if (is_same_padding(call))
        return same_rule(call, error);
    const bool rounds_up = call->choice[ROLE_PADDING] == CLPOOL_EXPLICIT;
    /* ncnn's "valid" mode keeps the pads. */
    call->desc = call->as_read;
    call->desc.padding = CLPOOL_EXPLICIT;
    TRY(place_windows(call, error));
    TRY(refuse_negative_pads(call, error));
    if (!rounds_up)
        return refuse_oversized_windows(call, error);
    /* With C's division, a window larger than the padded axis gains an output. */
    for (int i = 0; i < call->rank; i++) {
        const window_t w = call->axes[i];
        call->desc.output_size[i] = w.slack / w.stride + 1 + (w.slack % w.stride != 0);
    }
    return CLPOOL_OK;
}

static const choice_t average[] = {{"1", 0}, {0}}, off[] = {{"0", 0}, {0}};
static const choice_t globals[] = {{"0", false}, {"1", true}, {0}};
static const choice_t divisors[] = {{"0", CLPOOL_EXCLUDE_PAD}, {"1", CLPOOL_KERNEL}, {0}};
static const choice_t pad_modes[] = {{"0", CLPOOL_EXPLICIT},
                                     {"1", CLPOOL_VALID},
                                     {"2", CLPOOL_SAME_UPPER},
                                     {"3", CLPOOL_SAME_LOWER},
                                     {0}};

// clang-format off
#define NAME(name, number) #name
#define ID(name, number) #number
#define WINDOW(N)                                                                       \
    {N(pooling_type, 0), ROLE_NONE, IMPLIED, .choices = average},                       \
    {N(kernel_w, 1), ROLE_KERNEL, .form = WIDTH},                                       \
    {N(kernel_h, 11), ROLE_KERNEL, HEIGHT, .fallback = "=" N(kernel_w, 1)},             \
    {N(kernel_d, 21), ROLE_KERNEL, DEPTH, .fallback = "=" N(kernel_w, 1)},              \
    {N(stride_w, 2), ROLE_STRIDE, WIDTH, .fallback = "1"},                              \
    {N(stride_h, 12), ROLE_STRIDE, HEIGHT, .fallback = "=" N(stride_w, 2)},             \
    {N(stride_d, 22), ROLE_STRIDE, DEPTH, .fallback = "=" N(stride_w, 2)},              \
    {N(pad_left, 3), ROLE_PAD_BEGIN, .form = WIDTH},                                    \
    {N(pad_right, 14), ROLE_PAD_END, WIDTH, .fallback = "=" N(pad_left, 3)},            \
    {N(pad_top, 13), ROLE_PAD_BEGIN, HEIGHT, .fallback = "=" N(pad_left, 3)},           \
    {N(pad_bottom, 15), ROLE_PAD_END, HEIGHT, .fallback = "=" N(pad_top, 13)},          \
    {N(pad_front, 23), ROLE_PAD_BEGIN, DEPTH, .fallback = "=" N(pad_left, 3)},          \
    {N(pad_behind, 16), ROLE_PAD_END, DEPTH, .fallback = "=" N(pad_front, 23)},         \
    {N(pad_mode, 5), ROLE_PADDING, .choices = pad_modes},                               \
    {N(avgpool_count_include_pad, 6), ROLE_DIVISOR, 0, "0", divisors},                  \
    {N(global_pooling, 4), ROLE_GLOBAL, .choices = globals},                            \
    {N(adaptive_pooling, 7), ROLE_NONE, .choices = off}
#define ADAPTIVE(N)                                                                     \
    {N(pooling_type, 0), ROLE_NONE, IMPLIED, .choices = average},                       \
    {N(adaptive_pooling, 7), ROLE_NONE, REQUIRED | IMPLIED, .choices = average},        \
    {N(out_w, 8), ROLE_ADAPTIVE, .form = WIDTH | REQUIRED},                             \
    {N(out_h, 18), ROLE_ADAPTIVE, HEIGHT, .fallback = "=" N(out_w, 8)},                 \
    {N(out_d, 28), ROLE_ADAPTIVE, DEPTH, .fallback = "=" N(out_w, 8)}
#define LAYER(parameters)                                                               \
    {"Pooling", parameters, rule, 2, 2, CLPOOL_CHANNELS_FIRST, .empty = CLPOOL_NAN,     \
     .has_independent_axes = true},                                                     \
    {"Pooling#D", parameters, rule, 1, 1, CLPOOL_CHANNELS_FIRST, .empty = CLPOOL_NAN},  \
    {"Pooling#D", parameters, rule, 3, 3, CLPOOL_CHANNELS_FIRST, .empty = CLPOOL_NAN}
// clang-format on

static const parameter_t window[] = {WINDOW(NAME), {0}}, numbered_window[] = {WINDOW(ID), {0}};
static const parameter_t adaptive[] = {ADAPTIVE(NAME), {0}};
static const parameter_t numbered_adaptive[] = {ADAPTIVE(ID), {0}};

static const function_t functions[] = {
    LAYER(window), LAYER(adaptive), LAYER(numbered_window), LAYER(numbered_adaptive), {0},
};

const framework_t preset_ncnn = {"ncnn", .functions = functions};
