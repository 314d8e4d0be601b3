/* Choosing and costing the tiles of gpu_direct and gpu_staged. */
#ifndef CLPOOL_GPU_SELECT_TILE_H
#define CLPOOL_GPU_SELECT_TILE_H

#include "gpu/tile.h"
#include "select/gpu/search.h"

/* The first search parameters of both variants. */
enum {
    PARAM_TILE_D,
    PARAM_TILE_H,
    PARAM_TILE_W,
    TILE_PARAMS,
};

/* The work of one item. */
typedef struct {
    double loads, stores, instructions, registers;
    double weights; /* of a gradient's sources, which take registers too */
    double waits;   /* for as many loads as can be in flight together */
} tile_work_t;

/* The most that the first source moves over so many targets. */
int64_t source_distance(const gpu_layer_t *layer, int level, int64_t targets);

/* The most sources that one target spans along an axis. */
int64_t longest_window(const gpu_layer_t *layer);

/* Why tiles cannot sum the layer's windows accurately, or NULL. */
const char *refuse_tiles(const gpu_layer_t *layer);

/* The tile sizes to try along an axis. */
parameter_t tile_sizes(const gpu_layer_t *layer, int level);

/* Sets the tile of a tiling whose lanes and widths are set, or returns false if it is too large. */
bool set_tile(const gpu_layer_t *layer, const int *values, tiling_t *tiling);

tile_work_t tile_work(const gpu_layer_t *layer, const tiling_t *tiling);

/* Where the tiles of a wave's items start, in elements, among sources or targets with these
 * pitches. The items count through `tiles` on each level, innermost first. Returns their number. */
int wave_offsets(const gpu_layer_t *layer, const tiling_t *tiling, const int *tiles, bool of_source,
                 const int64_t *pitch, int64_t offsets[WIDEST_WAVE]);

#endif
