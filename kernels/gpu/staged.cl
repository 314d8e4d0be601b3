/* Small windows where rows, planes or channels are not whole packets: a group copies its
 * sources to local memory, sums its tiles there, and copies its targets out.
 *
 * Global memory then sees what a plain copy would show it, whatever the shape: long runs of aligned
 * 16-byte accesses. A block is several small planes, a band of a larger one, or a piece of a row.
 *
 * Defines: GPU_LOCAL_BYTES, and those of tile_sums.h.
 *
 * Lint with: -DGPU_GROUP=64 -DGPU_DECLARE_GROUP=1 -DGPU_READ_WIDTH=1 -DGPU_WRITE_WIDTH=1
 * Lint with: -DGPU_TILE_D=1 -DGPU_TILE_H=4 -DGPU_TILE_W=1 -DGPU_UNROLLED=0 -DGPU_LOCAL_BYTES=4096
 * Lint with: -UCLPOOL_LANES -DCLPOOL_LANES=1
 */
#define TILE_IS_LOCAL 1
#include "gpu/copy.h"
#include "gpu/tile_sums.h"

INLINE int tiles_in_block(const geometry_t *g, int level)
{
    return divide_up(slot(g, SLOT_BLOCK + level), slot(g, SLOT_TILE + level));
}

/* Along an axis, the index of a block's first tile. */
INLINE int first_tile(const geometry_t *g, region_t block, int level)
{
    return (int)((uint)block.first[level] / (uint)slot(g, SLOT_TILE + level));
}

/* The sources that are loaded for the positions from one to another. A mirror turns them round. */
INLINE span_t sources_between(axis_t a, int from, int to)
{
    int high = nearest_source(a, to);
    int low = nearest_source(a, from);
    if (!CLPOOL_BACKWARD && a.padding_mode == PADDING_REFLECT) {
        const int nearer = lesser(low, high);
        high = from < a.size && to >= a.size ? a.size - 1 : greater(low, high);
        low = from < 0 && to >= 0 ? 0 : nearer;
    }
    return (span_t){low, high + 1 - low, 1};
}

INLINE region_t sources_of_block(const geometry_t *g, region_t block)
{
    region_t loaded = block;
    EACH_LEVEL (level) {
        if (!is_axis(level))
            continue;
        const axis_t a = axis_at(g, level);
        const int tile = first_tile(g, block, level);
        const tile_axis_t first = tile_axis(g, level, tile);
        const tile_axis_t last = tile_axis(g, level, tile + tiles_in_block(g, level) - 1);
        const bool whole = slot(g, SLOT_BLOCK_SOURCES + level) == source_count(a);
        const span_t sources =
            sources_between(a, first.first_source, last.first_source + last.sources - 1);
        loaded.first[level] = whole ? 0 : sources.first;
        loaded.count[level] = whole ? source_count(a) : sources.count;
    }
    return loaded;
}

INLINE void pool_tile_of_block(const geometry_t *g, region_t block, region_t loaded, uint index,
                               local const source_t *sources, local target_t *targets)
{
    int tile[LEVELS];
    bool exists = true;
    EACH_LEVEL (level) {
        const int at =
            level == LEVEL_OUTER ? (int)index : pop_coordinate(&index, tiles_in_block(g, level));
        const int target = at * slot(g, SLOT_TILE + level);
        int source = at;
        if (is_axis(level)) {
            tile[level] = first_tile(g, block, level) + at;
            const tile_axis_t along = tile_axis(g, level, tile[level]);
            source = base_source(&along) - loaded.first[level];
        }
        exists &= target < block.count[level];
        sources += source * slot(g, SLOT_LOCAL_PITCH + level);
        targets += target * slot(g, SLOT_TARGET_PITCH + level);
    }
    if (exists)
        pool_tile(g, sources, targets, tile[LEVEL_D], tile[LEVEL_H], tile[LEVEL_W]);
}

GPU_KERNEL void pool(POOL_PARAMETERS)
{
    local uint4 memory[GPU_LOCAL_BYTES / PACKET_BYTES];
    const geometry_t bound = bind_geometry(argument);
    const geometry_t *g = &bound;
    const region_t block = block_of_group(g, batch);
    const region_t loaded = sources_of_block(g, block);
    source += source_offset + region_offset(g, g->source, loaded);
    target += target_offset + region_offset(g, g->target, block);
    const region_copy_t in = plan_copy(g, loaded, source, false);
    const region_copy_t out = plan_copy(g, block, target, true);
    int tiles = 1;
    EACH_LEVEL (level)
        tiles *= tiles_in_block(g, level);

    copy_in(&in, source, memory);
    barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED
    for (int i = local_item(); i < tiles; i += GPU_GROUP)
        pool_tile_of_block(g, block, loaded, i, (local const source_t *)memory + in.start,
                           (local target_t *)memory + out.start);
    barrier(CLK_LOCAL_MEM_FENCE);
    copy_out(&out, memory, target);
}
