/* Layers share a kernel unless their types, layouts, streams or pipelines differ. The kernel gets
 * the largest of their maxima, and where their modes differ it takes the mode from the job. */
#include "fpga/generate/assign.h"

#include "base/error.h"
#include "base/numbers.h"
#include "fpga/layer_name.h"
#include "fpga/result_rule.h"

#include <inttypes.h>
#include <string.h>

/* Past this span, line buffers cost more than a pipeline of running sums. */
#define LARGEST_SMALL_WINDOW 7

static const int64_t word_limits[STAGE_COUNT] = {PLANE_LIMIT, LINE_LIMIT, GROUPS_LIMIT};

static int64_t with_headroom(int64_t size, const clpool_fpga_params *params)
{
    return min64(ceil_div(size * (100 + params->headroom), 100), CLPOOL_MAX_EXTENT);
}

/* Raises a kernel's maxima to hold a layer whole, as far as its limits allow. */
static void make_room(spec_t *spec, const problem_t *problem, int merges,
                      const clpool_fpga_params *params)
{
    int64_t outputs[DIM_COUNT];
    for (int dim = DIM_C; dim < DIM_COUNT; dim++) {
        const int64_t size = max64(problem->target.size[dim], 1);
        outputs[dim] = size > 1 ? with_headroom(size, params) : 1;
        spec->wide_counters |= with_headroom(extent_of(problem, dim), params) > NARROW_EXTENT;
    }
    const bool is_bins = spec->pipeline == PIPELINE_BINS;
    spec->repeats |= is_bins && (spec->column_lanes || bins_share_positions(problem->geometry.w));
    spec->float_clamp |= needs_float_clamp(problem);
    int64_t taps = 1;
    const bool adjacent = spec->column_lanes || is_adjacent(problem, DIM_C);
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        int64_t span = span_needed(problem_axis(problem, DIM_D + stage), spec->pipeline);
        for (int axis = 0; is_bins && span > 1 && axis <= (stage == STAGE_W) * merges; axis++)
            span = with_headroom(span, params);
        while (spec_span(spec, stage) < span && spec->slots[stage] < MAX_SLOTS)
            spec->slots[stage]++;
        spec->wide_counters |= 2 * span > NARROW_EXTENT;
        taps = saturating_product(taps, is_bins ? span : spec_span(spec, stage));
        const int64_t words =
            words_needed(problem, spec, adjacent ? 1 << spec->lane_bits : 1, outputs, stage);
        spec->words[stage] = (int)clamp64(words, spec->words[stage], word_limits[stage] - 1);
    }
    const int bits = greater(divisor_bits_needed(problem), bit_length(taps));
    spec->divisor_bits = (int)clamp64(bits, spec->divisor_bits, most_divisor_bits(problem->type));
}

static void make_room_for_layer(spec_t *spec, const problem_t *problem,
                                const clpool_fpga_params *params)
{
    problem_t merged = *problem;
    const int merges = merges_axes(spec) ? merge_global_axes(&merged, spec->column_lanes) : 0;
    make_room(spec, &merged, merges, params);
    /* Rows of columns cannot be merged in a slice, where they do not follow on. */
    if (spec->column_lanes)
        make_room(spec, problem, 0, params);
}

static spec_t spec_for(const assignment_t *image, size_t layer, int pipeline,
                       const clpool_fpga_params *params)
{
    const problem_t *problem = &image->problems[layer];
    const clpool_fpga_layer *given = &image->layers[layer];
    const int widest = MAX_VECTOR_BYTES / (int)clpool_type_size(problem->type);
    spec_t spec = {
        .version = INTERFACE_VERSION,
        .pipeline = pipeline,
        .column_lanes = prefers_column_lanes(problem),
        .type = (int)problem->type,
        .padding_mode = MODE_ANY,
        .divisor_mode = MODE_ANY,
        .lane_bits =
            __builtin_ctz((unsigned)(params->lanes ? lesser(params->lanes, widest) : widest)),
        .words = {1, 1, 1},
        .ends = ends_of(given->input_stream, given->output_stream),
    };
    /* make_room() raises the rest as layers come, and trim_kernel() drops what none has needed. */
    spec_add_optional_parts(&spec,
                            params->safe_distance ? params->safe_distance
                                                  : default_safe_distance(pipeline, problem->type),
                            1);
    spec.repeats = spec.wide_counters = 0;
    if (params->vendor == CLPOOL_FPGA_AMD)
        spec.movers = MOVERS_IN_DATAFLOW;
    else if (params->memory == CLPOOL_FPGA_MOVERS && !(spec.ends.reads && spec.ends.writes))
        spec.movers = MOVERS_AS_KERNELS;
    if (has_stream(spec.ends)) /* a stream's order follows the layout alone */
        spec.column_lanes =
            given->desc.layout != CLPOOL_CHANNELS_LAST && !given->desc.channel_block;
    make_room_for_layer(&spec, problem, params);
    return spec;
}

