/* Building programs for one device, through a cache in memory and one on disk. */
#ifndef CLPOOL_PROGRAMS_H
#define CLPOOL_PROGRAMS_H

#include "build/disk_cache.h"
#include "clpool/context.h"

#include <pthread.h>

#define MEMORY_CACHE_PROGRAMS 256

typedef struct {
    cl_context context; /* borrowed, like `device` */
    const clpool_device *device;
    disk_cache_t disk;
    pthread_mutex_t lock; /* of what follows; never held during a build */
    struct {
        hash_t key;
        cl_program program;
        int64_t last_use;
    } slots[MEMORY_CACHE_PROGRAMS];
    int64_t uses;
    clpool_cache_stats stats;
} programs_t;

typedef enum {
    FROM_MEMORY,
    FROM_DISK,
    FROM_SOURCE,
} origin_t;

typedef struct {
    cl_program handle; /* for the caller to release */
    hash_t key;
    origin_t origin;
} program_t;

void programs_init(programs_t *programs, cl_context context, const clpool_device *device,
                   const char *cache_dir);
void programs_release(programs_t *programs);

/* The built program of an embedded file. */
clpool_status programs_get(programs_t *programs, const char *file, const char *defines,
                           program_t *program, clpool_error *error);

/* The same for any source text. */
clpool_status programs_get_source(programs_t *programs, const char *source, const char *defines,
                                  program_t *program, clpool_error *error);

/* Puts a program in the caches that lack it. Call it once the kernels have been created and
 * launched: Mali compiles at the first of those steps and PoCL at the second. */
void programs_keep(programs_t *programs, const program_t *program);

#endif
