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
    global sum_tv *name = first_cache_line(scratch) + get_global_id(0) * (vectors)

/* A caller's own scratch memory may be less aligned than a vector must be. */
INLINE global sum_tv *first_cache_line(global sum_t *memory)
{
    return (global sum_tv *)(memory + -(size_t)memory % CACHE_LINE_BYTES / sizeof(sum_t));
}
#endif

#endif
