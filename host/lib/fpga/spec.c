#include "fpga/spec.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "base/text.h"
#include "base/type.h"

#include <inttypes.h>

#define CASCADE_BITS 5
/* Along W, the top level of a cascade takes four blocks' worth of terms. */
#define TOP_LEVEL_EXTRA_BITS 2

const pipeline_info_t pipelines[PIPELINE_COUNT] = {
    [PIPELINE_WINDOW] = {"window", "fpga_window", "fpga/window.cl",
                         "one pipeline, with line and plane buffers"},
    [PIPELINE_BINS] = {"bins", "fpga_bins", "fpga/bins.cl",
                       "one pipeline, with a running sum for each open bin"},
};

ends_t ends_of(const char *input_stream, const char *output_stream)
{
    ends_t ends = {input_stream != NULL, output_stream != NULL, 0};
    const char *const names[] = {input_stream ? input_stream : "",
                                 output_stream ? output_stream : ""};
    if (has_stream(ends))
        ends.tag = (int)(hash_strings(names, COUNT_OF(names)).low % (1U << TAG_BITS));
    return ends;
}

bool ends_equal(ends_t a, ends_t b)
{
    return a.reads == b.reads && a.writes == b.writes && a.tag == b.tag;
}

static const type_info_t *type_of(const spec_t *spec)
{
    return type_info((clpool_type)spec->type);
}

void spec_add_optional_parts(spec_t *spec, int safe_distance, int divisor_bits)
{
    const bool is_bins = spec->pipeline == PIPELINE_BINS;
    spec->safe_distance = safe_distance;
    spec->divisor_bits = divisor_bits;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        spec->bypass[stage] = is_bins && stage != STAGE_W ? 0 : safe_distance - 1;
    spec->tree_levels = is_bins ? spec_tree_levels_for(spec, 1) : 0;
    spec->repeats = is_bins;
    spec->uneven_divisors = spec->wide_counters = 1;
}

int default_safe_distance(int pipeline, clpool_type type)
{
    return pipeline == PIPELINE_BINS && !type_info(type)->is_integer ? 16 : 8;
}

int spec_tree_levels_for(const spec_t *spec, int64_t period)
{
    return bit_length(ceil_div(spec->safe_distance, period) - 1);
}

bool spec_has_mover(const spec_t *spec, int end)
{
    return spec->movers && !(end == ROLE_READER ? spec->ends.reads : spec->ends.writes);
}

int spec_sum_lanes(const spec_t *spec)
{
    return spec->pipeline == PIPELINE_BINS && spec->column_lanes ? 1 : 1 << spec->lane_bits;
}

int spec_term_bits(const spec_t *spec)
{
    return type_of(spec)->is_integer ? 8 * type_of(spec)->size + 1 : 32;
}

int spec_magnitude_bits(const spec_t *spec)
{
    return 8 * type_of(spec)->size + spec->divisor_bits;
}

int spec_sum_bits(const spec_t *spec, int stage)
{
    const type_info_t *type = type_of(spec);
    if (!type->is_integer)
        return 32;
    if (spec->pipeline == PIPELINE_BINS)
        return lesser(spec_magnitude_bits(spec) + 1, 32);
    int64_t largest = type->highest - type->lowest;
    for (int inner = STAGE_W; inner > stage; inner--)
        largest *= spec->slots[inner] + 1;
    return bit_length(largest) + 1;
}

int64_t spec_slot_bits(const spec_t *spec, int bits)
{
    return INT64_C(32) * PACKED_PARTS(spec_sum_lanes(spec), bits);
}

int64_t spec_word_bits(const spec_t *spec, int stage)
{
    const int64_t sums = spec->slots[stage] * spec_slot_bits(spec, spec_sum_bits(spec, stage));
    if (stage != STAGE_W)
        return sums;
    if (spec->column_lanes) /* a window's columns are in registers */
        return spec->pipeline == PIPELINE_BINS ? sums : 0;
    return sums + spec->repeats * spec_slot_bits(spec, spec_term_bits(spec));
}

int64_t spec_span(const spec_t *spec, int stage)
{
    const int slots = spec->slots[stage];
    if (spec->pipeline == PIPELINE_WINDOW || slots == 0)
        return slots + 1;
    int bits = slots * CASCADE_BITS;
    if (stage == STAGE_W)
        bits += TOP_LEVEL_EXTRA_BITS + spec->column_lanes * spec->lane_bits;
    return type_of(spec)->is_integer || bits > 30 ? CLPOOL_MAX_EXTENT : INT64_C(1) << bits;
}

