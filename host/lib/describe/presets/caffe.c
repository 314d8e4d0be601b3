/* Caffe. */
#include "describe/quirks.h"

static clpool_status check_global(const call_t *call, clpool_error *error)
{
    if (was_given(call, ROLE_KERNEL))
        return INVALID(error, "global_pooling takes no %s", call->given[ROLE_KERNEL][0]);
    for (int i = 0; i < call->rank; i++)
        if (call->as_read.stride[i] != 1 || call->as_read.pad_begin[i] != 0)
            return INVALID(error, "global_pooling needs a pad of 0 and a stride of 1");
    return CLPOOL_OK;
}

static clpool_status rule(call_t *call, clpool_error *error)
{
    call->desc.divisor = CLPOOL_INCLUDE_PAD;
    if (is_adaptive(call))
        return check_global(call, error);
    TRY(refuse_negative_pads(call, error));
    TRY(refuse_pads_of_kernel(call, error));
    /* A pad on either axis turns the check of the last window on for both. */
    if (call->choice[ROLE_ROUNDING] == CLPOOL_CEIL && has_pads(&call->desc))
        round_outputs(call, CLPOOL_CEIL_DROP);
    return CLPOOL_OK;
}

static const parameter_t pooling[] = {
    {"pool", ROLE_NONE, IMPLIED, .choices = CHOICES({"AVE", 0})},
    {"kernel_size", ROLE_KERNEL, .form = NUMBER},
    {"kernel_h", ROLE_KERNEL, .form = HEIGHT},
    {"kernel_w", ROLE_KERNEL, .form = WIDTH},
    {"stride", ROLE_STRIDE, NUMBER, .fallback = "1"},
    {"stride_h", ROLE_STRIDE, .form = HEIGHT},
    {"stride_w", ROLE_STRIDE, .form = WIDTH},
    {"pad", ROLE_PAD, .form = NUMBER},
    {"pad_h", ROLE_PAD, .form = HEIGHT},
    {"pad_w", ROLE_PAD, .form = WIDTH},
    {"round_mode", ROLE_ROUNDING, 0, "CEIL",
     CHOICES({"CEIL", CLPOOL_CEIL}, {"FLOOR", CLPOOL_FLOOR})},
    {"global_pooling", ROLE_GLOBAL, .choices = FLAG(false, true)},
    {"engine", .role = ROLE_NONE},
    {0},
};

static const function_t functions[] = {
    {"Pooling", pooling, rule, .lowest_rank = 2, .highest_rank = 2, .layout = CLPOOL_CHANNELS_FIRST,
     .empty = CLPOOL_NAN},
    {0},
};

const framework_t preset_caffe = {"caffe", functions, .quirks = far_empty_window};
