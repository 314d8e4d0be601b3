/* Two extensions of Intel's CPU runtime, which take most of the fixed cost out of a blocking run.
 */
#ifndef CLPOOL_SHORTCUTS_H
#define CLPOOL_SHORTCUTS_H

#include "backend/backend.h"

/* Each field is NULL where the device lacks it. */
typedef struct {
    /* Its commands run on the calling thread, before their enqueue returns. */
    cl_command_queue immediate_queue;
    set_pointer_t set_pointer;
} shortcuts_t;

/* It cannot fail, since a run can do without either. */
shortcuts_t shortcuts_open(cl_context context, const clpool_device *device);

void shortcuts_release(const shortcuts_t *shortcuts);

#endif