int64_t spec_buffer_bytes(const spec_t *spec, int stage)
{
    const bool is_one_sum = stage == STAGE_W && spec->column_lanes;
    return is_one_sum ? 0 : spec_word_bits(spec, stage) / 8 * spec->words[stage];
}

int64_t spec_on_chip_bytes(const spec_t *spec)
{
    return spec_buffer_bytes(spec, STAGE_D) + spec_buffer_bytes(spec, STAGE_H) +
           spec_buffer_bytes(spec, STAGE_W);
}

const char *padding_mode_name(int mode)
{
    static const char *const names[MODE_ANY + 1] = {[PADDING_ZEROS] = "zeros",
                                                    [PADDING_REPLICATE] = "replicate",
                                                    [PADDING_REFLECT] = "reflect",
                                                    [MODE_ANY] = "any"};
    return names[mode];
}

const char *divisor_mode_name(int mode)
{
    static const char *const names[MODE_ANY + 1] = {[DIVISOR_EXCLUDE_PAD] = "exclude_pad",
                                                    [DIVISOR_INCLUDE_PAD] = "include_pad",
                                                    [DIVISOR_KERNEL] = "kernel",
                                                    [DIVISOR_FIXED] = "fixed",
                                                    [MODE_ANY] = "any"};
    return names[mode];
}

void spec_describe(const spec_t *spec, char *text, size_t capacity)
{
    text_append(text, capacity,
                "%s, %s, %d %s a cycle, %s padding, %s divisor, windows to %" PRId64 "x%" PRId64
                "x%" PRId64,
                pipelines[spec->pipeline].name, clpool_type_name((clpool_type)spec->type),
                1 << spec->lane_bits, spec->column_lanes ? "columns" : "channels",
                padding_mode_name(spec->padding_mode), divisor_mode_name(spec->divisor_mode),
                spec_span(spec, STAGE_D), spec_span(spec, STAGE_H), spec_span(spec, STAGE_W));
    if (spec->pipeline == PIPELINE_BINS && spec->divisor_bits < 30)
        text_append(text, capacity, " and %d taps", (1 << spec->divisor_bits) - 1);
    static const char *const buffers[] = {"plane", "line", "pixel"};
    for (int stage = STAGE_W; stage >= STAGE_D; stage--)
        if (spec_buffer_bytes(spec, stage) > 0)
            text_append(text, capacity, ", %s of %d", buffers[stage], spec->words[stage]);
    text_append(text, capacity, "%s%s%s%s%s", spec->float_clamp ? ", a clamp" : "",
                spec->uneven_divisors ? ", uneven divisors" : "",
                spec->movers ? ", with movers" : "", spec->ends.reads ? ", from a stream" : "",
                spec->ends.writes ? ", to a stream" : "");
}

void spec_defines(const spec_t *spec, const char *name, int vendor, char *text, size_t capacity)
{
    const struct {
        const char *name;
        int value;
    } defines[] = {
        {"VENDOR", vendor},
        {"PADDING_MODE", spec->padding_mode},
        {"DIVISOR_MODE", spec->divisor_mode},
        {"VECTOR_LANES", 1 << spec->lane_bits},
        {"COLUMN_LANES", spec->column_lanes},
        {"MAX_PLANE", spec->words[STAGE_D]},
        {"MAX_LINE", spec->words[STAGE_H]},
        {"MAX_GROUPS", spec->words[STAGE_W]},
        {"MOVERS", spec->movers},
        {"READS_STREAM", spec->ends.reads},
        {"WRITES_STREAM", spec->ends.writes},
        {"SAFE_DISTANCE", spec->safe_distance},
        {"DIVISOR_BITS", spec->divisor_bits},
        {"TREE_LEVELS", spec->tree_levels},
        {"REPEATS", spec->repeats},
        {"UNEVEN_DIVISORS", spec->uneven_divisors},
        {"FLOAT_CLAMP", spec->float_clamp},
        {"COUNTER_BITS", spec->wide_counters ? 32 : 16},
    };
    text_append(text, capacity, "-DCLPOOL_KERNEL_NAME=%s -DCLPOOL_TYPE=%s", name,
                type_of(spec)->define);
    for (size_t i = 0; i < COUNT_OF(defines); i++)
        text_append(text, capacity, " -DCLPOOL_%s=%d", defines[i].name, defines[i].value);
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        const char axis = "DHW"[stage];
        text_append(
            text, capacity, " -DCLPOOL_SLOTS_%c=%d -DCLPOOL_BITS_%c=%d -DCLPOOL_BYPASS_%c=%d", axis,
            spec->slots[stage], axis, spec_sum_bits(spec, stage), axis, spec->bypass[stage]);
    }
}
