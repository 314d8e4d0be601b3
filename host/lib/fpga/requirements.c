#include "fpga/requirements.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/type.h"
#include "fpga/result_rule.h"
#include "resolve/merge.h"

#include <inttypes.h>

/* Trailing padding costs iterations, so an axis may have this much, or its own size. */
#define MAX_SCANNED_PADDING 256

#define MAX_INTEGER_SUM (INT64_C(1) << 30)
#define VERSION_1_DENOMINATOR_BITS 61

static const char *const axis_names[STAGE_COUNT] = {"depth", "height", "width"};

static bool leaves_input(axis_t a)
{
    return a.outputs > 0 && !axis_stays_within(a, 0, a.size);
}

static bool reads_real_padding(axis_t a)
{
    return axis_has_real_padding(a) && leaves_input(a);
}

static clpool_status check_axis(axis_t a, const char *name, clpool_error *error)
{
    if (!leaves_input(a))
        return CLPOOL_OK;
    if (axis_has_real_padding(a) && a.dilation > 1)
        return UNSUPPORTED(error, "the pipelines take %s padding only without dilation",
                           padding_mode_name(a.padding_mode));
    const int64_t scanned =
        max64((int64_t)axis_end(a, a.outputs - 1) - a.size, 0) + max64(-axis_end(a, 0), 0);
    const int64_t limit = clamp64(a.size, MAX_SCANNED_PADDING, CLPOOL_MAX_EXTENT / 2);
    if (scanned > limit)
        return UNSUPPORTED(error,
                           "the pipelines pass over at most %" PRId64
                           " positions of padding on this %s, and the layer needs %" PRId64,
                           limit, name, scanned);
    return CLPOOL_OK;
}

static int64_t most_integer_taps(const type_info_t *type)
{
    return MAX_INTEGER_SUM / (type->highest - type->lowest + 1);
}

static clpool_status check_integer_range(const problem_t *problem, clpool_error *error)
{
    const type_info_t *type = type_info(problem->type);
    if (problem_taps(problem) > most_integer_taps(type))
        return UNSUPPORTED(
            error, "the pipelines sum at most %" PRId64 " taps of %s, and the layer needs %" PRId64,
            most_integer_taps(type), type->name, problem_taps(problem));
    return CLPOOL_OK;
}

static int64_t largest_divisor(const problem_t *problem)
{
    const geometry_t *g = &problem->geometry;
    return g->w.divisor_mode == DIVISOR_FIXED ? imaxabs(g->scaling.fixed_divisor)
                                              : problem_taps(problem);
}

int divisor_bits_needed(const problem_t *problem)
{
    const bool is_integer = type_info(problem->type)->is_integer;
    return bit_length(is_integer ? problem_taps(problem) : largest_divisor(problem));
}

bool needs_float_clamp(const problem_t *problem)
{
    return problem->clamps && !type_info(problem->type)->is_integer;
}

int most_divisor_bits(clpool_type type)
{
    return type_info(type)->is_integer ? bit_length(most_integer_taps(type_info(type)))
                                       : MAX_DIVISOR_BITS;
}

clpool_status check_layer(const problem_t *problem, clpool_error *error)
{
    if (problem->backward)
        return UNSUPPORTED(error, "the FPGA pipelines run forward only, and this gradient is no "
                                  "forward pooling: that takes stride 1 and one divisor");
    if (problem->target_type != problem->type)
        return UNSUPPORTED(error, "the FPGA pipelines take no output_dtype: their results have the "
                                  "input's type");
    if (problem->type == CLPOOL_FLOAT64)
        return UNSUPPORTED(error, "the FPGA pipelines do not take float64; use float32");
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        TRY(check_axis(problem_axis(problem, DIM_D + stage), axis_names[stage], error));
    return type_info(problem->type)->is_integer ? check_integer_range(problem, error) : CLPOOL_OK;
}

bool is_adjacent(const problem_t *problem, int dim)
{
    const view_t *source = &problem->source;
    const view_t *target = &problem->target;
    return (source->pitch[dim] == 1 || source->size[dim] <= 1) &&
           (target->pitch[dim] == 1 || target->size[dim] <= 1);
}

bool prefers_column_lanes(const problem_t *problem)
{
    return is_adjacent(problem, DIM_W) &&
           (!is_adjacent(problem, DIM_C) || problem->geometry.channels == 1);
}

unsigned padding_modes_serving(const problem_t *problem)
{
    return problem_leaves_input(problem) ? 1U << problem->geometry.w.padding_mode | 1U << MODE_ANY
                                         : ~0U;
}

