/* What cpu_rows's selector and kernel share. A step is one vector of a row's outputs. */
#ifndef CLPOOL_CPU_ROWS_H
#define CLPOOL_CPU_ROWS_H

#include "cpu/family.h"

#define SLOT_BAND_HEIGHT 0 /* of a work unit, in output rows */
#define TILE_STEPS 64      /* the width of a work unit */
#define LONGEST_STRIDE 8
#define MOST_LAST_STEPS 3 /* those after the inner steps */

/* The steps whose outputs leave room for a vector, and whose next step's vectors are all in the
 * row. A step has `step` outputs, which leaves the other lanes spare. */
INLINE int count_inner_steps(axis_t w, int pixel, int lanes, int step)
{
    const int spare = lanes - step;
    return greater(lesser((w.size * pixel - spare) / (w.stride * step) - 1,
                          (w.outputs * pixel - spare) / step),
                   0);
}

/* The last tile of a row takes the last steps too. */
INLINE int count_tiles(int inner_steps)
{
    return divide_up(greater(inner_steps, 1), TILE_STEPS);
}

#endif
