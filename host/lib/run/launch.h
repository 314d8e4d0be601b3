/* Launching one of a plan's executables, on arguments that have been checked. Threads take turns at
 * its kernels, and runs at its scratch memory, which is used if the launch brings none. */
#ifndef CLPOOL_LAUNCH_H
#define CLPOOL_LAUNCH_H

#include "run/plan.h"

clpool_status launch_plan(clpool_plan *plan, const executable_t *executable, launch_t launch,
                          clpool_error *error);

/* Returns when the device has done with the tensors, even after a failure. */
clpool_status launch_and_wait(clpool_plan *plan, const executable_t *executable, launch_t launch,
                              clpool_error *error);

/* Waits for a queue, and fails if the command of one of these events did. */
clpool_status finish_commands(cl_command_queue queue, const cl_event *events, cl_uint count,
                              clpool_error *error);

#endif