unsigned divisor_modes_serving(const problem_t *problem)
{
    const axis_t w = problem->geometry.w;
    const unsigned own = 1U << w.divisor_mode | 1U << MODE_ANY;
    unsigned agreeing =
        1U << DIVISOR_EXCLUDE_PAD | 1U << DIVISOR_INCLUDE_PAD | 1U << DIVISOR_KERNEL;
    for (int dim = DIM_D; dim <= DIM_W; dim++) {
        const axis_t a = problem_axis(problem, dim);
        if (leaves_input(a) && !axis_has_real_padding(a))
            agreeing &= ~(1U << DIVISOR_EXCLUDE_PAD);
        if (leaves_input(a) && !axis_stays_within(a, -a.pad_begin, a.size + a.pad_end))
            agreeing = 0;
    }
    return agreeing & own ? agreeing | own : own;
}

int axis_lag(axis_t a)
{
    if (!reads_real_padding(a))
        return 0;
    return greater(axis_source(a, axis_start(a, 0)) - (axis_end(a, 0) - 1), 0);
}

int64_t span_needed(axis_t a, int pipeline)
{
    const int64_t span = axis_span(a);
    if (pipeline == PIPELINE_BINS || !reads_real_padding(a))
        return span;
    const int64_t end = axis_end(a, a.outputs - 1);
    const int64_t oldest = axis_source(a, (int)min64(end, a.size + a.pad_end) - 1);
    return max64(span, end - oldest) + axis_lag(a);
}

int64_t words_needed(const problem_t *problem, const spec_t *spec, int lanes,
                     const int64_t outputs[DIM_COUNT], int stage)
{
    const axis_t a = problem_axis(problem, DIM_D + stage);
    const bool may_repeat = stage == STAGE_W && a.adaptive;
    if (span_needed(a, spec->pipeline) == 1 && !may_repeat)
        return 0;
    const int64_t pixel = spec->column_lanes ? 1 : ceil_div(outputs[DIM_C], lanes);
    if (stage == STAGE_W)
        return pixel;
    int64_t columns = outputs[DIM_W];
    if (spec->column_lanes && spec->pipeline == PIPELINE_WINDOW) /* a word is a vector of inputs */
        columns = min64(columns, ceil_div((columns - 1) * problem->geometry.w.stride, lanes) + 1);
    return saturating_product(pixel * columns, stage == STAGE_D ? outputs[DIM_H] : 1);
}

bool bins_share_positions(axis_t a)
{
    return a.outputs > 1 && (a.adaptive || a.stride < a.window);
}

bool bins_overlap(axis_t a, const spec_t *spec, int stage)
{
    if (stage == STAGE_W && !spec->repeats)
        return bins_share_positions(a);
    if (a.adaptive) /* only along W can several bins end at one position */
        return stage != STAGE_W && a.outputs > a.size;
    return a.outputs > 1 && a.stride < a.window - 1;
}

int64_t extent_of(const problem_t *problem, int dim)
{
    if (dim == DIM_C)
        return problem->geometry.channels;
    const axis_t a = problem_axis(problem, dim);
    const int64_t end = a.outputs > 0 ? axis_end(a, a.outputs - 1) : 0;
    return max64(max64(a.size, end), max64(a.bin_inputs, a.bin_outputs)) + imaxabs(a.pad_begin) +
           a.pad_end + axis_span(a) + (a.outputs > 1 ? a.stride : 0) + a.outputs;
}

static clpool_status check_version_1(const problem_t *problem, clpool_error *error)
{
    if (problem->clamps)
        return UNSUPPORTED(error, "it is of version 1, and takes no clamp_min or clamp_max");
    if (!type_info(problem->type)->is_integer)
        return CLPOOL_OK;
    if (problem->integer_rounding != CLPOOL_TO_NEAREST)
        return UNSUPPORTED(error, "it is of version 1, and rounds integers only to the nearest");
    const int64_t largest = INT64_C(1)
                            << (VERSION_1_DENOMINATOR_BITS - problem->geometry.scaling.shift);
    if (largest_divisor(problem) > largest)
        return UNSUPPORTED(error,
                           "at this ratio of scales it divides by at most %" PRId64
                           ", and the layer needs %" PRId64,
                           largest, largest_divisor(problem));
    return CLPOOL_OK;
}

