/* Any window, either direction, summed one axis at a time. A work unit is a box of targets:
 *
 *     source --> pass --> pass --> transpose --> pass --> transpose --> divide --> target
 *                across rows                     along rows
 *
 * Each step fills one of two arrays in working memory from the other. A pass adds whole vectors, so
 * the axes that lie along the rows are transposed first. That is done where there are fewest rows:
 * last in the forward direction, and first backward.
 *
 * A specialised build has the number of those axes as CLPOOL_ROW_AXES too.
 * CLPOOL_SHORT_ROWS allows rows of sources that are shorter than a vector, and CLPOOL_DILATED
 * dilated axes. CLPOOL_LONG_SUMS cascades the sums.
 *
 * Lint with: -DCLPOOL_NATIVE_CPU=1 -DCLPOOL_ROW_AXES=1 -DCLPOOL_LOCAL_VECTORS=1024
 * Lint with: -DCLPOOL_SHORT_ROWS=1 -DCLPOOL_LONG_SUMS=1 -DCLPOOL_DILATED=1 -DCLPOOL_CHAINS=8
 */
#include "cpu/separable/read.h"
#include "cpu/separable/write.h"

/* Sums the array along axis k. Out of line, one copy serves all axes. */
static __attribute__((noinline)) void sum_array(box_t *box, int k)
{
    const tile_t tile = box->tiles[k];
    const index_t pitch = axis_pitch(&box->shape, k, LANES);
    reader_t reader = {
        .columns = pitch, .adjoining = pitch, .pitch = pitch, .sums = box->memory + box->full};
    WORKING sum_tv *to = next_array(box);
    for (index_t left = axis_repeats(&box->shape, k), repeats = 0; left > 0; left -= repeats) {
        repeats = repeats_together(pitch, left, CLPOOL_CHAINS);
        reader.repeat_pitch = repeats > 1 ? tile.sources.count * pitch : 0;
        sum_axis(&reader, &tile, to);
        if (other_places(&tile) > 0)
            fold_axis(pitch, repeats > 1, &box->tiles[k], to);
        reader.sums += repeats * tile.sources.count * pitch;
        to += repeats * tile.targets.count * pitch;
    }
}

INLINE bool needs_pass(const box_t *box, int k)
{
    return !box->tiles[k].is_identity || box->shape.extent[k] != box->tiles[k].targets.count;
}

INLINE bool sums_along_rows(const box_t *box)
{
    bool has_pass = false;
    FOR_EACH (k, AXES)
        has_pass |= k >= first_row_axis(&box->shape) && needs_pass(box, k);
    return has_pass;
}

/* A pass along the rows comes between two transposes. Backward, those axes come first. */
INLINE void sum_box(box_t *box, int read_axis, bool transposes, bool was_read_transposed)
{
    const int first_row = first_row_axis(&box->shape);
#pragma unroll 1
    for (int i = 0; i < AXES; i++) {
        const int k = CLPOOL_BACKWARD ? (first_row + i) % AXES : i;
        if (transposes && k == first_row && !was_read_transposed)
            transpose_array(box, (int)count_rows(&box->shape), (int)row_length(&box->shape));
        if (k != read_axis && needs_pass(box, k))
            sum_array(box, k);
        box->shape.extent[k] = box->tiles[k].targets.count;
        if (transposes && k == AXES - 1)
            transpose_array(box, (int)row_length(&box->shape), (int)count_rows(&box->shape));
    }
}

KERNEL_BODY void pool_boxes(global const source_t *source, global target_t *target, index_t batch,
                            geometry_t argument, units_t units, WORKING sum_tv *memory,
                            local target_t *held)
{
    geometry_t g; /* initialised here, it would need a built-in that Oclgrind lacks */
    g = bind_window(argument);
    box_t box;
    start_boxes(&g, &box, memory);
    columns_t columns = {.offsets = (WORKING index_t *)(memory + g.tiling[SLOT_OFFSETS])};
    const streaming_t streaming = streams_rows(&g, batch, target);
    writer_t writer = {
        .target = target,
        .rows_have_one_divisor = rows_have_one_divisor(&g, &box.shape),
        .row_divisors = (WORKING divisor_t *)(memory + g.tiling[SLOT_ROW_DIVISORS]),
        .run = {.streaming = streaming, .buffered = !streaming && outgrows_cache(g, batch)},
        .buffer = {held}};
    while (units.left > 0) {
        move_box(&g, &box, batch, corner_of(&g, &units));
        next_unit(&units);
        const bool transposes = sums_along_rows(&box);
        const bool is_transposed =
            read_box(&g, &box, &columns, source, batch, corner_of(&g, &units), transposes);
        sum_box(&box, g.tiling[SLOT_READ_AXIS], transposes, is_transposed);
        write_box(&g, &box, &writer);
    }
    flush(&writer.buffer);
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    local target_tv held[BUFFER_VECTORS(LONGEST_RUN / LANES + 1)];
    geometry_t g;
    g = bind_window(argument);
    DECLARE_WORKING_MEMORY(memory, g.tiling[SLOT_WORKING_VECTORS]);
    pool_boxes(source + source_offset, target + target_offset, batch, argument,
               share_of_boxes(&g, batch), memory, (local target_t *)held);
}
