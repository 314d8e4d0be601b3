/* What a tile costs a work-item. */
#include "base/numbers.h"
#include "select/gpu/tile.h"

#include <stdlib.h>

/* Instructions. */
#define TILE_SETUP 30
#define ADAPTIVE_SETUP 20 /* more, for each axis */
#define DIVISOR 14.0      /* to find one that varies */
#define WINDOW_TEST 3     /* whether a target reads a source */
#define BIN_TEST 14
#define BIN_SOURCE 9 /* to reach a source of a bin that is not a constant; fitted to an H100 */
#define FOLD_TEST 30 /* how often it does, where that is not a constant */
#define LOOP_STEP 10
#define LOAD 2.5
#define STORE 2
static const instructions_t AXIS_SETUP = {10, 50};

/* Registers. Compilers move one in HOISTED_SHARE loads ahead of its turn. */
#define BASE_REGISTERS 20
#define HOISTED_SHARE 6
#define MOST_HOISTED 24
#define RESERVED_REGISTERS 40 /* for all but loads */
#define FEWEST_LOAD_REGISTERS 8

/* The same for a compiler that spares them, fitted to Mesa's for Mali. */
#define FEWEST_REGISTERS 15
#define EDGE_REGISTERS 1.5 /* for each source along an axis where tiles cross an edge */
#define WEIGHT_REGISTERS 2 /* for each axis whose sources have weights */

/* The pairs of a target and a source for which an item works out how often one reads the other. */
static int folded_pairs(const gpu_layer_t *layer, const tiling_t *t, int level)
{
    const axis_t a = layer->axes[level];
    const bool folds = layer->backward && axis_has_real_padding(a) && !is_untouched(layer, level);
    const bool are_constants =
        LEVEL_W - level < t->unrolled_loops && folds_within_tile(a, t->tile[level]);
    return folds && !are_constants ? t->tile[level] * t->slots[SLOT_TILE_SOURCES + level] : 0;
}

/* The instructions of the loop over a level's sources, each of which adds to `sums` sums of each
 * target. Those that run once for the whole tile are added to `setup`. */
static double loop_instructions(const gpu_layer_t *layer, const tiling_t *t, int level, double sums,
                                double *setup)
{
    const axis_t a = layer->axes[level];
    const int tile = t->tile[level];
    const int sources = t->slots[SLOT_TILE_SOURCES + level];
    *setup += instructions(layer, AXIS_SETUP) + (a.adaptive ? ADAPTIVE_SETUP : 0);
    /* A specialised tile finds divisors only at its two ends. */
    if (layer->target.size[level] > 1 && !axis_divisor_is_uniform(a))
        *setup += DIVISOR * (layer->specialised && !a.adaptive ? 2 : tile);
    const int folded = folded_pairs(layer, t, level);
    if (LEVEL_W - level >= t->unrolled_loops)
        return sources * (LOOP_STEP + tile * (sums + WINDOW_TEST)) + folded * FOLD_TEST;
    if (folded > 0) {
        *setup += folded * FOLD_TEST;
        return folded * (sums + 1);
    }
    if (!tiles_repeat(a, tile, layer->backward) && tile < layer->target.size[level]) {
        *setup += (sources + tile) * (a.adaptive ? BIN_TEST : WINDOW_TEST);
        return sources * (tile * (sums + 1) + (a.adaptive && !layer->backward ? BIN_SOURCE : 0));
    }
    const double taps = layer->backward ? (double)a.window / a.stride : a.window;
    return tile * sums * larger(smaller(taps, sources) - 1, 0);
}

static double fewest_registers(const gpu_layer_t *layer, const tiling_t *t)
{
    double registers = FEWEST_REGISTERS;
    double sums = (double)t->lanes * layer->sum_bytes / WORD_BYTES;
    for (int level = LEVEL_W; level >= LEVEL_D; level--) {
        const axis_t a = layer->axes[level];
        const int tile = t->tile[level];
        const int sources = t->slots[SLOT_TILE_SOURCES + level];
        const int first = first_source(a, 0, layer->backward);
        const int last_tile = (layer->target.size[level] - 1) / tile * tile;
        const int64_t end = first + source_distance(layer, level, last_tile) + sources;
        sums *= tile;
        registers += level > LEVEL_D || sources > 1 ? sums : 0;
        registers += first < 0 || end > layer->source.size[level] ? EDGE_REGISTERS * sources : 0;
        registers += layer->backward && !axis_divisor_is_uniform(a) ? WEIGHT_REGISTERS : 0;
    }
    return registers;
}

