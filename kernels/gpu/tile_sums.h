/* A work-item's tile: a box of targets, summed separably in registers.
 *
 * The item loads each source that the tile spans once. It adds the sources into row sums, those
 * into plane sums, and those into its targets.
 *
 * Defines: GPU_TILE_D, GPU_TILE_H and GPU_TILE_W, the most targets along each axis; GPU_UNROLLED,
 * how many loops over sources to unroll, from the innermost. The including file sets TILE_IS_LOCAL
 * to say which memory the tile reads and writes.
 */
#ifndef CLPOOL_GPU_TILE_SUMS_H
#define CLPOOL_GPU_TILE_SUMS_H

#include "gpu/packet.h"
#include "gpu/tile_axis.h"

#if TILE_IS_LOCAL
#define TILE_SPACE local
#define SOURCE_PITCH(g, level) slot(g, SLOT_LOCAL_PITCH + (level))
#define TARGET_PITCH(g, level) slot(g, SLOT_TARGET_PITCH + (level))
#else
#define TILE_SPACE global
#define SOURCE_PITCH(g, level) (int)pitch_at(g, (g)->source, level)
#define TARGET_PITCH(g, level) (int)pitch_at(g, (g)->target, level)
#endif

#if GPU_UNROLLED >= 1
#define UNROLL_W UNROLLED
#else
#define UNROLL_W
#endif
#if GPU_UNROLLED >= 2
#define UNROLL_H UNROLLED
#else
#define UNROLL_H ROLLED
#endif
#if GPU_UNROLLED >= 3
#define UNROLL_D UNROLLED
#else
#define UNROLL_D ROLLED
#endif

/* Source r of a row, or zero where that is padding. */
INLINE sum_tv load_source(const geometry_t *g, TILE_SPACE const source_t *row, const tile_axis_t *w,
                          int r)
{
#if TILE_IS_LOCAL
    const sum_t value = widen(row[distance_from_base(w, r) * SOURCE_PITCH(g, LEVEL_W)], g->scaling);
    return holds_value(w, r) ? value : 0;
#elif GPU_READ_WIDTH == 1
    const packet_t packet =
        load_packet(row + distance_from_base(w, r) * SOURCE_PITCH(g, LEVEL_W), CLPOOL_LANES);
    return unpack_lanes(blank_unless(holds_value(w, r), packet, g->scaling), g->scaling);
#else
    /* Rows and tiles are whole packets. The compiler merges the loads of each. */
    const int lane = floor_remainder(lowest_source(w, r), GPU_READ_WIDTH);
    const int start = always_inside(w, r - lane) ? w->first_source + r - lane
                                                 : source_at(w, r - lane) & -GPU_READ_WIDTH;
    const packet_t packet = load_packet(row + (start - base_source(w)), GPU_READ_WIDTH);
    return unpack(blank_unless(holds_value(w, r - lane), packet, g->scaling), lane, g->scaling);
#endif
}

typedef struct {
    sum_tv at[GPU_TILE_W];
} row_sums_t;

typedef struct {
    row_sums_t at[GPU_TILE_H];
} plane_sums_t;

INLINE void fill_row(row_sums_t *row, sum_tv value)
{
    EACH (u, GPU_TILE_W)
        row->at[u] = value;
}

INLINE void fill_plane(plane_sums_t *plane, sum_tv value)
{
    EACH (u, GPU_TILE_H)
        fill_row(&plane->at[u], value);
}

/* Adds a row of terms that belong to source r to the sums of target u, if it reads that source. */
INLINE void add_row(row_sums_t *sums, const row_sums_t *terms, const tile_axis_t *tile, int u,
                    int r)
{
    const int times = times_read(tile, u, r);
    const bool holds = holds_value(tile, r);
    const sum_t weight = repeated(weight_at(tile, r), times);
    EACH (i, GPU_TILE_W) {
        const sum_tv added = sums->at[i] + (holds ? terms->at[i] : (sum_tv)0) * weight;
        sums->at[i] = times ? added : sums->at[i];
    }
}

