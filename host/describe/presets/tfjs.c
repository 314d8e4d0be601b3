/* TensorFlow.js, on its cpu backend. */
#include "describe/preset.h"

static clpool_status rule(call_t *call, clpool_error *error)
{
    const bool pad_is_word = was_given(call, ROLE_PADDING);
    if (pad_is_word && was_given(call, ROLE_ROUNDING))
        return INVALID(error, "dimRoundingMode needs a pad in numbers, not valid or same");
    if (call->rank == 2 && !pad_is_word && !was_given(call, ROLE_ROUNDING))
        truncate_outputs(call);
    for (int i = 0; i < call->rank; i++)
        if (call->rank == 3 && call->axes[i].slack < 0)
            call->desc.output_size[i] = 0;
    return CLPOOL_OK;
}

static const choice_t pad_words[] = {{"valid", CLPOOL_VALID}, {"same", CLPOOL_SAME_UPPER}, {0}};
static const choice_t roundings[] = {
    {"floor", CLPOOL_FLOOR}, {"ceil", CLPOOL_CEIL}, {"round", CLPOOL_NEAREST}, {0}};

const framework_t preset_tfjs = {
    "tfjs",
    FUNCTIONS({"tf.avgPool",
               PARAMETERS({"filterSize", ROLE_KERNEL, .form = SIZES | REQUIRED},
                          {"strides", ROLE_STRIDE, .form = SIZES | REQUIRED},
                          {"pad", ROLE_PAD, NUMBER | DIM_PAIRS | REQUIRED, .choices = pad_words},
                          {"dimRoundingMode", ROLE_ROUNDING, .choices = roundings}),
               rule, .lowest_rank = 2, .highest_rank = 2, .layout = CLPOOL_CHANNELS_LAST,
               .empty = CLPOOL_NAN, .allows_no_output = true},
              {"tf.avgPool3d",
               PARAMETERS({"filterSize", ROLE_KERNEL, .form = SIZES | REQUIRED},
                          {"strides", ROLE_STRIDE, .form = SIZES | REQUIRED},
                          {"pad", ROLE_PAD, NUMBER | REQUIRED, .choices = pad_words},
                          {"dimRoundingMode", ROLE_ROUNDING, .choices = roundings},
                          {"dataFormat", ROLE_LAYOUT, NOT_WRITTEN,
                           .choices = CHOICES({"NDHWC", CLPOOL_CHANNELS_LAST})}),
               rule, .lowest_rank = 3, .layout = CLPOOL_CHANNELS_LAST, .empty = CLPOOL_ZERO,
               .allows_no_output = true}),
};
