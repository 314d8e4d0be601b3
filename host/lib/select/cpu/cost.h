/* The cost model of the cpu variants. A selector counts the work of one image in `recipe->work`,
 * and one table of rates prices it, whatever the variant. */
#ifndef CLPOOL_CPU_COST_H
#define CLPOOL_CPU_COST_H

#include "select/variant.h"

int vector_registers(const request_t *request);

/* The share of vectors that cross a cache line, if their runs start `pitch` sources apart. */
double split_share(const request_t *request, int lanes, int64_t pitch);

/* The bytes of cache that so many runs take. Where a large power of two divides their pitch, they
 * fall in few of the cache's sets, and so take more than their own bytes. */
double footprint(double runs, double run_bytes, int64_t pitch_bytes);

/* Counts bytes that are read again, after `working_set` bytes have been used in between. */
void count_rereads(const request_t *request, cpu_work_t *work, double bytes, double working_set);

/* count_rereads() for a kernel that takes targets in memory order, and for each reads its windows'
 * whole depth and height, and `width` sources along the width. */
void count_overlaps(const request_t *request, cpu_work_t *work, const geometry_t *g, double width);

/* Says that `work->loads` take turns among so many streams, which are `pitch` sources apart. */
void count_streams(const request_t *request, cpu_work_t *work, double streams, int64_t pitch);

/* Counts the spills of a loop that keeps `live` vectors through each of its turns. */
void count_registers(const request_t *request, cpu_work_t *work, double turns, int live);

/* Says that `work->adds` form only so many independent chains at a time, each of `length`. */
void count_chains(cpu_work_t *work, double chains, double length);

/* Counts the target as unstreamed, unless runs of `length` targets are whole cache lines. */
void count_unstreamed(const request_t *request, cpu_work_t *work, int64_t length);

/* Multiplies every count. */
void scale_work(cpu_work_t *work, double times);

/* The work, with the counts that follow from the layer and from the launch's work units. */
cpu_work_t complete_work(const request_t *request, cpu_work_t work, int64_t units_per_image);

/* The time of complete work, as a multiple of a copy's. */
double price_of(const request_t *request, const cpu_work_t *work);

/* Completes and prices the work of a recipe whose launch is planned. */
void set_cost(const request_t *request, recipe_t *recipe);

#endif
