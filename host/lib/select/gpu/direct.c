#include "gpu/direct.h"

#include "base/numbers.h"
#include "select/gpu/tile.h"

#include <stdlib.h>

#define SMALLEST_GROUP 64
#define LONG_CHUNK_LINES 4
#define LINE_CYCLES 1.125 /* fitted to an H100's times */
#define CHUNK_SLACK 4     /* how many times longer than asked a chunk may be */
#define MANY_LANES 8      /* half as many may leave registers for a larger tile */

enum {
    PARAM_PACKET = TILE_PARAMS, /* the most elements in one */
    PARAM_CHUNK_BYTES,
    PARAM_GROUP,
    PARAMS,
};

static bool offsets_fit(const operand_t *tensor, const int *counts)
{
    int64_t extent = 0;
    for (int level = LEVEL_D; level <= LEVEL_W; level++)
        extent += min64(llabs(tensor->pitch[level]), DIRECT_INDEX_LIMIT) * counts[level];
    return extent < DIRECT_INDEX_LIMIT;
}

/* Along a row, an item writes one packet, and reads the widest that keep every tile alike. */
static void set_widths(const gpu_layer_t *layer, int tile, int most, tiling_t *t)
{
    const axis_t w = layer->axes[LEVEL_W];
    if (!layer->specialised || layer->channels_inner)
        return;
    t->write_width = packet_elements(layer, &layer->target, LEVEL_W, most | tile);
    if (tiles_repeat(w, tile, layer->backward) && (layer->backward || !axis_has_real_padding(w)))
        t->read_width = packet_elements(layer, &layer->source, LEVEL_W,
                                        most | tile_advance(w, tile, layer->backward));
}

/* What one access of a wave touches. */
typedef struct {
    double lines, sectors;
} footprint_t;

static footprint_t wave_footprint(const gpu_layer_t *layer, const tiling_t *t, const int *tiles,
                                  const operand_t *tensor)
{
    int64_t offsets[WIDEST_WAVE];
    const int items =
        wave_offsets(layer, t, tiles, tensor == &layer->source, tensor->pitch, offsets);
    /* A typical wave starts where the second row does, which may be inside a line. */
    const int64_t start = llabs(tensor->pitch[tensor->size[LEVEL_H] > 1 ? LEVEL_H : LEVEL_OUTER]);
    footprint_t touched = {1, 1};
    for (int item = 1; item < items; item++) {
        const int64_t byte = (start + offsets[item]) * tensor->element_bytes;
        const int64_t before = (start + offsets[item - 1]) * tensor->element_bytes;
        touched.lines += byte / layer->traits.line_bytes != before / layer->traits.line_bytes;
        touched.sectors += byte / SECTOR_BYTES != before / SECTOR_BYTES;
    }
    return touched;
}

/* The distinct sources that a group's tiles read. */
static double group_sources(const gpu_layer_t *layer, const tiling_t *t, int group)
{
    double tiles = larger((double)group / t->slots[SLOT_CHUNK], 1);
    double sources = group / tiles * t->lanes;
    for (int level = LEVEL_W; level >= LEVEL_D; level--) {
        const double along =
            smaller(tiles, (double)ceil_div(layer->target.size[level], t->tile[level]));
        const double apart = (double)source_distance(layer, level, t->tile[level]);
        sources *= smaller((along - 1) * apart + t->slots[SLOT_TILE_SOURCES + level],
                           (double)layer->source.size[level]);
        tiles /= along;
    }
    return sources * tiles;
}

static group_work_t group_work(const gpu_layer_t *layer, const tiling_t *t, const int *tiles,
                               int group)
{
    const tile_work_t tile = tile_work(layer, t);
    const double waves = waves_of(layer, group);
    const footprint_t load = wave_footprint(layer, t, tiles, &layer->source);
    const footprint_t store = wave_footprint(layer, t, tiles, &layer->target);
    const double written = (double)volume(t->tile) * t->lanes * group * layer->target.element_bytes;
    const double stored = waves * tile.stores * store.sectors * SECTOR_BYTES;
    return (group_work_t){
        .instructions = waves * tile.instructions,
        .critical_path = tile.instructions,
        .accesses = LINE_CYCLES * waves * (tile.loads * load.lines + tile.stores * store.lines),
        .traffic = group_sources(layer, t, group) * layer->source.element_bytes + stored,
        .partial_bytes = partial_bytes(stored, written),
        .waits = tile.waits,
        .registers = tile.registers,
    };
}

