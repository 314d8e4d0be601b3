/* Merging whole rows. Where each window takes whole rows, and those follow one another in memory,
 * the rows are one long row, which a kernel can sum in full vectors:
 *
 *     H x W = 4 x 3, windows of 2 x 3          1 x 12, windows of 6
 *     a a a
 *     a a a                             ->     a a a a a a b b b b b b
 *     b b b
 *     b b b
 */
#ifndef CLPOOL_MERGE_H
#define CLPOOL_MERGE_H

#include "resolve/problem.h"

/* Whether an axis has one window, which runs from its first input to its last. */
bool axis_is_global(axis_t a);

/* Where they allow it, makes `inner` do the work of both axes, and `outer` a unit axis. The caller
 * sees to it that rows follow one another, and that no window of `outer` reads real padding. */
bool merge_axes(axis_t *outer, axis_t *inner);

/* Merges H into W, after which D takes H's place. It says whether the problem allows that. */
bool merge_rows(problem_t *problem);

/* The problem's geometry with its rows merged, and then its planes, as far as it allows. */
geometry_t merged_geometry(const problem_t *problem);

#endif
