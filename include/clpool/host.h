/* Pooling tensors in host memory. These calls return when the output is written, and copy nothing
 * on a device that shares the host's memory. Each pointer is to element [0, 0, ...]. */
#ifndef CLPOOL_HOST_H
#define CLPOOL_HOST_H

#include "plan.h"

/* Runs a plan. `batch` is as in clpool_enqueue_params. */
CLPOOL_API clpool_status clpool_run(clpool_plan *plan, const void *input, void *output,
                                    int64_t batch, clpool_error *error);

/* Plans a layer, runs it once and destroys the plan. The context keeps the program. */
CLPOOL_API clpool_status clpool_pool(clpool_context *context, const clpool_desc *desc,
                                     const clpool_plan_params *params, const void *input,
                                     void *output, clpool_error *error);

#endif
