/* Resolves where the windows lie: kernel, stride, dilation, pads and output sizes. */
#include "base/error.h"
#include "base/numbers.h"
#include "resolve/steps.h"
#include "resolve/view.h"

#include <inttypes.h>

int64_t window_span(const clpool_desc *desc, int axis)
{
    return (desc->kernel[axis] - 1) * desc->dilation[axis] + 1;
}

/* The inputs that negative pads leave. */
static int64_t cropped_size(const clpool_desc *desc, int axis)
{
    const int64_t cropped = min64(desc->pad_begin[axis], 0) + min64(desc->pad_end[axis], 0);
    return max64(input_size(desc, axis) + cropped, 0);
}

static clpool_status check_per_axis(const char *name, const int64_t *values, int rank,
                                    int64_t lowest, clpool_error *error)
{
    for (int axis = 0; axis < rank; axis++)
        if (values[axis] < lowest || values[axis] > CLPOOL_MAX_EXTENT)
            return INVALID(error, "%s[%d] is %" PRId64 "; it must be %" PRId64 " to 2^30", name,
                           axis, values[axis], lowest);
    if (any_set(values + rank, CLPOOL_MAX_RANK - rank))
        return INVALID(error, "%s has more entries than the input's %d spatial axes", name, rank);
    return CLPOOL_OK;
}

/* Where all bins are equal, this turns them into a kernel, which more variants take. */
static clpool_status resolve_adaptive(clpool_desc *desc, int rank, clpool_error *error)
{
    TRY(check_per_axis("adaptive_output", desc->adaptive_output, rank, 1, error));
    if (any_set(desc->kernel, CLPOOL_MAX_RANK) || any_set(desc->stride, CLPOOL_MAX_RANK) ||
        any_set(desc->dilation, CLPOOL_MAX_RANK) || any_set(desc->output_size, CLPOOL_MAX_RANK) ||
        has_pads(desc) || desc->padding > CLPOOL_VALID || desc->rounding != CLPOOL_FLOOR)
        return INVALID(error, "adaptive_output sets the windows itself: leave out kernel, stride, "
                              "dilation, padding, rounding and output_size");
    desc->padding = CLPOOL_EXPLICIT;
    desc->padding_mode = CLPOOL_ZEROS;
    for (int axis = 0; axis < rank; axis++)
        if (input_size(desc, axis) % desc->adaptive_output[axis] != 0)
            return CLPOOL_OK;
    for (int axis = 0; axis < rank; axis++) {
        desc->kernel[axis] = input_size(desc, axis) / desc->adaptive_output[axis];
        desc->adaptive_output[axis] = 0;
    }
    return CLPOOL_OK;
}

static clpool_status resolve_kernel(clpool_desc *desc, int rank, clpool_error *error)
{
    const bool has_stride = any_set(desc->stride, CLPOOL_MAX_RANK);
    const bool has_dilation = any_set(desc->dilation, CLPOOL_MAX_RANK);
    for (int axis = 0; axis < rank; axis++) {
        if (!has_stride)
            desc->stride[axis] = desc->kernel[axis];
        if (!has_dilation)
            desc->dilation[axis] = 1;
    }
    TRY(check_per_axis("kernel", desc->kernel, rank, 1, error));
    TRY(check_per_axis("stride", desc->stride, rank, 1, error));
    TRY(check_per_axis("dilation", desc->dilation, rank, 1, error));
    for (int axis = 0; axis < rank; axis++)
        if (window_span(desc, axis) > CLPOOL_MAX_EXTENT)
            return INVALID(error,
                           "kernel and dilation span %" PRId64 " on axis %d; the limit is 2^30",
                           window_span(desc, axis), axis);
    return CLPOOL_OK;
}

