/* Windows of modest size, in registers alone: a work-item sums one tile straight from global
 * memory, and the cache serves what neighbouring tiles share.
 *
 * With channels innermost an item takes a packet of them. Otherwise it takes packets of a row,
 * where rows are aligned, or single elements at any strides.
 *
 * Neighbouring items go through a chunk of channels, then W, H and D, and only then to the next
 * chunk. So a group covers a patch of the image, whose halo is small, however many the channels.
 *
 * Lint with: -DGPU_GROUP=64 -DGPU_DECLARE_GROUP=1 -DGPU_READ_WIDTH=1 -DGPU_WRITE_WIDTH=1
 * Lint with: -DGPU_TILE_D=1 -DGPU_TILE_H=4 -DGPU_TILE_W=1 -DGPU_UNROLLED=0
 */
#define TILE_IS_LOCAL 0
#include "gpu/tile.h"

GPU_KERNEL void pool(POOL_PARAMETERS)
{
    const geometry_t g = bind_geometry(argument);
    const int columns = tile_count(g, LEVEL_W);
    const int rows = tile_count(g, LEVEL_H);
    const int slices = tile_count(g, LEVEL_D);
    const int chunk = g.tiling[SLOT_BLOCK + LEVEL_INNER];
    uint index;
    const index_t n =
        split_image(global_item(), g.channels / CLPOOL_LANES * slices * rows * columns, &index);
    if (n >= batch)
        return;
    const int in_chunk = peel(&index, chunk);
    const int column = peel(&index, columns);
    const int row = peel(&index, rows);
    const int slice = peel(&index, slices);
    const walk_t d = walk_of(g, LEVEL_D, slice);
    const walk_t h = walk_of(g, LEVEL_H, row);
    const walk_t w = walk_of(g, LEVEL_W, column);
    const int c = ((int)index * chunk + in_chunk) * CLPOOL_LANES;
    source += source_offset + n * g.source.n + c * g.source.c + anchor(d) * g.source.d +
              anchor(h) * g.source.h + anchor(w) * g.source.w;
    target += target_offset + n * g.target.n + c * g.target.c + d.target * g.target.d +
              h.target * g.target.h + w.target * g.target.w;
    pool_tile(g, source, target, slice, row, column);
}
