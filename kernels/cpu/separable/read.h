/* Reading a box's sources into its first array, which also takes the first step if it can. */
#include "cpu/separable/pass.h"
#include "cpu/separable/transpose.h"

/* Where each column of a box lies in the source. Most boxes have the shape of the one before. */
typedef struct {
    shape_t shape;
    int count, adjoining; /* as in reader_t */
    WORKING index_t *offsets;
} columns_t;

/* Out of line, since Intel's compiler can crash when it unrolls this nest for a constant length. */
static __attribute__((noinline)) void list_columns(pitches_t pitches, columns_t *columns,
                                                   const shape_t *shape)
{
    bool is_listed = columns->count > 0 && columns->shape.planes == shape->planes;
    FOR_EACH (k, AXES)
        is_listed = is_listed && columns->shape.extent[k] == shape->extent[k];
    if (is_listed)
        return;
    const int length = (int)row_length(shape);
    columns->shape = *shape;
    columns->count = 0;
    for (position_t at = {0}; at.d < rows_along(shape, 0); at.d++)
        for (at.h = 0; at.h < rows_along(shape, 1); at.h++)
            for (at.w = 0; at.w < rows_along(shape, 2); at.w++)
                for (at.c = 0; at.c < shape->planes; at.c++)
                    FOR_SELDOM (v, divide_up(length, LANES))
                        columns->offsets[columns->count++] =
                            offset_at(pitches, at) + vector_start(v * LANES, length);
    columns->adjoining = length % (CLPOOL_CHAINS * LANES) == 0 ? columns->count : 0;
    while (length >= LANES && columns->adjoining < columns->count &&
           columns->offsets[columns->adjoining] == (index_t)columns->adjoining * LANES)
        columns->adjoining++;
}

/* Whether a whole vector may be loaded from the start of each of the box's rows. */
INLINE bool can_overrun(const geometry_t *g, const box_t *box, index_t batch)
{
    const shape_t *shape = &box->shape;
    const position_t last = {0, shape->planes - 1, rows_along(shape, AXIS_D) - 1,
                             rows_along(shape, AXIS_H) - 1, rows_along(shape, AXIS_W) - 1};
    return g->tiling[SLOT_SOURCE_IS_DENSE] &&
           box->source + offset_at(g->source, last) + LANES <= batch * g->source.n;
}

INLINE index_t first_source(const geometry_t *g, corner_t at)
{
    at.d = sources_at(g->d, CLPOOL_BACKWARD, span_between(at.d, at.d)).first;
    at.h = sources_at(g->h, CLPOOL_BACKWARD, span_between(at.h, at.h)).first;
    at.w = sources_at(g->w, CLPOOL_BACKWARD, span_between(at.w, at.w)).first;
    return corner_offset(&g->source, at);
}

/* `next` is the box to prefetch. Returns whether the array is transposed. */
INLINE bool read_box(const geometry_t *g, box_t *box, columns_t *columns,
                     global const source_t *source, index_t batch, corner_t next, bool transposes)
{
    const int k = g->tiling[SLOT_READ_AXIS];
    const index_t pitches[] = {g->source.d, g->source.h, g->source.w, 0};
    const int length = (int)row_length(&box->shape);
    shape_t across = box->shape;
    FOR_EACH (other, AXES)
        across.extent[other] = other == k ? 1 : across.extent[other];
    list_columns(g->source, columns, &across);
    const reader_t reader = {
        .is_source = true,
        .source = source + box->source,
        .offsets = columns->offsets,
        .columns = columns->count,
        .adjoining = columns->adjoining,
        .pitch = pitches[k],
        .prefetch_distance =
            g->tiling[SLOT_PREFETCHES_BOXES] ? first_source(g, next) - box->source : 0,
        .short_row = length >= LANES || can_overrun(g, box, batch) ? 0 : length,
        .scaling = g->scaling};
    WORKING sum_tv *to = next_array(box);
    if (k < AXES) {
        const tile_t tile = box->tiles[k];
        sum_axis(&reader, &tile, to);
        if (other_places(&tile) > 0)
            fold_axis(reader.columns, false, &box->tiles[k], to);
        return false;
    }
    if (!transposes || guards_loads(&reader)) {
        copy_columns(&reader, to);
        return false;
    }
    transpose(reader, (int)count_rows(&box->shape), length, to);
    return true;
}