static void pad_as_same(clpool_desc *desc, int axis)
{
    const int64_t size = input_size(desc, axis);
    const int64_t last_start = (size - 1) / desc->stride[axis] * desc->stride[axis];
    const int64_t total = max64(last_start + window_span(desc, axis) - size, 0);
    desc->pad_begin[axis] = (total + (desc->padding == CLPOOL_SAME_LOWER)) / 2;
    desc->pad_end[axis] = total - desc->pad_begin[axis];
}

static clpool_status check_pads(const clpool_desc *desc, int axis, clpool_error *error)
{
    const int64_t begin = max64(desc->pad_begin[axis], 0);
    const int64_t end = max64(desc->pad_end[axis], 0);
    const int64_t size = cropped_size(desc, axis);
    if (size + begin + end > CLPOOL_MAX_EXTENT)
        return INVALID(error, "axis %d is %" PRId64 " long once padded; the limit is 2^30", axis,
                       size + begin + end);
    if (desc->padding_mode != CLPOOL_ZEROS && size == 0)
        return INVALID(error, "negative pads crop all of axis %d, so no value is left to pad with",
                       axis);
    if (desc->padding_mode == CLPOOL_REFLECT && max64(begin, end) >= size)
        return INVALID(error,
                       "reflect needs pads smaller than the axis, but axis %d has size %" PRId64
                       " and a pad of %" PRId64,
                       axis, size, max64(begin, end));
    return CLPOOL_OK;
}

static clpool_status resolve_pads(clpool_desc *desc, int rank, clpool_error *error)
{
    if (desc->padding != CLPOOL_EXPLICIT && has_pads(desc))
        return INVALID(error, "pad_begin and pad_end go with explicit padding, not valid or same");
    TRY(check_per_axis("pad_begin", desc->pad_begin, rank, -CLPOOL_MAX_EXTENT, error));
    TRY(check_per_axis("pad_end", desc->pad_end, rank, -CLPOOL_MAX_EXTENT, error));
    for (int axis = 0; axis < rank; axis++) {
        if (desc->padding == CLPOOL_SAME_UPPER || desc->padding == CLPOOL_SAME_LOWER)
            pad_as_same(desc, axis);
        TRY(check_pads(desc, axis, error));
    }
    desc->padding = CLPOOL_EXPLICIT;
    return CLPOOL_OK;
}

static int64_t padded_size(const clpool_desc *desc, int axis)
{
    return input_size(desc, axis) + desc->pad_begin[axis] + desc->pad_end[axis];
}

int64_t rounded_output_size(const clpool_desc *desc, int axis, clpool_rounding rounding)
{
    const int64_t stride = desc->stride[axis];
    const int64_t input_end = input_size(desc, axis) + desc->pad_begin[axis];
    int64_t slack = padded_size(desc, axis) - window_span(desc, axis);
    if (rounding != CLPOOL_FLOOR)
        slack += rounding == CLPOOL_NEAREST ? stride / 2 : stride - 1;
    const int64_t outputs = floor_div(slack, stride) + 1;
    return outputs - (rounding == CLPOOL_CEIL_DROP && (outputs - 1) * stride >= input_end);
}

static clpool_status round_output_size(clpool_desc *desc, int axis, clpool_error *error)
{
    const int64_t outputs = rounded_output_size(desc, axis, desc->rounding);
    if (outputs < 1)
        return INVALID(error,
                       "no window fits on axis %d: the kernel spans %" PRId64
                       " and the padded input %" PRId64 "; use a smaller kernel or more padding",
                       axis, window_span(desc, axis), padded_size(desc, axis));
    desc->output_size[axis] = outputs;
    return CLPOOL_OK;
}

