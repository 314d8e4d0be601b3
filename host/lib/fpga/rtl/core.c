/* Works out the least hardware that takes all of a core's layers. */
#include "base/error.h"
#include "base/numbers.h"
#include "fpga/rtl/design.h"

#include <stdlib.h>

/* The beats of a layer that have one position on an axis, when they reach that axis's sums. */
static int64_t slice_beats(const rtl_layer_t *layer, int axis, bool inner_first)
{
    int64_t beats = layer->pixel_beats;
    for (int inner = axis + 1; inner < RTL_AXES; inner++) {
        const axis_t a = layer->axes[inner];
        beats *= inner_first ? a.outputs : a.crop_begin + a.size + a.crop_end;
    }
    return beats;
}

int rtl_axis_of_stage(const rtl_core_t *core, int stage)
{
    return core->inner_first ? RTL_AXES - 1 - stage : stage;
}

/* As clpool_axis.sv unpacks them. */
static int weight_bits(const rtl_core_t *core, const rtl_axis_t *a)
{
    if (a->method != SUM_TAPS || core->padding_mode == PADDING_ZEROS)
        return 1;
    return core->padding_mode == PADDING_REFLECT ? 2 : bits_to_count(a->window + 1);
}

static void make_room(rtl_core_t *core, const rtl_layer_t *layer)
{
    int64_t values = 1;
    for (int stage = 0; stage < RTL_AXES; stage++) {
        const int axis = rtl_axis_of_stage(core, stage);
        rtl_axis_t *a = &core->axes[axis];
        const rtl_program_t *program = &layer->programs[axis][a->method];
        const int64_t slice =
            a->method == SUM_NONE ? 1 : slice_beats(layer, axis, core->inner_first);
        values *= program->most_values;
        a->taps = greater(a->taps, program->taps);
        a->window = greater(a->window, program->most_values);
        a->weight_bits = weight_bits(core, a);
        a->longest_slice = max64(a->longest_slice, slice);
        a->shortest_slice = min64(a->shortest_slice, slice);
        if (a->method == SUM_RUNNING)
            a->history = max64(a->history, program->most_values * slice + 1);
        a->sum_bits = greater(a->sum_bits, layer->input_bits + bits_to_count(values));
        for (int s = 0; s < program->segment_count; s++) {
            a->most_steps = greater(a->most_steps, program->segments[s].steps);
            a->most_repeats = greater(a->most_repeats, program->segments[s].repeats);
        }
    }
}

static void size_in_order(rtl_core_t *core, bool inner_first)
{
    core->inner_first = inner_first;
    for (int axis = 0; axis < RTL_AXES; axis++)
        core->axes[axis] =
            (rtl_axis_t){.method = core->axes[axis].method, .shortest_slice = INT64_MAX};
    for (int i = 0; i < core->layer_count; i++)
        make_room(core, core->layers[i]);

    int128_t lane_bits = 0;
    int input_bits = core->input_bits;
    for (int stage = 0; stage < RTL_AXES; stage++) {
        rtl_axis_t *a = &core->axes[rtl_axis_of_stage(core, stage)];
        a->in_bits = input_bits;
        lane_bits += ((int128_t)(a->taps - 1) * a->longest_slice + a->history) * input_bits;
        if (a->method == SUM_BINS || a->method == SUM_RUNNING)
            lane_bits += (int128_t)a->longest_slice * a->sum_bits;
        input_bits = a->sum_bits;
    }
    const int128_t bits = lane_bits * core->lanes;
    core->memory_bits = bits < INT64_MAX / 2 ? (int64_t)bits : INT64_MAX / 2;
}

static void share_mode(int *shared, int own, bool is_first)
{
    *shared = is_first || *shared == own ? own : MODE_ANY;
}

void rtl_core_size(rtl_core_t *core)
{
    for (int i = 0; i < core->layer_count; i++) {
        const axis_t w = core->layers[i]->problem.geometry.w;
        /* Adaptive pooling has no kernel: each bin is divided by its own size. */
        const bool by_bin = w.adaptive && w.divisor_mode == DIVISOR_KERNEL;
        share_mode(&core->padding_mode, w.padding_mode, i == 0);
        share_mode(&core->divisor_mode, by_bin ? DIVISOR_EXCLUDE_PAD : w.divisor_mode, i == 0);
    }
    size_in_order(core, false);
    const int64_t outer_first_bits = core->memory_bits;
    size_in_order(core, true);
    if (outer_first_bits <= core->memory_bits)
        size_in_order(core, false);
}

static int signed_bits(int128_t value)
{
    return 1 + bits_to_count(value < 0 ? -value : value + 1);
}

/* The number in an interval with the most trailing zeros, which need no adder. */
static int128_t roundest(int128_t lowest, int128_t highest)
{
    int128_t number = highest;
    for (int128_t unit = 2; number != 0 && (highest & -unit) >= lowest; unit *= 2)
        number = highest & -unit;
    return number;
}

static int tie_bits_of(const rtl_core_t *core)
{
    int bits = 0;
    for (int i = 0; i < core->layer_count; i++)
        for (int64_t s = 0; s < rtl_scale_count(core->layers[i], 0); s++) {
            int64_t zero_points;
            const division_t division = rtl_division(core->layers[i], s, &zero_points);
            bits = greater(bits, division_tie_bits(&division));
        }
    return bits;
}

/* A layer's bounds, where they are within the range of its core's output. */
static bounds_t bounds_in(const rtl_core_t *core, const rtl_layer_t *layer)
{
    const bounds_t output = bounds_of_bits(core->output_bits, rtl_is_signed(core->type));
    return (bounds_t){max64(layer->bounds.lowest, output.lowest),
                      min64(layer->bounds.highest, output.highest)};
}

