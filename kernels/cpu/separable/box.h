/* The boxes of cpu_separable: where each lies, and the working memory that it is summed in. */
#ifndef CLPOOL_CPU_BOX_H
#define CLPOOL_CPU_BOX_H

#include "cpu/separable/tile.h"

typedef struct {
    index_t source, target; /* the offsets of its first elements */
    tile_t tiles[AXES];
    bool has_new_rows; /* their divisors are not those of the box before */
    shape_t shape;     /* of the full array */
    WORKING sum_tv *memory;
    /* The two arrays. They are offsets because, given a choice between two constant local
     * addresses, Intel's CPU runtime lets work-groups share the memory. */
    int full, free;
} box_t;

INLINE void start_axis(const geometry_t *g, axis_t a, int k, box_t *box)
{
    tile_t *tile = &box->tiles[k];
    start_tile(a, tile);
    tile->ranges = (WORKING range_t *)(box->memory + g->tiling[SLOT_RANGES + k]);
    tile->divisors = (WORKING divisor_t *)(box->memory + g->tiling[SLOT_DIVISORS + k]);
    tile->weights = (WORKING sum_t *)(box->memory + g->tiling[SLOT_WEIGHTS + k]);
}

INLINE void start_boxes(const geometry_t *g, box_t *box, WORKING sum_tv *memory)
{
    box->memory = memory;
    box->shape.row_axes = g->tiling[SLOT_ROW_AXES];
    start_axis(g, g->d, AXIS_D, box);
    start_axis(g, g->h, AXIS_H, box);
    start_axis(g, g->w, AXIS_W, box);
}

/* A box's planes are evenly spaced, and so come from one series: an image, or else the batch. */
INLINE index_t planes_in_series(const geometry_t *g, index_t batch)
{
    return (images_adjoin(g) ? batch : 1) * g->channels;
}

INLINE int boxes_in_pixel(const geometry_t *g)
{
    return divide_up(g->tiling[SLOT_PIXEL_CHANNELS], g->tiling[SLOT_BOX_CHANNELS]);
}

INLINE units_t share_of_boxes(const geometry_t *g, index_t batch)
{
    const int planes = g->tiling[SLOT_BOX_PLANES];
    const index_t widths = divide_up(target_count(g->w), g->tiling[SLOT_BOX_TARGETS + AXIS_W]);
    return share_of_grid(images_adjoin(g) ? 1 : batch,
                         (planes_in_series(g, batch) + planes - 1) / planes,
                         divide_up(target_count(g->d), g->tiling[SLOT_BOX_TARGETS + AXIS_D]),
                         divide_up(target_count(g->h), g->tiling[SLOT_BOX_TARGETS + AXIS_H]),
                         widths * boxes_in_pixel(g));
}

/* A box's first target. */
typedef struct {
    index_t series, plane;
    int d, h, w, channel;
} corner_t;

/* The last box of a pixel overlaps the one before. */
INLINE corner_t corner_of(const geometry_t *g, const units_t *units)
{
    const int channels = g->tiling[SLOT_BOX_CHANNELS];
    return (corner_t){units->at[0],
                      units->at[1] * g->tiling[SLOT_BOX_PLANES],
                      (int)units->at[2] * g->tiling[SLOT_BOX_TARGETS + AXIS_D],
                      (int)units->at[3] * g->tiling[SLOT_BOX_TARGETS + AXIS_H],
                      (int)(units->at[4] / boxes_in_pixel(g)) *
                          g->tiling[SLOT_BOX_TARGETS + AXIS_W],
                      lesser((int)(units->at[4] % boxes_in_pixel(g)) * channels,
                             g->tiling[SLOT_PIXEL_CHANNELS] - channels)};
}

INLINE index_t corner_offset(const pitches_t *p, corner_t at)
{
    return at.series * p->n + at.plane * p->c + at.d * p->d + at.h * p->h + at.w * p->w +
           at.channel;
}

/* Returns the tile's first source. `pixel` is the length of what lies inside axis k in a row. A row
 * must be contiguous, so it has all of its inner axes. It also fills a vector if it can. */
INLINE int move_axis(const geometry_t *g, axis_t a, int k, int first, int pixel, box_t *box)
{
    const int first_row = first_row_axis(&box->shape);
    int least_sources = k > first_row ? source_count(a) : 1;
    if (k == first_row)
        least_sources = divide_up(LANES, pixel);
    tile_t *tile = &box->tiles[k];
    const bool is_new = move_tile(a, tile, first, g->tiling[SLOT_BOX_TARGETS + k], least_sources);
    box->has_new_rows |= is_new && k >= first_row;
    box->shape.extent[k] = tile->sources.count;
    return tile->sources.first;
}

INLINE void move_box(const geometry_t *g, box_t *box, index_t batch, corner_t at)
{
    const int channels = g->tiling[SLOT_BOX_CHANNELS];
    const int row_axes = g->tiling[SLOT_ROW_AXES];
    const int row = row_axes > 1 ? channels * source_count(g->w) : 0;
    box->target = corner_offset(&g->target, at);
    box->has_new_rows = false;
    at.d = move_axis(g, g->d, AXIS_D, at.d, row_axes > 2 ? row * source_count(g->h) : 0, box);
    at.h = move_axis(g, g->h, AXIS_H, at.h, row, box);
    at.w = move_axis(g, g->w, AXIS_W, at.w, channels, box);
    box->source = corner_offset(&g->source, at);
    box->shape.planes =
        (int)min(planes_in_series(g, batch) - at.plane, (index_t)g->tiling[SLOT_BOX_PLANES]);
    box->shape.channels = channels;
    box->full = g->tiling[SLOT_SECOND_ARRAY];
    box->free = g->tiling[SLOT_FIRST_ARRAY];
}

/* Returns the free array, for a step to fill. It becomes the full one. */
INLINE WORKING sum_tv *next_array(box_t *box)
{
    const int free = box->free;
    box->free = box->full;
    box->full = free;
    return box->memory + free;
}

/* The extent of axis k across a box's rows, which is 1 for an axis that lies along them. */
INLINE int rows_along(const shape_t *shape, int k)
{
    return k < first_row_axis(shape) ? shape->extent[k] : 1;
}

#endif