static clpool_status check_results(const problem_t *problem, const spec_t *spec,
                                   clpool_error *error)
{
    if (needs_float_clamp(problem) && !spec->float_clamp)
        return UNSUPPORTED(error, "it has no clamp, since none of its listed layers has one");
    if (!spec->uneven_divisors && !has_uniform_divisor(problem))
        return UNSUPPORTED(error, "it has one divisor for all windows, and the layer's differ");
    if (divisor_bits_needed(problem) <= spec->divisor_bits)
        return CLPOOL_OK;
    const bool is_integer = type_info(problem->type)->is_integer;
    return UNSUPPORTED(
        error, "its windows have at most %" PRId64 " %s, and the layer needs %" PRId64,
        (INT64_C(1) << spec->divisor_bits) - 1, is_integer ? "taps" : "as their divisor",
        is_integer ? problem_taps(problem) : largest_divisor(problem));
}

static clpool_status check_modes(const problem_t *problem, const spec_t *spec, clpool_error *error)
{
    const axis_t w = problem->geometry.w;
    if (!(padding_modes_serving(problem) >> spec->padding_mode & 1U))
        return UNSUPPORTED(error, "its padding mode is %s, and the layer needs %s",
                           padding_mode_name(spec->padding_mode),
                           padding_mode_name(w.padding_mode));
    if (!(divisor_modes_serving(problem) >> spec->divisor_mode & 1U))
        return UNSUPPORTED(error, "its divisor mode is %s, and the layer needs %s",
                           divisor_mode_name(spec->divisor_mode),
                           divisor_mode_name(w.divisor_mode));
    return CLPOOL_OK;
}

static clpool_status check_stage(axis_t a, const spec_t *spec, int stage, clpool_error *error)
{
    const bool bins = spec->pipeline == PIPELINE_BINS;
    if (!bins && a.adaptive)
        return UNSUPPORTED(error, "the window pipeline takes no adaptive bins");
    if (bins && (a.dilation > 1 || reads_real_padding(a)))
        return UNSUPPORTED(error, "the bins pipeline takes neither dilation nor real padding");
    if (spec->ends.reads && (a.crop_begin > 0 || a.crop_end > 0))
        return UNSUPPORTED(error, "a stream cannot be cropped by negative pads");
    if (spec->ends.reads && a.outputs == 0)
        return UNSUPPORTED(error, "a layer with no outputs would leave its input in the stream");
    const int64_t needed = span_needed(a, spec->pipeline);
    if (needed > spec_span(spec, stage))
        return UNSUPPORTED(
            error, "its windows have a %s of at most %" PRId64 ", and the layer needs %" PRId64,
            axis_names[stage], spec_span(spec, stage), needed);
    return CLPOOL_OK;
}

clpool_status check_kernel(const problem_t *problem, const spec_t *spec, clpool_error *error)
{
    if (spec->type != (int)problem->type)
        return UNSUPPORTED(error, "its type is %s, and the layer needs %s",
                           clpool_type_name((clpool_type)spec->type),
                           clpool_type_name(problem->type));
    if ((spec->column_lanes || has_stream(spec->ends)) &&
        !is_adjacent(problem, spec->column_lanes ? DIM_W : DIM_C))
        return UNSUPPORTED(error, "it takes channels-%s, and the layer's %s are not adjacent",
                           spec->column_lanes ? "first" : "last",
                           spec->column_lanes ? "columns" : "channels");
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        TRY(check_stage(problem_axis(problem, DIM_D + stage), spec, stage, error));
    TRY(check_modes(problem, spec, error));
    return spec->version == 1 ? check_version_1(problem, error)
                              : check_results(problem, spec, error);
}

/* In a stream of columns each row starts a new vector, so rows do not follow on. */
bool merges_axes(const spec_t *spec)
{
    return spec->pipeline == PIPELINE_BINS && !(spec->column_lanes && spec->ends.reads);
}

int merge_global_axes(problem_t *problem, bool column_lanes)
{
    view_t source = problem->source;
    const view_t target = problem->target;
    for (int dim = DIM_H; dim >= DIM_D && !column_lanes; dim--)
        source.pitch[dim] = source.size[dim + 1] * source.pitch[dim + 1];
    problem_t merged = *problem;
    problem_set_views(&merged, &source, &target);
    int merges = 0;
    const geometry_t *g = &merged.geometry;
    while (axis_is_global(g->h) && (g->h.size > 1 || (g->d.size > 1 && axis_is_global(g->d))) &&
           merge_rows(&merged))
        merges++;
    if (merges > 0)
        *problem = merged;
    return merges;
}
