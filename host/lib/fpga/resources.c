/* tests/fpga/test_area.py holds these counts to the kernels' LLVM IR. */
#include "base/numbers.h"
#include "base/type.h"
#include "fpga/spec.h"

/* The loop's count, and two addresses at each end. */
#define ADDRESS_BITS (5 * 64)

static int64_t multipliers_of(const spec_t *spec, int64_t adders)
{
    const int64_t lanes = spec_sum_lanes(spec);
    const bool is_window = spec->pipeline == PIPELINE_WINDOW;
    int64_t count = 0;
    if (type_info((clpool_type)spec->type)->is_integer) {
        const int bits = spec_magnitude_bits(spec);
        count += lanes * (FRACTION_DIGITS(bits) + 1) * ceil_div(bits, DIGIT_BITS);
    }
    if (is_window && spec->padding_mode != PADDING_ZEROS) /* a weight for each tap */
        count += adders + lanes * STAGE_COUNT;
    if (spec->uneven_divisors)
        count += 1 + (is_window && spec->column_lanes ? lanes : 1);
    return count;
}

static int64_t register_bits_of(const spec_t *spec)
{
    const bool is_bins = spec->pipeline == PIPELINE_BINS;
    const int64_t counter_bits = spec->wide_counters ? 32 : 16;
    const int64_t vector_bits = 8 * (int64_t)clpool_type_size((clpool_type)spec->type)
                                << spec->lane_bits;
    int64_t bits = ADDRESS_BITS + (9 + STAGE_COUNT * (is_bins ? 10 : 4)) * counter_bits;
    for (int level = 0; level < spec->tree_levels; level++)
        bits += min64(spec->bypass[STAGE_W] << level, spec->safe_distance - 1) *
                spec_slot_bits(spec, spec_sum_bits(spec, STAGE_W));
    for (int stage = 0; stage < STAGE_COUNT && !is_bins; stage++)
        bits += spec->bypass[stage] * spec_word_bits(spec, stage);
    if (spec->column_lanes) /* the vector or the columns before */
        bits += is_bins ? vector_bits : spec->slots[STAGE_W] * spec_sum_bits(spec, STAGE_W);
    else if (spec->repeats)
        bits += spec->bypass[STAGE_W] * spec_slot_bits(spec, spec_term_bits(spec));
    /* A stream's end gathers vectors, and so does its mover, which counts for itself. */
    for (int end = ROLE_READER; end <= ROLE_WRITER; end++)
        if (spec_has_mover(spec, end))
            bits += 2 * vector_bits + ADDRESS_BITS;
    return bits + (spec->ends.writes && spec->column_lanes ? vector_bits : 0);
}

clpool_fpga_resources resources_of(const spec_t *spec)
{
    const bool is_bins = spec->pipeline == PIPELINE_BINS;
    const int64_t lanes = spec_sum_lanes(spec);
    clpool_fpga_resources counts = {.adders =
                                        lanes * spec->tree_levels + (1 << spec->lane_bits) - lanes,
                                    .register_bits = register_bits_of(spec)};
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        counts.adders += lanes * spec->slots[stage];
        counts.ram_bits +=
            spec_word_bits(spec, stage) * max64(spec->words[stage], is_bins * spec->safe_distance);
    }
    counts.multipliers = multipliers_of(spec, counts.adders);
    return counts;
}