static bool is_large(const problem_t *problem)
{
    bool large = true;
    for (int dim = DIM_D; dim <= DIM_W; dim++)
        large &= problem->target.size[dim] == 1;
    for (int dim = DIM_D; dim <= DIM_W; dim++)
        large |= problem_axis(problem, dim).window > LARGEST_SMALL_WINDOW;
    return large;
}

/* The kernel that a layer would get by itself: the one with fewer tiles, or else by its window. */
static clpool_status choose_spec(const assignment_t *image, size_t layer,
                                 const clpool_fpga_params *params, spec_t *spec,
                                 clpool_error *error)
{
    const problem_t *problem = &image->problems[layer];
    const int first = is_large(problem) ? PIPELINE_BINS : PIPELINE_WINDOW;
    const spec_t both[] = {spec_for(image, layer, first, params),
                           spec_for(image, layer, !first, params)};
    schedule_t schedule;
    if (check_layer(problem, NULL) != CLPOOL_OK ||
        schedule_on(problem, &both[0], &schedule, NULL) != CLPOOL_OK || schedule.model.tiles > 1)
        TRY(schedule_best(problem, both, COUNT_OF(both), ANY_PIPELINE, both[0].ends, &schedule,
                          error));
    *spec = schedule.spec;
    return CLPOOL_OK;
}

static bool can_share(const spec_t *a, const spec_t *b)
{
    return a->pipeline == b->pipeline && a->column_lanes == b->column_lanes && a->type == b->type &&
           ends_equal(a->ends, b->ends);
}

static clpool_status add_layer(assignment_t *image, size_t layer, const clpool_fpga_params *params,
                               clpool_error *error)
{
    clpool_resolved resolved;
    TRY(clpool_resolve(&image->layers[layer].desc, &resolved, error));
    TRY(problem_of(&resolved, false, &image->problems[layer], error));
    spec_t own;
    TRY(choose_spec(image, layer, params, &own, error));
    size_t kernel = 0;
    while (kernel < image->spec_count && !can_share(&image->specs[kernel], &own))
        kernel++;
    if (kernel == image->spec_count)
        image->specs[image->spec_count++] = own;
    make_room_for_layer(&image->specs[kernel], &image->problems[layer], params);
    image->placements[layer].kernel = kernel;
    return CLPOOL_OK;
}

/* Grows a kernel to take over another's layers, if it then runs them untiled and nearly as fast,
 * in no more memory than the two had. */
static bool merge_kernel(assignment_t *image, size_t from, size_t to,
                         const clpool_fpga_params *params)
{
    const spec_t *merged = &image->specs[from];
    spec_t grown = image->specs[to];
    if (from == to || !ends_equal(merged->ends, grown.ends) ||
        (has_stream(merged->ends) && merged->column_lanes != grown.column_lanes))
        return false;
    for (size_t i = 0; i < image->layer_count; i++) {
        if (image->placements[i].kernel != from)
            continue;
        make_room_for_layer(&grown, &image->problems[i], params);
        schedule_t now;
        schedule_t then;
        if (schedule_on(&image->problems[i], merged, &now, NULL) != CLPOOL_OK ||
            schedule_on(&image->problems[i], &grown, &then, NULL) != CLPOOL_OK ||
            then.model.tiles > 1 || then.model.cycles - now.model.cycles > now.model.cycles / 8)
            return false;
    }
    if (spec_on_chip_bytes(&grown) >
        spec_on_chip_bytes(merged) + spec_on_chip_bytes(&image->specs[to]))
        return false;
    image->specs[to] = grown;
    return true;
}

static void merge_kernels(assignment_t *image, const clpool_fpga_params *params)
{
    for (size_t merged = image->spec_count; merged-- > 0;) {
        size_t into = 0;
        while (into < image->spec_count && !merge_kernel(image, merged, into, params))
            into++;
        if (into == image->spec_count)
            continue;
        image->spec_count--;
        memmove(&image->specs[merged], &image->specs[merged + 1],
                (image->spec_count - merged) * sizeof *image->specs);
        for (size_t i = 0; i < image->layer_count; i++) {
            size_t *kernel = &image->placements[i].kernel;
            *kernel = *kernel == merged ? into : *kernel;
            *kernel -= *kernel > merged;
        }
    }
}

/* One of the layers' own modes if it serves them all, and else MODE_ANY. */
static int common_mode(unsigned serving, unsigned own)
{
    return serving & own ? __builtin_ctz(serving & own) : MODE_ANY;
}

/* Whether a layer's windows differ in their divisors, or might at a smaller size. A list shows a
 * range by four sizes in a row, which can all end in the gap between two windows if that is wide.
 */
static bool may_have_uneven_divisors(const problem_t *problem)
{
    bool has_wide_gaps = false;
    for (int dim = DIM_D; dim <= DIM_W; dim++) {
        const axis_t a = problem_axis(problem, dim);
        has_wide_gaps |= a.outputs > 1 && a.window > 1 && a.stride > a.window + 2 &&
                         a.divisor_mode <= DIVISOR_INCLUDE_PAD;
    }
    return has_wide_gaps || !has_uniform_divisor(problem);
}