/* The smallest divisor of `packets` that is at least `least`; all of them if none is near. */
static int chunk_size(int packets, int least)
{
    for (int chunk = least; chunk < lesser(packets, CHUNK_SLACK * least); chunk++)
        if (packets % chunk == 0)
            return chunk;
    return packets;
}

static bool build_tiling(const gpu_layer_t *layer, const int *values, tiling_t *t)
{
    const int group = values[PARAM_GROUP];
    t->lanes = layer->channels_inner ? values[PARAM_PACKET] : 1;
    set_widths(layer, values[PARAM_TILE_W], values[PARAM_PACKET], t);
    if (!set_tile(layer, values, t) || !offsets_fit(&layer->source, &t->slots[SLOT_TILE_SOURCES]) ||
        !offsets_fit(&layer->target, &t->slots[SLOT_TILE]))
        return false;
    const int packets = layer->target.size[LEVEL_INNER] / t->lanes;
    t->slots[SLOT_CHUNK] =
        chunk_size(packets, values[PARAM_CHUNK_BYTES] / (t->lanes * layer->source.element_bytes));
    int tiles[LEVELS] = {[LEVEL_OUTER] = layer->traits.wave, [LEVEL_INNER] = t->slots[SLOT_CHUNK]};
    int64_t items = (int64_t)layer->target.size[LEVEL_OUTER] * packets;
    for (int level = LEVEL_D; level <= LEVEL_W; level++) {
        tiles[level] = (int)ceil_div(layer->target.size[level], t->slots[SLOT_TILE + level]);
        items *= tiles[level];
    }
    t->pass = (pass_t){
        .kernel = "pool", .units_per_image = items, .units_per_group = group, .group_size = group};
    t->work = group_work(layer, t, tiles, group);
    t->penalty = narrow_access_penalty(layer, t->lanes * t->read_width, t->lanes * t->write_width);
    add_to_kind(t, t->lanes);
    return items <= DIRECT_INDEX_LIMIT;
}

const char *propose_gpu_direct(const request_t *request, recipe_t *recipe)
{
    const gpu_layer_t layer = gpu_layer(request, &recipe->geometry);
    const char *refusal = refuse_gather(&layer);
    if (refusal || (refusal = refuse_tiles(&layer)))
        return refusal;
    parameter_t parameters[PARAMS + 1] = {
        [PARAM_TILE_D] = tile_sizes(&layer, LEVEL_D),
        [PARAM_TILE_H] = tile_sizes(&layer, LEVEL_H),
        [PARAM_TILE_W] = tile_sizes(&layer, LEVEL_W),
        [PARAM_PACKET] = {{PACKET_BYTES}},
        [PARAM_CHUNK_BYTES] = {{layer.traits.line_bytes}},
        [PARAM_GROUP] = group_sizes(&layer, SMALLEST_GROUP),
    };
    if (layer.channels_inner) {
        const int lanes = shared_packet_elements(&layer, LEVEL_INNER);
        const int fewest = layer.traits.spares_registers ? 1 : greater(lanes / 2, MANY_LANES / 2);
        parameters[PARAM_PACKET] = (parameter_t){{lanes}};
        for (int fewer = lanes / 2; layer.specialised && fewer >= fewest; fewer /= 2)
            add_value(&parameters[PARAM_PACKET], fewer);
        parameters[PARAM_CHUNK_BYTES] =
            (parameter_t){{LONG_CHUNK_LINES * layer.traits.line_bytes, layer.traits.line_bytes}};
    }
    return propose_cheapest(&layer, parameters, build_tiling, recipe);
}
