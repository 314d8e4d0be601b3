#include "gpu/staged.h"

#include "base/numbers.h"
#include "select/gpu/tile.h"

#define SMALLEST_GROUP 128
#define UNREAD_SHARE 4    /* one in so many sources may be copied only to keep runs whole */
#define MOST_REGISTERS 64 /* a compiler that has more to spend stops at about this many */
#define RUN_END_ACCESSES 4
#define SLOW_LOCAL_PENALTY 100 /* it would only copy from the cache to the cache */
static const instructions_t GROUP_SETUP = {100, 500};
static const instructions_t COPY_IN_ONE_RUN = {12, 120};
static const instructions_t COPY_IN_RUNS = {30, 120};

enum {
    PARAM_TILES = TILE_PARAMS, /* the most in a block */
    PARAM_GROUP,
    PARAMS,
};

/* Lays a region out in local memory: sets its pitches and its run level, and returns the packets
 * that it takes. Each run lies as far past a packet boundary as it does in global memory. */
static int64_t lay_out(const operand_t *tensor, const int *counts, int *pitch, int *run_level)
{
    const int64_t packet = PACKET_BYTES / tensor->element_bytes;
    int64_t extent = 1;
    bool contiguous = true;
    *run_level = LEVELS;
    for (int level = LEVEL_INNER; level >= LEVEL_OUTER; level--) {
        contiguous &= tensor->pitch[level] == extent || counts[level] == 1;
        if (contiguous)
            *run_level = level;
        else if (counts[level] > 1)
            extent += (tensor->pitch[level] - extent) & (packet - 1);
        pitch[level] = (int)extent;
        extent = min64(extent * counts[level], INT32_MAX / 2);
        contiguous &= counts[level] == tensor->size[level];
    }
    return ceil_div(extent + packet - 1, packet);
}

/* Gives a block so many tiles on one level, and returns the bytes that it then needs. */
static int64_t resize_block(const gpu_layer_t *layer, int *slots, int level, int64_t tiles)
{
    const int tile = slots[SLOT_TILE + level];
    const int64_t count = layer->target.size[level];
    int64_t sources = tiles;
    if (is_axis(level)) {
        const int64_t all = layer->source.size[level];
        sources =
            source_distance(layer, level, (tiles - 1) * tile) + slots[SLOT_TILE_SOURCES + level];
        if (sources >= all - (tiles * tile >= count ? all / UNREAD_SHARE : 0))
            sources = all;
    }
    slots[SLOT_BLOCK + level] = (int)(level == LEVEL_OUTER ? tiles : min64(tiles * tile, count));
    slots[SLOT_BLOCK_SOURCES + level] = (int)sources;
    const int64_t in = lay_out(&layer->source, &slots[SLOT_BLOCK_SOURCES], &slots[SLOT_LOCAL_PITCH],
                               &slots[SLOT_SOURCE_RUN]);
    const int64_t out = lay_out(&layer->target, &slots[SLOT_BLOCK], &slots[SLOT_TARGET_PITCH],
                                &slots[SLOT_TARGET_RUN]);
    slots[SLOT_TARGET_BASE] = (int)in;
    return PACKET_BYTES * (in + out);
}

/* Grows a block from one tile, innermost level first, until a level has to be cut. Returns its
 * bytes, and in `tiles` how many it has on each level. */
static int64_t grow_block(const gpu_layer_t *layer, int *slots, int64_t most_tiles, int *tiles)
{
    const int budget = local_budget(layer);
    int64_t bytes = 0;
    for (int level = 0; level < LEVELS; level++)
        slots[SLOT_BLOCK + level] = slots[SLOT_BLOCK_SOURCES + level] = tiles[level] = 1;
    for (int level = LEVEL_D; level <= LEVEL_W; level++)
        bytes = resize_block(layer, slots, level, 1);
    for (int level = LEVEL_INNER; level >= LEVEL_OUTER && bytes <= budget; level--) {
        const int64_t all = ceil_div(layer->target.size[level], slots[SLOT_TILE + level]);
        int64_t count = level == LEVEL_OUTER ? most_tiles : even_share(all, most_tiles);
        while ((bytes = resize_block(layer, slots, level, count)) > budget && count > 1) {
            count = clamp64(count * budget / bytes, 1, count - 1);
            count = level == LEVEL_OUTER ? count : even_share(all, count);
        }
        tiles[level] = (int)count;
        most_tiles /= count;
        if (count < all)
            break;
    }
    return bytes;
}

