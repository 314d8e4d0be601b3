/* Estimating the time of a tiling from the work that it asks of a compute unit. */
#ifndef CLPOOL_GPU_COST_H
#define CLPOOL_GPU_COST_H

#include "base/numbers.h"
#include "select/gpu/layer.h"

#define BANKS 32        /* of local memory */
#define SECTOR_BYTES 32 /* the least that moves between caches */

typedef struct {
    double instructions;  /* of all the group's waves */
    double critical_path; /* the instructions of its busiest wave */
    double accesses;      /* cycles of the first-level cache and local memory */
    double traffic;       /* bytes to and from the shared cache */
    double partial_bytes; /* written as parts of sectors */
    double waits;         /* for global memory, one after another */
    double final_waits;   /* the same, in a group that goes on when the others have ended */
    double registers;     /* of an item */
} group_work_t;

/* The instructions of a step whose arithmetic a specialised build folds away. */
typedef struct {
    int specialised, runtime;
} instructions_t;

static inline double instructions(const gpu_layer_t *layer, instructions_t step)
{
    return layer->specialised ? step.specialised : step.runtime;
}

static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

static inline double smaller(double a, double b)
{
    return a < b ? a : b;
}

/* The waves that so many items make up. */
static inline double waves_of(const gpu_layer_t *layer, int64_t items)
{
    return (double)ceil_div(items, min64(layer->traits.wave, layer->traits.largest_group));
}

/* The instructions that turn a source element into a sum, and a sum into a target element. */
int widen_instructions(const gpu_layer_t *layer);
int finish_instructions(const gpu_layer_t *layer);

/* Of one image's source and target together. */
double image_bytes(const gpu_layer_t *layer);

/* For group_work_t, where the sectors of the stores have `stored` bytes. */
double partial_bytes(double stored, double written);

/* The factor on the time for passing sums through local memory. */
double local_memory_penalty(const gpu_layer_t *layer);

/* The factor on the time for accesses of so many elements, if they are less than a packet. */
double narrow_access_penalty(const gpu_layer_t *layer, int read_elements, int write_elements);

/* A time, as a multiple of a copy's. It does not depend on the batch size, so nor does a program.
 */
double estimate_time(const gpu_layer_t *layer, const group_work_t *work, const pass_t *pass,
                     int local_bytes);

#endif
