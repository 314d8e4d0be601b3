/* Windows of modest size where rows, planes or channels are not whole packets: a group copies its
 * sources to local memory, sums its tiles there, and copies its targets out.
 *
 * Global memory then sees what a plain copy would show it, whatever the shape: long runs of aligned
 * 16-byte accesses. A block is several small planes, a band of a larger one, or a piece of a row.
 *
 * Defines: GPU_LOCAL_BYTES.
 *
 * Lint with: -DGPU_GROUP=64 -DGPU_DECLARE_GROUP=1 -DGPU_READ_WIDTH=1 -DGPU_WRITE_WIDTH=1
 * Lint with: -DGPU_TILE_D=1 -DGPU_TILE_H=4 -DGPU_TILE_W=1 -DGPU_UNROLLED=0 -DGPU_LOCAL_BYTES=4096
 * Lint with: -UCLPOOL_LANES -DCLPOOL_LANES=1
 */
#define TILE_IS_LOCAL 1
#include "gpu/stage.h"
#include "gpu/tile.h"

INLINE int tiles_in_block(geometry_t g, int level)
{
    return divide_up(g.tiling[SLOT_BLOCK + level], g.tiling[SLOT_TILE + level]);
}

/* Along an axis, the index of a block's first tile. */
INLINE int first_tile(geometry_t g, region_t block, int level)
{
    return (int)((uint)block.first[level] / (uint)g.tiling[SLOT_TILE + level]);
}

INLINE region_t sources_of_block(geometry_t g, region_t block)
{
    region_t box = block;
    UNROLLED
    for (int level = LEVEL_D; level <= LEVEL_W; level++) {
        const axis_t a = axis_at(g, level);
        const int tile = first_tile(g, block, level);
        const walk_t first = walk_of(g, level, tile);
        const walk_t last = walk_of(g, level, tile + tiles_in_block(g, level) - 1);
        const bool whole = g.tiling[SLOT_BOX + level] == source_count(a);
        const int end =
            whole ? source_count(a) : nearest_source(a, last.source + last.reach - 1) + 1;
        box.first[level] = whole ? 0 : nearest_source(a, first.source);
        box.count[level] = end - box.first[level];
    }
    return box;
}

INLINE void pool_tile_of_block(geometry_t g, region_t block, region_t box, uint index,
                               local const element_t *sources, local element_t *targets)
{
    int tile[LEVELS];
    bool exists = true;
    EACH_LEVEL (level) {
        const int at = level == LEVEL_OUTER ? (int)index : peel(&index, tiles_in_block(g, level));
        const int target = at * g.tiling[SLOT_TILE + level];
        int source = at;
        if (is_axis(level)) {
            tile[level] = first_tile(g, block, level) + at;
            source = anchor(walk_of(g, level, tile[level])) - box.first[level];
        }
        exists &= target < block.count[level];
        sources += source * g.tiling[SLOT_SOURCE_PITCH + level];
        targets += target * g.tiling[SLOT_TARGET_PITCH + level];
    }
    if (exists)
        pool_tile(g, sources, targets, tile[LEVEL_D], tile[LEVEL_H], tile[LEVEL_W]);
}

GPU_KERNEL void pool(POOL_PARAMETERS)
{
    local uint4 memory[GPU_LOCAL_BYTES / PACKET_BYTES];
    local element_t *elements = (local element_t *)memory;
    const geometry_t g = bind_geometry(argument);
    const region_t block = block_of_group(g, batch);
    const region_t box = sources_of_block(g, block);
    source += source_offset + region_offset(g, g.source, box);
    target += target_offset + region_offset(g, g.target, block);
    const stage_t in = stage_of(g, box, source, false);
    const stage_t out = stage_of(g, block, target, true);
    int tiles = 1;
    EACH_LEVEL (level)
        tiles *= tiles_in_block(g, level);

    stage_in(in, source, memory);
    barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED
    for (int i = local_item(); i < tiles; i += GPU_GROUP)
        pool_tile_of_block(g, block, box, i, elements + in.start, elements + out.start);
    barrier(CLK_LOCAL_MEM_FENCE);
    stage_out(out, memory, target);
}
