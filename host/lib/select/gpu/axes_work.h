#ifndef CLPOOL_GPU_AXES_WORK_H
#define CLPOOL_GPU_AXES_WORK_H

#include "select/gpu/search.h"

/* What a tiling of gpu_axes costs a group in the pass along a level. `pass` has the tensors that
 * this pass reads and writes. */
group_work_t axes_work(const gpu_layer_t *pass, const tiling_t *tiling, int level);

#endif