static void fix_modes(assignment_t *image, size_t kernel)
{
    unsigned paddings = ~0U;
    unsigned divisors = ~0U;
    unsigned own_paddings = 1U << PADDING_ZEROS;
    unsigned own_divisors = 0;
    bool uneven = false;
    for (size_t i = 0; i < image->layer_count; i++) {
        const problem_t *problem = &image->problems[i];
        if (image->placements[i].kernel != kernel)
            continue;
        paddings &= padding_modes_serving(problem);
        divisors &= divisor_modes_serving(problem);
        own_paddings |= 1U << problem->geometry.w.padding_mode;
        own_divisors |= 1U << problem->geometry.w.divisor_mode;
        uneven |= may_have_uneven_divisors(problem);
    }
    image->specs[kernel].uneven_divisors = uneven;
    image->specs[kernel].padding_mode = common_mode(paddings, own_paddings);
    image->specs[kernel].divisor_mode = common_mode(divisors, own_divisors);
}

/* Takes a little off the largest buffer at a time. Those of streams stay, as they cannot tile. */
static clpool_status meet_budget(assignment_t *image, int64_t budget, clpool_error *error)
{
    for (;;) {
        int64_t total = 0;
        int64_t largest = 0;
        int *words = NULL;
        for (spec_t *spec = image->specs; spec < image->specs + image->spec_count; spec++) {
            total += spec_on_chip_bytes(spec);
            for (int stage = 0; stage < STAGE_COUNT && !has_stream(spec->ends); stage++) {
                if (spec->words[stage] > 1 && spec_buffer_bytes(spec, stage) > largest) {
                    largest = spec_buffer_bytes(spec, stage);
                    words = &spec->words[stage];
                }
            }
        }
        if (total <= budget)
            return CLPOOL_OK;
        if (!words)
            return UNSUPPORTED(error,
                               "the budget is %" PRId64
                               " on-chip bytes, and the layers need %" PRId64
                               " with all but streams tiled",
                               budget, total);
        *words -= (int)ceil_div(*words, 64);
    }
}

/* Leaves a kernel only the bypasses and the adder tree that its layers' periods call for. */
static void trim_kernel(assignment_t *image, size_t kernel)
{
    spec_t *spec = &image->specs[kernel];
    const spec_t full = *spec;
    spec->bypass[STAGE_D] = spec->bypass[STAGE_H] = spec->bypass[STAGE_W] = spec->tree_levels = 0;
    for (size_t i = 0; i < image->layer_count; i++) {
        schedule_t s;
        if (image->placements[i].kernel != kernel ||
            schedule_on(&image->problems[i], &full, &s, NULL) != CLPOOL_OK)
            continue;
        for (int stage = 0; stage < STAGE_COUNT; stage++)
            spec->bypass[stage] = greater(spec->bypass[stage], s.longest_period[stage]);
        if (spec->pipeline == PIPELINE_BINS && s.shortest_period[STAGE_W] > 0)
            spec->tree_levels =
                greater(spec->tree_levels, spec_tree_levels_for(spec, s.shortest_period[STAGE_W]));
    }
    if (spec->pipeline == PIPELINE_BINS && spec->column_lanes && spec->slots[STAGE_W] > 0) {
        spec->bypass[STAGE_W] = 1; /* idle iterations cannot slow a row of columns */
        spec->tree_levels = full.tree_levels;
    }
}

/* The kernel that a plan will choose, which may not be the one that was sized for the layer. */
static clpool_status place_layer(assignment_t *image, size_t layer, clpool_error *error)
{
    clpool_fpga_placement *placement = &image->placements[layer];
    const problem_t *problem = &image->problems[layer];
    schedule_t schedule;
    TRY(schedule_best(problem, image->specs, image->spec_count, ANY_PIPELINE,
                      image->specs[placement->kernel].ends, &schedule, error));
    placement->kernel = schedule.kernel;
    const int64_t batch = problem->target.size[DIM_N];
    const clpool_fpga_model one = schedule.model;
    placement->model = (clpool_fpga_model){one.tiles, saturating_product(one.cycles, batch),
                                           saturating_product(one.input_vectors, batch),
                                           saturating_product(one.bytes_read, batch),
                                           saturating_product(one.bytes_written, batch)};
    return CLPOOL_OK;
}

clpool_status assign_layers(assignment_t *image, const clpool_fpga_params *params,
                            clpool_error *error)
{
    for (size_t i = 0; i < image->layer_count; i++)
        TRY(blame(&image->layers[i], add_layer(image, i, params, error), error));
    merge_kernels(image, params);
    for (size_t kernel = 0; kernel < image->spec_count; kernel++)
        fix_modes(image, kernel);
    TRY(meet_budget(image, params->on_chip_bytes, error));
    for (size_t kernel = 0; kernel < image->spec_count; kernel++)
        trim_kernel(image, kernel);
    for (size_t i = 0; i < image->layer_count; i++)
        TRY(blame(&image->layers[i], place_layer(image, i, error), error));
    return CLPOOL_OK;
}
