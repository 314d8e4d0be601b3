/* Choices, output sizes and refusals that several frameworks have in common. */
#include "base/numbers.h"
#include "describe/preset.h"
#include "resolve/view.h"

#include <inttypes.h>
#include <string.h>

const choice_t layout_letters[] = {{"NCW", CLPOOL_CHANNELS_FIRST},
                                   {"NCL", CLPOOL_CHANNELS_FIRST},
                                   {"NCHW", CLPOOL_CHANNELS_FIRST},
                                   {"NCDHW", CLPOOL_CHANNELS_FIRST},
                                   {"NWC", CLPOOL_CHANNELS_LAST},
                                   {"NLC", CLPOOL_CHANNELS_LAST},
                                   {"NHWC", CLPOOL_CHANNELS_LAST},
                                   {"NDHWC", CLPOOL_CHANNELS_LAST},
                                   {0}};
const choice_t same_or_valid[] = {{"VALID", CLPOOL_VALID}, {"SAME", CLPOOL_SAME_UPPER}, {0}};
const choice_t ceil_flag[] = {{"false", CLPOOL_FLOOR}, {"true", CLPOOL_CEIL}, {0}};
const choice_t include_pad_flag[] = {
    {"false", CLPOOL_EXCLUDE_PAD}, {"true", CLPOOL_INCLUDE_PAD}, {0}};
const choice_t zero_or_nan[] = {{"zero", CLPOOL_ZERO}, {"nan", CLPOOL_NAN}, {0}};

int release_of(const call_t *call)
{
    const char *newest = call->framework->version;
    return value_release(call->version.length > 0 ? call->version
                                                  : slice_trim(newest, strlen(newest)));
}

bool is_one_pixel(const call_t *call)
{
    for (int i = 0; i < call->rank; i++)
        if (input_size(&call->desc, i) > 1)
            return false;
    return true;
}

void round_outputs(call_t *call, clpool_rounding rounding)
{
    for (int i = 0; i < call->rank; i++)
        call->desc.output_size[i] = rounded_output_size(&call->desc, i, rounding);
}

void truncate_outputs(call_t *call)
{
    for (int i = 0; i < call->rank; i++) {
        const window_t w = call->axes[i];
        call->desc.output_size[i] = (w.slack + w.stride) / w.stride;
    }
}

clpool_status refuse_negative_pads(const call_t *call, clpool_error *error)
{
    for (int i = 0; i < call->rank; i++) {
        const int64_t pad = min64(call->axes[i].begin, call->axes[i].end);
        if (pad < 0)
            return INVALID(error, "a pad must not be negative, but axis %d has %" PRId64, i, pad);
    }
    return CLPOOL_OK;
}

static clpool_status refuse_large_pads(const call_t *call, bool dilated, clpool_error *error)
{
    for (int i = 0; i < call->rank; i++) {
        const window_t w = call->axes[i];
        const int64_t limit = dilated ? w.span : w.kernel;
        if (max64(w.begin, w.end) >= limit)
            return INVALID(
                error,
                "a pad must be smaller than the kernel, but axis %d has a pad of %" PRId64
                " and a kernel of %" PRId64,
                i, max64(w.begin, w.end), limit);
    }
    return CLPOOL_OK;
}

clpool_status refuse_pads_of_kernel(const call_t *call, clpool_error *error)
{
    return refuse_large_pads(call, false, error);
}

clpool_status refuse_pads_of_span(const call_t *call, clpool_error *error)
{
    return refuse_large_pads(call, true, error);
}

clpool_status refuse_oversized_windows(const call_t *call, clpool_error *error)
{
    for (int i = 0; i < call->rank; i++) {
        const window_t w = call->axes[i];
        if (w.slack < 0)
            return INVALID(error,
                           "no window fits on axis %d: the kernel spans %" PRId64
                           " and the padded input %" PRId64
                           "; use a smaller kernel or more padding",
                           i, w.span, w.span + w.slack);
    }
    return CLPOOL_OK;
}

clpool_status refuse_kernels_above_volume(const call_t *call, clpool_error *error)
{
    for (int i = 0; i < call->rank && call->rank == 3; i++)
        if (call->axes[i].kernel > call->axes[i].size)
            return INVALID(error,
                           "in 3D the kernel must fit the unpadded input, but axis %d has %" PRId64
                           " and %" PRId64,
                           i, call->axes[i].kernel, call->axes[i].size);
    return CLPOOL_OK;
}