/* The most words that a wave's items ask of one bank. */
static int bank_conflicts(const gpu_layer_t *layer, const tiling_t *t, const int *tiles,
                          const operand_t *tensor)
{
    const bool of_source = tensor == &layer->source;
    int64_t pitch[LEVELS];
    int64_t offsets[WIDEST_WAVE];
    for (int level = 0; level < LEVELS; level++)
        pitch[level] = t->slots[(of_source ? SLOT_LOCAL_PITCH : SLOT_TARGET_PITCH) + level];
    const int items = wave_offsets(layer, t, tiles, of_source, pitch, offsets);
    int words[BANKS] = {0};
    int worst = 1;
    int64_t previous = -1;
    for (int item = 0; item < items; item++) {
        const int64_t word = offsets[item] * tensor->element_bytes / WORD_BYTES;
        if (word != previous)
            worst = greater(worst, ++words[word % BANKS]);
        previous = word;
    }
    return worst;
}

/* Adds the work of copying a region, which loads and stores each packet. Returns the packets. */
static double add_copy(const gpu_layer_t *layer, const operand_t *tensor, const int *counts,
                       int run_level, group_work_t *work)
{
    const int packet = PACKET_BYTES / tensor->element_bytes;
    double runs = 1;
    for (int level = 0; level < run_level; level++)
        runs *= counts[level];
    const double packets = (double)volume(counts) / packet;
    work->instructions += (packets + runs * most_loose_elements(packet)) / layer->traits.wave *
                          instructions(layer, runs > 1 ? COPY_IN_RUNS : COPY_IN_ONE_RUN);
    work->accesses +=
        2 * packets * PACKET_BYTES / layer->traits.line_bytes + RUN_END_ACCESSES * runs;
    work->traffic += packets * PACKET_BYTES + runs * SECTOR_BYTES;
    return packets;
}

static group_work_t group_work(const gpu_layer_t *layer, const tiling_t *t, const int *tiles,
                               int group)
{
    const int *slots = t->slots;
    const tile_work_t tile = tile_work(layer, t);
    group_work_t work = {.instructions = waves_of(layer, group) * instructions(layer, GROUP_SETUP),
                         .registers = item_registers(&layer->traits) > MOST_REGISTERS
                                          ? smaller(tile.registers, MOST_REGISTERS)
                                          : tile.registers + tile.weights};
    const double packets =
        add_copy(layer, &layer->source, &slots[SLOT_BLOCK_SOURCES], slots[SLOT_SOURCE_RUN], &work);
    add_copy(layer, &layer->target, &slots[SLOT_BLOCK], slots[SLOT_TARGET_RUN], &work);
    const int count = (int)volume(tiles);
    const double waves = waves_of(layer, count);
    work.critical_path =
        work.instructions / waves_of(layer, group) + divide_up(count, group) * tile.instructions;
    work.instructions += waves * tile.instructions;
    work.accesses += waves * (tile.loads * bank_conflicts(layer, t, tiles, &layer->source) +
                              tile.stores * bank_conflicts(layer, t, tiles, &layer->target));
    work.waits = divide_up((int)packets + 1, COPY_LOADS * group);
    return work;
}

static bool build_tiling(const gpu_layer_t *layer, const int *values, tiling_t *t)
{
    int tiles[LEVELS];
    if (!set_tile(layer, values, t) ||
        !reserve_local(layer, grow_block(layer, t->slots, values[PARAM_TILES], tiles), t))
        return false;
    t->slots[SLOT_CHANNELS_INNER] = layer->channels_inner;
    t->pass = pass_over_blocks(layer, &t->slots[SLOT_BLOCK], values[PARAM_GROUP]);
    t->work = group_work(layer, t, tiles, values[PARAM_GROUP]);
    t->penalty = layer->traits.slow_local ? SLOW_LOCAL_PENALTY : 1;
    return true;
}

const char *propose_gpu_staged(const request_t *request, recipe_t *recipe)
{
    const gpu_layer_t layer = gpu_layer(request, &recipe->geometry);
    const char *refusal = refuse_blocks(&layer);
    if (refusal || (refusal = refuse_tiles(&layer)))
        return refusal;
    const parameter_t parameters[PARAMS + 1] = {
        [PARAM_TILE_D] = tile_sizes(&layer, LEVEL_D),
        [PARAM_TILE_H] = tile_sizes(&layer, LEVEL_H),
        [PARAM_TILE_W] = tile_sizes(&layer, LEVEL_W),
        [PARAM_TILES] = {{1024, 512, 256, 128, 64}},
        [PARAM_GROUP] = group_sizes(&layer, SMALLEST_GROUP),
    };
    return propose_cheapest(&layer, parameters, build_tiling, recipe);
}
