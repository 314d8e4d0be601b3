/* Frameworks: their presets, their known bugs, and moving a layer from one to another. Nothing here
 * needs an OpenCL device.
 *
 * clpool_desc_parse() takes a framework's name as `like`, and that framework's own arguments. Where
 * a framework has several pooling functions, the names of the arguments tell which one is meant.
 * The argument `api` says so outright, as the function's full name or its last parts:
 *
 *     api=torch.nn.functional.adaptive_avg_pool2d      api=GlobalAveragePooling2D
 *
 * A value may be written as 3, 3x3, 3,3, (3, 3), [3,3] or [[1,0],[2,2]]; True, true or 1; SAME,
 * same or "same". None and null ask for the default. So JSON and Python's repr() both serve.
 *
 * The caller's layout wins over the framework's default, and must agree with an argument such as
 * data_format. A preset works out pads and output sizes for the shape that it is given, so parse
 * again for a shape that differs in more than the batch.
 */
#ifndef CLPOOL_FRAMEWORKS_H
#define CLPOOL_FRAMEWORKS_H

#include "desc.h"

/* The values of `like`, from index 0; NULL past the last. */
CLPOOL_API const char *clpool_framework_name(int index);

#endif