INLINE row_sums_t sum_row(const geometry_t *g, TILE_SPACE const source_t *row, int column)
{
    const tile_axis_t w = tile_axis(g, LEVEL_W, column);
    row_sums_t sums;
    fill_row(&sums, EMPTY_SUM);
    UNROLL_W
    for (int x = 0; x < slot(g, SLOT_TILE_SOURCES + LEVEL_W); x++) {
        const sum_tv value = load_source(g, row, &w, x);
        const sum_t weight = weight_at(&w, x);
        EACH (u, GPU_TILE_W) {
            const int times = times_read(&w, u, x);
            sums.at[u] = times ? sums.at[u] + value * repeated(weight, times) : sums.at[u];
        }
    }
    return sums;
}

INLINE plane_sums_t sum_plane(const geometry_t *g, TILE_SPACE const source_t *plane, int row,
                              int column)
{
    const tile_axis_t h = tile_axis(g, LEVEL_H, row);
    plane_sums_t sums;
    fill_plane(&sums, EMPTY_SUM);
    UNROLL_H
    for (int y = 0; y < slot(g, SLOT_TILE_SOURCES + LEVEL_H); y++) {
        const row_sums_t terms =
            sum_row(g, plane + distance_from_base(&h, y) * SOURCE_PITCH(g, LEVEL_H), column);
        EACH (u, GPU_TILE_H)
            add_row(&sums.at[u], &terms, &h, u, y);
    }
    return sums;
}

INLINE void store_row(const geometry_t *g, TILE_SPACE target_t *row, const row_sums_t *sums,
                      divisor_t divisor, bool row_is_cropped, int column)
{
    const tile_axis_t w = tile_axis(g, LEVEL_W, column);
    packet_t packet = 0;
    EACH (u, GPU_TILE_W) {
        const sum_tv sum = row_is_cropped || is_cropped(&w, u) ? (sum_tv)0 : sums->at[u];
#if TILE_IS_LOCAL
        if (has_target(&w, u))
            row[(int)u * TARGET_PITCH(g, LEVEL_W)] =
                finish(sum, divisor * divisor_along(&w, u), g->scaling);
#else
        const int i = (int)u % GPU_WRITE_WIDTH;
        const int first = (int)u - i;
        packet = i == 0 ? 0 : packet;
        pack_means(&packet, i, sum, divisor * divisor_along(&w, u), g->scaling);
        if (i == GPU_WRITE_WIDTH - 1 && has_target(&w, first))
            store_packet(row + first * TARGET_PITCH(g, LEVEL_W), packet,
                         CLPOOL_LANES * GPU_WRITE_WIDTH);
#endif
    }
}

/* Pools the tile with these indices along D, H and W. `source` points to its base source, and
 * `target` to its first target. */
INLINE void pool_tile(const geometry_t *g, TILE_SPACE const source_t *source,
                      TILE_SPACE target_t *target, int slice, int row, int column)
{
    const tile_axis_t d = tile_axis(g, LEVEL_D, slice);
    const tile_axis_t h = tile_axis(g, LEVEL_H, row);
    plane_sums_t sums[GPU_TILE_D];
    EACH (u, GPU_TILE_D)
        fill_plane(&sums[u], (sum_tv)0);
    UNROLL_D
    for (int z = 0; z < slot(g, SLOT_TILE_SOURCES + LEVEL_D); z++) {
        const plane_sums_t terms = sum_plane(
            g, source + distance_from_base(&d, z) * SOURCE_PITCH(g, LEVEL_D), row, column);
        EACH (u, GPU_TILE_D)
            EACH (y, GPU_TILE_H)
                add_row(&sums[u].at[y], &terms.at[y], &d, u, z);
    }
    EACH (z, GPU_TILE_D) {
        EACH (y, GPU_TILE_H) {
            const int offset = z * TARGET_PITCH(g, LEVEL_D) + y * TARGET_PITCH(g, LEVEL_H);
            if (has_target(&d, z) && has_target(&h, y))
                store_row(g, target + offset, &sums[z].at[y],
                          divisor_along(&d, z) * divisor_along(&h, y),
                          is_cropped(&d, z) || is_cropped(&h, y), column);
        }
    }
}

#endif
