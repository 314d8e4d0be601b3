/* Any window, either direction, summed one axis at a time. A work unit is a box of targets:
 *
 *     source --> pass --> pass --> transpose --> pass --> transpose --> divide --> target
 *                across rows                     along rows
 *
 * Each step fills one of two arrays in working memory from the other. A pass adds whole vectors, so
 * the last CLPOOL_ROW_AXES axes, which lie along the rows, are transposed first. That is done where
 * there are fewest rows: last in the forward direction, and first backward.
 *
 * CLPOOL_SHORT_ROWS says that a row of sources is shorter than a vector, and CLPOOL_DILATED that an
 * axis is dilated. CLPOOL_LONG_SUMS cascades the sums.
 *
 * Lint with: -DCLPOOL_MEMORY_HINTS=1 -DCLPOOL_ROW_AXES=1 -DCLPOOL_LOCAL_VECTORS=1024
 * Lint with: -DCLPOOL_SHORT_ROWS=1 -DCLPOOL_LONG_SUMS=1 -DCLPOOL_DILATED=1 -DCLPOOL_CHAINS=8
 */
#include "cpu/separable/read.h"
#include "cpu/separable/transpose.h"
#include "cpu/separable/write.h"

#define FOLDS           \
    (CLPOOL_BACKWARD && \
     (CLPOOL_PADDING_MODE == PADDING_REPLICATE || CLPOOL_PADDING_MODE == PADDING_REFLECT))

INLINE void run_pass(box_t *box, int k, bool folds)
{
    const tile_t tile = box->tiles[k];
    const index_t pitch = axis_pitch(&box->shape, k, LANES);
    reader_t reader = {
        .columns = pitch, .adjoining = pitch, .pitch = pitch, .sums = box->memory + box->full};
    WORKING sum_tv *to = next_array(box);
    for (index_t i = axis_repeats(&box->shape, k); i > 0; i--) {
        if (folds)
            fold_axis(&reader, &tile, to);
        else
            sum_axis(&reader, &tile, to);
        reader.sums += (folds ? tile.places.count : tile.sources.count) * pitch;
        to += (folds ? tile.targets.count : tile.places.count) * pitch;
    }
}

/* Takes the array on to the targets of axis k. Out of line, one copy serves all axes. */
static __attribute__((noinline)) void sum_array(box_t *box, int k, bool was_summed_in_reading)
{
    if (!was_summed_in_reading)
        run_pass(box, k, false);
    if (FOLDS && box->tiles[k].places.count > box->tiles[k].targets.count)
        run_pass(box, k, true);
    box->shape.extent[k] = box->tiles[k].targets.count;
}

INLINE bool needs_pass(const box_t *box, int k)
{
    return !box->tiles[k].is_identity || box->shape.extent[k] != box->tiles[k].targets.count;
}

INLINE void sum_along_rows(box_t *box)
{
    bool has_passes = false;
    FOR_EACH (k, AXES)
        has_passes |= k >= FIRST_ROW_AXIS && needs_pass(box, k);
    if (!has_passes)
        return;
    const int rows = (int)count_rows(&box->shape);
    const WORKING sum_tv *sources = box->memory + box->full;
    transpose(sources, rows, (int)row_length(&box->shape), next_array(box));
    FOR_EACH (k, AXES)
        if (k >= FIRST_ROW_AXIS && needs_pass(box, k))
            sum_array(box, k, false);
    const WORKING sum_tv *sums = box->memory + box->full;
    transpose(sums, (int)row_length(&box->shape), rows, next_array(box));
}

INLINE void sum_across_rows(const geometry_t *g, box_t *box)
{
    FOR_EACH (k, FIRST_ROW_AXIS)
        if (k == g->tiling[SLOT_READ_AXIS] || needs_pass(box, k))
            sum_array(box, k, k == g->tiling[SLOT_READ_AXIS]);
}

CPU_KERNEL pool(POOL_PARAMETERS)
{
    local target_tv held[BUFFER_VECTORS(LONGEST_RUN / LANES + 1)];
    const geometry_t g = bind_window(argument);
    DECLARE_WORKING_MEMORY(memory, g.tiling[SLOT_WORKING_VECTORS]);
    box_t box;
    start_boxes(&g, &box, memory);
    columns_t columns = {.offsets = (WORKING index_t *)(memory + g.tiling[SLOT_OFFSETS])};
    const streaming_t streaming = streams_rows(&g, batch, target + target_offset);
    writer_t writer = {
        .target = target + target_offset,
        .row_divisors = (WORKING divisor_t *)(memory + g.tiling[SLOT_ROW_DIVISORS]),
        .run = {.streaming = streaming, .buffered = !streaming && outgrows_cache(g, batch)},
        .buffer = {(local target_t *)held}};
    for (units_t units = share_of_boxes(&g, batch); units.left > 0;) {
        move_box(&g, &box, batch, corner_of(&g, &units));
        next_unit(&units);
        read_box(&g, &box, &columns, source + source_offset, batch, corner_of(&g, &units));
        if (CLPOOL_BACKWARD)
            sum_along_rows(&box);
        sum_across_rows(&g, &box);
        if (!CLPOOL_BACKWARD)
            sum_along_rows(&box);
        write_box(&g, &box, &writer);
    }
    flush(&writer.buffer);
}
