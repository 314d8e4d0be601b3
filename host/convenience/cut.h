/* Choosing the size of the pieces that a problem is cut into. */
#ifndef CLPOOL_CUT_H
#define CLPOOL_CUT_H

#include "resolve/problem.h"

/* The most bytes of either tensor in a piece. */
typedef struct {
    int64_t preferred;
    int64_t whole_image; /* an image up to this size is not cut */
    int64_t limit;
} budget_t;

/* Sets the targets in a piece, along each dimension. It says whether any piece is within the limit.
 */
bool cut_problem(const problem_t *problem, budget_t budget, int64_t counts[DIM_COUNT]);

/* The first of the boxes that tile the target, and each next one; false after the last. They follow
 * the memory order of the larger tensor. */
box_t cut_first(const int64_t counts[DIM_COUNT]);
bool cut_next(const problem_t *problem, const int64_t counts[DIM_COUNT], box_t *box);

#endif