/* Each reciprocal is first found at its own precision, and then all are shifted to the finest. */
static void set_scales(rtl_core_t *core, int *own_fraction_bits)
{
    rtl_divider_t *divider = &core->divider;
    size_t count = 0;
    for (int i = 0; i < core->layer_count; i++) {
        core->layers[i]->scales = &core->scales[count];
        for (int64_t s = 0; s < rtl_scale_count(core->layers[i], 0); s++, count++) {
            int64_t zero_points;
            const division_t division = rtl_division(core->layers[i], s, &zero_points);
            const reciprocal_t r = reciprocal_of(&division, divider->tie_bits);
            const int128_t surplus = zero_points * r.multiplier;
            const int128_t bias = roundest(r.lowest_bias - surplus, r.highest_bias - surplus);
            core->scales[count] = (rtl_scale_t){r.multiplier, bias, r.rule, r.offset,
                                                bounds_in(core, core->layers[i])};
            own_fraction_bits[count] = r.fraction_bits;
            divider->fraction_bits = greater(divider->fraction_bits, r.fraction_bits);
        }
    }
    for (size_t s = 0; s < count; s++) {
        const int128_t factor = (int128_t)1 << (divider->fraction_bits - own_fraction_bits[s]);
        core->scales[s].multiplier *= factor;
        core->scales[s].bias *= factor;
    }
}

static void size_divider(rtl_core_t *core)
{
    rtl_divider_t *divider = &core->divider;
    const bounds_t output = bounds_of_bits(core->output_bits, rtl_is_signed(core->type));
    bounds_t results = output;
    for (int i = 0; i < core->layer_count; i++) {
        const bounds_t own = rtl_result_bounds(core->layers[i]);
        const bounds_t bounds = core->layers[i]->bounds;
        divider->clamps |= bounds.lowest > max64(own.lowest, output.lowest) ||
                           bounds.highest < min64(own.highest, output.highest);
        results =
            (bounds_t){min64(results.lowest, own.lowest), max64(results.highest, own.highest)};
    }
    divider->saturates = results.lowest < output.lowest || results.highest > output.highest;
    divider->multiplier_bits = 2;
    for (size_t s = 0; s < core->scale_count; s++) {
        const rtl_scale_t *scale = &core->scales[s];
        divider->multiplier_bits =
            greater(divider->multiplier_bits, signed_bits(scale->multiplier));
        divider->multiplier_varies |= scale->multiplier != core->scales[0].multiplier;
        divider->corrects |= scale->rule != FRACTION_FLOOR;
        /* Truncation reads the sign of a quotient that lacks its offset, and may be one too low. */
        const int64_t reach[] = {results.lowest, results.highest, results.highest - scale->offset,
                                 results.lowest - scale->offset -
                                     (scale->rule == FRACTION_TRUNCATE)};
        for (size_t i = 0; i < COUNT_OF(reach); i++)
            divider->quotient_bits = greater(divider->quotient_bits, signed_bits(reach[i]));
    }
}

/* These three follow the functions in clpool_pkg.sv, and the tests hold them to the RTL. */
static int ram_latency(int64_t depth)
{
    return depth > 2048 ? 4 : depth > 64 ? 2 : 1;
}

static int limbs(int bits)
{
    return greater(divide_up(bits - 1, 17), 1);
}

static int latency_of(const rtl_core_t *core)
{
    int summed = 1;
    int sum_bits = 0;
    for (int axis = 0; axis < RTL_AXES; axis++) {
        const rtl_axis_t *a = &core->axes[axis];
        const int read = ram_latency(a->longest_slice);
        const int lag = read > 1 && a->shortest_slice > 1;
        if (a->method == SUM_TAPS || a->taps > 1)
            summed += lag + (read - lag) * (a->taps - 1) + lesser(a->taps, 2);
        if (a->method == SUM_BINS || a->method == SUM_RUNNING)
            summed += read + 2;
        if (a->method == SUM_RUNNING)
            summed += ram_latency(a->history) + 2;
        sum_bits = greater(sum_bits, a->sum_bits + !rtl_is_signed(core->type));
    }
    const int divided = 3 + limbs(sum_bits) * limbs(core->divider.multiplier_bits) +
                        2 * core->divider.corrects + core->divider.clamps;
    const int ports = 3;
    const int change_of_layer = core->layer_count > 1 ? 3 : 0;
    return greater(summed, 3) + divided + ports + change_of_layer;
}

clpool_status rtl_core_finish(rtl_core_t *core, size_t index, clpool_error *error)
{
    for (int i = 0; i < core->layer_count; i++) {
        rtl_layer_t *layer = core->layers[i];
        layer->core = index;
        layer->index = i;
        layer->cycles = layer->pixel_beats;
        for (int axis = 0; axis < RTL_AXES; axis++)
            layer->cycles = saturating_product(
                layer->cycles, layer->programs[axis][core->axes[axis].method].steps);
        core->scale_count += (size_t)rtl_scale_count(layer, 0);
    }
    core->scales = calloc(core->scale_count + 1, sizeof *core->scales);
    int *fraction_bits = calloc(core->scale_count + 1, sizeof *fraction_bits);
    const bool allocated = core->scales && fraction_bits;
    if (allocated) {
        core->divider.tie_bits = tie_bits_of(core);
        set_scales(core, fraction_bits);
        size_divider(core);
        core->user_bits = greater(bits_to_count(core->layer_count), 1);
        core->latency = latency_of(core);
    }
    free(fraction_bits);
    return allocated ? CLPOOL_OK : OUT_OF_MEMORY(error);
}