static clpool_status resolve_output_sizes(clpool_desc *desc, int rank, clpool_error *error)
{
    if (desc->rounding != CLPOOL_OUTPUT_SIZE) {
        const bool given = any_set(desc->output_size, CLPOOL_MAX_RANK);
        if (given && desc->rounding != CLPOOL_FLOOR)
            return INVALID(error, "output_size and rounding both set the output's size: give one");
        for (int axis = 0; axis < rank && !given; axis++)
            TRY(round_output_size(desc, axis, error));
    }
    TRY(check_per_axis("output_size", desc->output_size, rank, desc->rounding != CLPOOL_OUTPUT_SIZE,
                       error));
    desc->rounding = CLPOOL_OUTPUT_SIZE;
    for (int axis = 0; axis < rank; axis++)
        if ((desc->output_size[axis] - 1) * desc->stride[axis] + window_span(desc, axis) >
            INT32_MAX)
            return INVALID(error,
                           "the last of %" PRId64 " windows on axis %d ends past 2^31, the limit",
                           desc->output_size[axis], axis);
    return CLPOOL_OK;
}

clpool_status resolve_windows(clpool_desc *desc, clpool_error *error)
{
    const int rank = desc->ndim - 2;
    if (any_set(desc->adaptive_output, CLPOOL_MAX_RANK))
        TRY(resolve_adaptive(desc, rank, error));
    if (desc->adaptive_output[0] != 0)
        return CLPOOL_OK;
    TRY(resolve_kernel(desc, rank, error));
    TRY(resolve_pads(desc, rank, error));
    return resolve_output_sizes(desc, rank, error);
}

static axis_t adaptive_axis(int size, int outputs)
{
    /* Bins start at multiples of gcd / outputs, and the one that starts latest is longest. */
    const int64_t latest_phase = outputs - greatest_common_divisor(size, outputs);
    return (axis_t){.size = size,
                    .outputs = outputs,
                    .window = (int)ceil_div(latest_phase + size, outputs),
                    .stride = 1,
                    .dilation = 1,
                    .bin_inputs = size,
                    .bin_outputs = outputs,
                    .adaptive = 1};
}

static axis_t regular_axis(const clpool_desc *desc, int axis)
{
    const int64_t size = input_size(desc, axis);
    axis_t a = {.size = (int)cropped_size(desc, axis),
                .outputs = (int)desc->output_size[axis],
                .window = (int)desc->kernel[axis],
                .stride = (int)desc->stride[axis],
                .dilation = desc->kernel[axis] == 1 ? 1 : (int)desc->dilation[axis],
                .pad_begin = (int)max64(desc->pad_begin[axis], 0),
                .pad_end = (int)max64(desc->pad_end[axis], 0)};
    if (a.size > 0) {
        a.crop_begin = (int)max64(-desc->pad_begin[axis], 0);
    } else { /* The crop has gone on into the other pad. */
        a.pad_begin = (int)max64(size + desc->pad_begin[axis] + desc->pad_end[axis], 0);
        a.pad_end = 0;
    }
    a.crop_end = (int)size - a.crop_begin - a.size;
    return a;
}

_Static_assert(PADDING_ZEROS == CLPOOL_ZEROS && PADDING_REPLICATE == CLPOOL_REPLICATE &&
                   PADDING_REFLECT == CLPOOL_REFLECT,
               "kernels number the padding modes as the header does");
_Static_assert(DIVISOR_EXCLUDE_PAD == CLPOOL_EXCLUDE_PAD && DIVISOR_KERNEL == CLPOOL_KERNEL &&
                   DIVISOR_INCLUDE_PAD == CLPOOL_INCLUDE_PAD && DIVISOR_FIXED == CLPOOL_FIXED,
               "kernels number the divisor modes as the header does");

axis_t axis_of(const clpool_desc *desc, int axis)
{
    axis_t a = desc->adaptive_output[0] != 0
                   ? adaptive_axis((int)input_size(desc, axis), (int)desc->adaptive_output[axis])
                   : regular_axis(desc, axis);
    a.padding_mode = (int)desc->padding_mode;
    a.divisor_mode = (int)desc->divisor;
    return a;
}

int64_t window_taps(const clpool_desc *desc)
{
    int64_t taps = 1;
    for (int axis = 0; axis < desc->ndim - 2; axis++)
        taps = saturating_product(taps, axis_of(desc, axis).window);
    return taps;
}
