#include "select/gpu/axes_work.h"

#include "gpu/axes.h"

#include <stdlib.h>

#define BASE_REGISTERS 24
/* For each window of a segment, as AMD's and NVIDIA's compilers count them. With folds, they keep
 * its target's place from one to the next. */
#define WINDOW_REGISTERS(folds) ((folds) ? 8 : 3)
#define SWAP_ACCESSES 4 /* in a step of sum_of_others() */

/* Instructions. */
#define SWAP 12
#define STORE 6
static const instructions_t TEAM_SETUP = {80, 400};
static const instructions_t TAP = {8, 14};
static const instructions_t GRADIENT_TAP = {12, 60};

/* The blocks of so many bytes that one access of a wave touches, if the rows of its teams are
 * `apart` sources or targets from each other. */
static double blocks_touched(const gpu_layer_t *pass, const tiling_t *t, int level,
                             const operand_t *tensor, double apart, int block_bytes)
{
    const double columns = lesser(t->slots[SLOT_LINES + level], pass->traits.wave);
    const double run = columns * tensor->element_bytes;
    const double distance = apart * t->slots[SLOT_PHASES + level] *
                            (double)llabs(tensor->pitch[level]) * tensor->element_bytes;
    const double each = larger(run, smaller(distance, block_bytes));
    return larger(pass->traits.wave / columns * each / block_bytes, 1);
}

/* The taps that a gradient's folds add, for each that its own windows have. */
static double folded_share(axis_t a, double sweep)
{
    const double pads = (double)a.pad_begin + a.pad_end;
    const double part_sweeps = a.padding_mode == PADDING_REFLECT ? sweep : 0;
    return smaller((pads + part_sweeps) / a.size, FOLD_KINDS - 1);
}

group_work_t axes_work(const gpu_layer_t *pass, const tiling_t *t, int level)
{
    const axis_t a = pass->axes[level];
    const int rows = t->slots[SLOT_MEMBERS + level];
    const int segment = t->slots[SLOT_SEGMENT + level];
    const int sweep = t->slots[SLOT_SWEEP + level];
    const double advance = t->slots[SLOT_ADVANCE + level];
    const int rounds = divide_up(sweep, rows * segment);
    const bool folds = pass->backward && axis_has_real_padding(a);
    const double repeats = 1 + (folds ? folded_share(a, sweep) : 0);
    const double window =
        a.adaptive && pass->backward ? (double)ceil_div(a.bin_outputs, a.bin_inputs) + 1 : a.window;

    /* Of one item. */
    const int helpers = rows / rounds;
    const double core = window - (sweep - 1) * advance;
    const double of_rounds = rounds > 1 ? 2 * advance * rows * segment / helpers : 0;
    const double batches = (double)ceil_div((int64_t)(core / rows + of_rounds) + 1, TAPS_IN_FLIGHT);
    const double shared_taps = repeats * batches * TAPS_IN_FLIGHT;
    const int members = piece_members(rows, sweep, (int)advance);
    const double own_taps = repeats * 2 * advance * segment * rounds / members;
    const double swaps = (folds ? FOLD_KINDS : 1) * rounds * (bit_length(rows) - 1);
    const double stores = segment * rounds;
    const double tap =
        instructions(pass, pass->backward ? GRADIENT_TAP : TAP) + widen_instructions(pass);
    const double path = instructions(pass, TEAM_SETUP) + (shared_taps + own_taps) * tap +
                        swaps * SWAP + stores * (STORE + finish_instructions(pass));

    const int line = pass->traits.line_bytes;
    const operand_t *source = &pass->source;
    const operand_t *target = &pass->target;
    const double density = pass->backward ? 1.0 / a.stride : 1;
    const double shared_apart = density * (rows > 1 ? 1 : larger(sweep * advance, a.stride));
    const double own_apart = density * segment * (members > 1 ? 1 : advance);
    const double waves = waves_of(pass, t->pass.group_size);
    const double lines = (double)t->pass.units_per_group * t->slots[SLOT_LINES + level];
    const double fetched = repeats * density * (window + (sweep - 1) * advance * lesser(rounds, 3));
    const double dense_sectors = (double)pass->traits.wave * source->element_bytes / SECTOR_BYTES;
    const double scatter = blocks_touched(pass, t, level, source, 1, SECTOR_BYTES) / dense_sectors;
    const double written = lines * sweep * target->element_bytes;
    const double stored = lines * sweep / pass->traits.wave * SECTOR_BYTES *
                          blocks_touched(pass, t, level, target, segment, SECTOR_BYTES);
    return (group_work_t){
        .instructions = waves * path,
        .critical_path = path,
        .accesses =
            waves * (shared_taps * blocks_touched(pass, t, level, source, shared_apart, line) +
                     own_taps * blocks_touched(pass, t, level, source, own_apart, line) +
                     stores * blocks_touched(pass, t, level, target, segment, line) +
                     swaps * SWAP_ACCESSES),
        .traffic = lines * fetched * source->element_bytes * scatter + stored,
        .partial_bytes = partial_bytes(stored, written),
        .waits = repeats * batches + own_taps / larger(segment, TAPS_IN_FLIGHT),
        .registers = BASE_REGISTERS +
                     (double)WINDOW_REGISTERS(folds) * segment * pass->sum_bytes / WORD_BYTES,
    };
}
