/* Working memory, for a kernel whose needs grow with the window. It is CLPOOL_LOCAL_VECTORS of
 * local memory. If that is 0, each item has a share of scratch memory instead. */
#ifndef CLPOOL_CPU_WORKING_H
#define CLPOOL_CPU_WORKING_H

#include "cpu/work.h"

#if CLPOOL_LOCAL_VECTORS > 0
#define WORKING local
#define DECLARE_WORKING_MEMORY(name, vectors) local sum_tv name[CLPOOL_LOCAL_VECTORS]
#else
#define WORKING global
#define DECLARE_WORKING_MEMORY(name, vectors) \
    global sum_tv *name = (global sum_tv *)scratch + get_global_id(0) * (vectors)
#endif

#endif
