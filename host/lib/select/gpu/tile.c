#include "select/gpu/tile.h"

#include "base/numbers.h"

#define TALLEST_TILE 16 /* along H */
#define WIDEST_TILE 8   /* along D and W */
#define RUNTIME_TILE_H 4
#define MOST_UNROLLED_SOURCES 160

int64_t source_distance(const gpu_layer_t *layer, int level, int64_t targets)
{
    const axis_t a = layer->axes[level];
    if (a.adaptive)
        return layer->backward ? ceil_div(targets * a.bin_outputs, a.bin_inputs)
                               : ceil_div(targets * a.bin_inputs, a.bin_outputs);
    if (layer->backward)
        return a.outputs == 1 ? 0 : ceil_div(targets, a.stride);
    return targets * a.stride;
}

/* The most sources that a tile of so many targets spans. */
static int64_t tile_sources(const gpu_layer_t *layer, int level, int tile)
{
    const axis_t a = layer->axes[level];
    if (!layer->backward)
        return source_distance(layer, level, tile - 1) + axis_span(a);
    if (a.adaptive || a.outputs == 1)
        return min64(source_distance(layer, level, tile) + 1, a.outputs);
    const int64_t last = tile - 1 + (int64_t)fold_reach_ahead(a);
    if (tiles_repeat(a, tile, true))
        return floor_div(last - a.crop_begin + a.pad_begin, a.stride) - first_source(a, 0, true) +
               1;
    return (last + fold_reach_back(a) + axis_span(a) - 1) / a.stride + 1;
}

int64_t longest_window(const gpu_layer_t *layer)
{
    int64_t longest = 0;
    for (int level = LEVEL_D; level <= LEVEL_W; level++)
        longest = max64(longest, tile_sources(layer, level, 1));
    return longest;
}

const char *refuse_tiles(const gpu_layer_t *layer)
{
    return longest_window(layer) > MOST_TILE_SOURCES ? "a window is too long for one work-item"
                                                     : NULL;
}

parameter_t tile_sizes(const gpu_layer_t *layer, int level)
{
    const axis_t a = layer->axes[level];
    const int64_t count = layer->target.size[level];
    parameter_t sizes = {{1}};
    if (!layer->specialised) {
        add_value(&sizes, level == LEVEL_H ? min64(RUNTIME_TILE_H, count) : 1);
        return sizes;
    }
    /* Backward, tiles of whole strides are all alike. */
    const bool in_strides =
        layer->backward && !a.adaptive && a.outputs > 1 && a.stride <= WIDEST_TILE;
    const int unit = in_strides ? a.stride : 1;
    for (int most = unit; most <= (level == LEVEL_H ? TALLEST_TILE : WIDEST_TILE); most *= 2)
        add_value(&sizes, level == LEVEL_W && most <= count
                              ? most
                              : even_share(ceil_div(count, unit), most / unit) * unit);
    return sizes;
}

bool set_tile(const gpu_layer_t *layer, const int *values, tiling_t *t)
{
    for (int level = 0; level < LEVELS; level++) {
        const int size = is_axis(level) ? values[PARAM_TILE_D + level - LEVEL_D] : 1;
        const int64_t sources = is_axis(level) ? tile_sources(layer, level, size) : 1;
        if (sources > MOST_TILE_SOURCES)
            return false;
        t->slots[SLOT_TILE + level] = t->tile[level] = size;
        t->slots[SLOT_TILE_SOURCES + level] = (int)sources;
        if (is_axis(level))
            add_to_kind(t, size);
    }
    if (!layer->specialised) {
        t->tile[LEVEL_H] = RUNTIME_TILE_H;
        return true;
    }
    int unrolled = 1;
    for (int level = LEVEL_W; level >= LEVEL_D; level--) {
        unrolled *= t->slots[SLOT_TILE_SOURCES + level];
        t->unrolled_loops += unrolled <= MOST_UNROLLED_SOURCES;
    }
    const int64_t targets = volume(t->tile);
    return targets == 1 || sums_fit(layer, targets * t->lanes);
}