tile_work_t tile_work(const gpu_layer_t *layer, const tiling_t *t)
{
    const int *sources = &t->slots[SLOT_TILE_SOURCES];
    const double row = t->tile[LEVEL_W] * t->lanes;
    const double plane = row * t->tile[LEVEL_H];
    const double targets = plane * t->tile[LEVEL_D];
    const double rows = sources[LEVEL_D] * sources[LEVEL_H];
    const int lane =
        floor_remainder(first_source(layer->axes[LEVEL_W], 0, layer->backward), t->read_width);
    tile_work_t work = {.loads = rows * divide_up(lane + sources[LEVEL_W], t->read_width),
                        .stores = targets / (t->lanes * t->write_width)};
    double setup = TILE_SETUP;
    const double sums = rows * loop_instructions(layer, t, LEVEL_W, t->lanes, &setup) +
                        sources[LEVEL_D] * loop_instructions(layer, t, LEVEL_H, row, &setup) +
                        loop_instructions(layer, t, LEVEL_D, plane, &setup);
    const double widenings = rows * sources[LEVEL_W] * t->lanes * widen_instructions(layer);
    work.instructions = setup + sums + widenings + LOAD * work.loads + STORE * work.stores +
                        targets * (finish_instructions(layer) + 1);

    double in_flight = work.loads;
    for (int level = LEVEL_D; level <= LEVEL_W - t->unrolled_loops; level++)
        in_flight /= sources[level];
    const double words =
        divide_up(t->lanes * t->read_width * layer->source.element_bytes, WORD_BYTES);
    /* A compiler that is short of registers waits for some packets before it loads more. */
    const int spare =
        greater(item_registers(&layer->traits) - RESERVED_REGISTERS, FEWEST_LOAD_REGISTERS);
    const int most = load_registers(&layer->traits);
    in_flight = smaller(in_flight, (t->lanes > 1 ? lesser(spare, most) : most) / words);
    work.waits = work.loads / in_flight;
    work.registers = BASE_REGISTERS + smaller(work.loads * words / HOISTED_SHARE, MOST_HOISTED) +
                     in_flight * words + targets * layer->sum_bytes / WORD_BYTES;
    for (int level = LEVEL_D; level <= LEVEL_W && layer->backward; level++)
        work.weights += axis_divisor_is_uniform(layer->axes[level]) ? 0 : sources[level];
    if (layer->traits.spares_registers)
        work.registers = fewest_registers(layer, t);
    for (int level = LEVEL_W; level > LEVEL_W - t->unrolled_loops; level--)
        work.registers += folded_pairs(layer, t, level);
    return work;
}

int wave_offsets(const gpu_layer_t *layer, const tiling_t *t, const int *tiles, bool of_source,
                 const int64_t *pitch, int64_t offsets[WIDEST_WAVE])
{
    int64_t steps[LEVELS];
    for (int level = 0; level < LEVELS; level++) {
        int64_t step = level == LEVEL_INNER ? t->lanes : t->slots[SLOT_TILE + level];
        step = of_source && is_axis(level) ? source_distance(layer, level, step) : step;
        steps[level] = min64(saturating_product(step, llabs(pitch[level])), INT32_MAX);
    }
    int at[LEVELS] = {0};
    int64_t offset = 0;
    int items = 0;
    for (int level = 0; items < layer->traits.wave && level >= 0; items++) {
        offsets[items] = offset;
        for (level = LEVEL_INNER; level >= 0 && ++at[level] == tiles[level]; level--) {
            offset -= (tiles[level] - 1) * steps[level];
            at[level] = 0;
        }
        offset += level >= 0 ? steps[level] : 0;
    }
    return items;
}
