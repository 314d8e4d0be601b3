/* Where a tensor's elements lie, whatever its layout and rank. */
#ifndef CLPOOL_VIEW_H
#define CLPOOL_VIEW_H

#include "host/shape.h"

enum {
    DIM_N,
    DIM_C,
    DIM_D,
    DIM_H,
    DIM_W,
    DIM_COUNT,
};

typedef struct {
    int64_t size[DIM_COUNT];
    int64_t pitch[DIM_COUNT]; /* in elements */
} view_t;

/* The elements [begin, end) that a view spans, counted from its element [0, 0, ...]. */
typedef struct {
    int64_t begin, end;
} extent_t;

/* `shape` and `strides` are in the order of desc->layout. */
view_t view_of(const clpool_desc *desc, const int64_t *shape, const int64_t *strides);

/* INT64_MAX if the count overflows. */
int64_t view_elements(const view_t *view);

/* The same, for one image of the batch. */
int64_t view_image_elements(const view_t *view);

/* Empty for a view with no elements. */
extent_t view_extent(const view_t *view);

/* Whether each dimension steps over all those of smaller pitch, so that no element repeats. */
bool view_is_nested(const view_t *view);

/* Whether every element of the extent belongs to the view. */
bool view_is_gapless(const view_t *view);

/* The dimensions from the largest pitch to the smallest. */
void view_order(const view_t *view, int order[DIM_COUNT]);

/* A gapless view in the same order, with no negative pitch. A pitch of 0 stays 0. */
view_t view_packed(const view_t *view);

/* Whether two views with elements of these sizes, `distance` bytes apart, may share a byte. Views
 * that interleave, such as two channel slices of one tensor, do not. */
bool views_may_overlap(const view_t *a, int64_t a_size, const view_t *b, int64_t b_size,
                       int64_t distance);

#endif
