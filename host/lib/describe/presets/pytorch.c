/* PyTorch. An integer tensor is a quantized one. */
#include "base/type.h"
#include "describe/quirks.h"
#include "resolve/view.h"

#include <inttypes.h>

enum {
    ENGINE_UNSET,
    ENGINE_X86, /* and the others that pool with PyTorch's own kernels */
    ENGINE_QNNPACK
};

static bool is_quantized(const call_t *call)
{
    return type_info(call->desc.type)->is_integer;
}

/* PyTorch's is_contiguous(channels_last). It ignores axes of size 1, so a dense tensor with one
 * channel or one pixel passes in either layout. A tensor with no batch axis never does. */
static bool is_dense_channels_last(const call_t *call)
{
    clpool_resolved tensor = {.desc = call->desc};
    const clpool_desc *desc = &tensor.desc;
    resolve_input(&tensor, NULL);
    int inner_to_outer[CLPOOL_MAX_DIMS] = {shape_index_of_channels(desc)};
    for (int i = 0; i < call->rank; i++)
        inner_to_outer[call->rank - i] = shape_index_of_axis(desc, i);
    int64_t dense = 1;
    for (int i = 0; i < desc->ndim; i++) {
        const int dim = inner_to_outer[i];
        if (desc->shape[dim] > 1 && desc->input_strides[dim] != dense)
            return false;
        dense *= desc->shape[dim];
    }
    return call->batch_axes == 1;
}

/* The engine qnnpack has one kernel, for quint8 in 1D and 2D. It takes no ceil_mode, and adaptive
 * pooling only where the bins are equal and larger than one pixel. */
static bool runs_on_qnnpack(const call_t *call)
{
    const clpool_desc *desc = &call->desc;
    const int engine = call->choice[ROLE_BACKEND];
    const bool chosen =
        engine ? engine == ENGINE_QNNPACK : value_after(call->version, "qnnpack").text != NULL;
    if (!chosen || desc->type != CLPOOL_UINT8 || call->rank == 3)
        return false;
    if (!is_adaptive(call))
        return call->choice[ROLE_ROUNDING] == CLPOOL_FLOOR;
    bool shrinks = false;
    for (int i = 0; i < call->rank; i++) {
        const int64_t size = input_size(desc, i);
        if (size % desc->adaptive_output[i] != 0)
            return false;
        shrinks |= size > desc->adaptive_output[i];
    }
    return shrinks;
}

static clpool_status qnnpack_rule(call_t *call, clpool_error *error)
{
    clpool_desc *desc = &call->desc;
    desc->tie_on = CLPOOL_CENTERED;
    if (call->batch_axes == 0)
        return INVALID(error, "engine=qnnpack needs a batch axis");
    if (is_adaptive(call))
        return CLPOOL_OK;
    if (window_taps(desc) == 1)
        return INVALID(error, "engine=qnnpack needs a kernel of more than one element");
    /* It accepts count_include_pad and divisor_override, and ignores both. */
    desc->divisor = CLPOOL_KERNEL;
    desc->fixed_divisor = 0;
    return refuse_oversized_windows(call, error);
}

/* The channels-last kernels round before they add the zero point, and the others after. */
static clpool_status set_ties(call_t *call, clpool_error *error)
{
    call->desc.tie = CLPOOL_EVEN;
    if (runs_on_qnnpack(call))
        return qnnpack_rule(call, error);
    const bool only_channels_last = call->rank == 3 && !is_adaptive(call);
    if (only_channels_last && is_quantized(call) && call->batch_axes == 0)
        return INVALID(error, "a quantized tensor needs a batch axis");
    call->desc.tie_on =
        only_channels_last || is_dense_channels_last(call) ? CLPOOL_CENTERED : CLPOOL_STORED;
    return CLPOOL_OK;
}

static clpool_status avg_pool_rule(call_t *call, clpool_error *error)
{
    TRY(refuse_negative_pads(call, error));
    for (int i = 0; i < call->rank; i++) {
        const window_t w = call->axes[i];
        if (2 * w.begin > w.kernel)
            return INVALID(error,
                           "padding must be at most half of kernel_size, but axis %d has %" PRId64
                           " and %" PRId64,
                           i, w.begin, w.kernel);
        if (!is_quantized(call) && call->desc.output_size[i] == 0)
            TRY(refuse_oversized_windows(call, error));
    }
    if (!is_quantized(call))
        TRY(refuse_kernels_above_volume(call, error));
    return set_ties(call, error);
}

static unsigned quirks(const call_t *call)
{
    const clpool_desc *desc = &call->desc;
    if (!is_quantized(call))
        return 0;
    bool several_outputs = false;
    for (int i = 0; i < call->rank; i++)
        several_outputs |= desc->output_size[i] > 1 || desc->adaptive_output[i] > 1;
    const bool mixes = several_outputs && is_one_pixel(call) && call->batch_axes == 1 &&
                       !runs_on_qnnpack(call) && desc->layout == CLPOOL_CHANNELS_FIRST &&
                       desc->shape[1] > 1;
    return QUIRK_FLOAT_TIE | (mixes ? QUIRK_ONE_PIXEL_MIXES_CHANNELS : 0);
}

static const choice_t engines[] = {{"x86", ENGINE_X86},
                                   {"fbgemm", ENGINE_X86},
                                   {"onednn", ENGINE_X86},
                                   {"qnnpack", ENGINE_QNNPACK},
                                   {0}};

static const parameter_t avg_pool[] = {
    {"kernel_size", ROLE_KERNEL, .form = SIZES | REQUIRED},
    {"stride", ROLE_STRIDE, .form = SIZES},
    {"padding", ROLE_PAD, .form = SIZES},
    {"ceil_mode", ROLE_ROUNDING, .choices = FLAG(CLPOOL_FLOOR, CLPOOL_CEIL_DROP)},
    {"count_include_pad", ROLE_DIVISOR, 0, "true", include_pad_flag},
    {"divisor_override", ROLE_FIXED_DIVISOR, .form = NUMBER | NOT_IN_1D},
    {"scale", ROLE_SCALE, .form = NUMBER},
    {"zero_point", ROLE_ZERO_POINT, .form = NUMBER},
    {"engine", ROLE_BACKEND, NOT_WRITTEN, .choices = engines},
    {0},
};

static const parameter_t adaptive[] = {
    {"output_size", ROLE_ADAPTIVE, .form = SIZES | REQUIRED},
    {"scale", ROLE_SCALE, .form = NUMBER},
    {"zero_point", ROLE_ZERO_POINT, .form = NUMBER},
    {"engine", ROLE_BACKEND, NOT_WRITTEN, .choices = engines},
    {0},
};

#define EVERY_FUNCTION                                                                          \
    .layout = CLPOOL_CHANNELS_FIRST, .batching = OPTIONAL_BATCH_AXIS, .allows_no_output = true, \
    .has_integers = true, .rounding_depends_on_strides = true

static const function_t functions[] = {
    {"torch.nn.functional.avg_pool#d torch.nn.AvgPool#d F.avg_pool#d torch.avg_pool#d", avg_pool,
     avg_pool_rule, .empty = CLPOOL_ZERO, EVERY_FUNCTION},
    {"torch.nn.functional.adaptive_avg_pool#d torch.nn.AdaptiveAvgPool#d F.adaptive_avg_pool#d",
     adaptive, set_ties, EVERY_FUNCTION},
    {0},
};

const framework_t preset_pytorch = {"pytorch", functions, quirks, .aliases = ALIASES("torch")};
