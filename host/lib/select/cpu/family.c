/* The lanes, the local memory and the launches of the cpu variants. */
#include "select/cpu/cpu.h"
#include "select/select.h"

/* More groups than cores let a runtime even out cores that run at different speeds. A job that fits
 * in cache has few, so that each core tends to get the data that it had before. */
#define GROUPS_PER_CORE 2
#define GROUPS_PER_CORE_WHEN_LARGE 16
#define LARGE_JOB_BYTES (16 << 20)

/* Less work than this is done sooner than another core wakes. */
#define BYTES_PER_GROUP (32 << 10)

/* No write buffer beside working memory is longer. */
#define WRITE_BUFFER_BYTES (4 << 10)

/* With fewer taps, the parts' sums are too large a share of the work. */
#define SPLIT_FROM_TAPS 256
#define MOST_PARTS 64

int native_lanes(const request_t *request)
{
    const int64_t bytes = min64(request->device->vector_width * INT64_C(4), CACHE_LINE_BYTES);
    int lanes = FEWEST_LANES;
    const int widest =
        problem_has_float64(request->problem) ? 8 : problem_sum_size(request->problem);
    while (lanes * 2 * widest <= bytes)
        lanes *= 2;
    return lanes;
}

int64_t local_room(const request_t *request)
{
    /* A GPU's driver keeps some for itself, and `clpool verify` runs these kernels there too. */
    const int64_t bytes = request->device->local_memory;
    return request->device->type == CL_DEVICE_TYPE_CPU ? bytes : bytes - bytes / 16;
}

int64_t working_room(const request_t *request)
{
    return max64(local_room(request) - WRITE_BUFFER_BYTES, 0);
}

int lanes_within(const request_t *request, int count)
{
    int lanes = native_lanes(request);
    while (lanes > count && lanes > FEWEST_LANES)
        lanes = request->specialised ? lanes / 2 : FEWEST_LANES;
    return lanes;
}

void plan_launch(const request_t *request, recipe_t *recipe, int64_t units_per_image)
{
    const problem_t *problem = request->problem;
    const int64_t bytes = source_image_bytes(problem) + target_image_bytes(problem);
    const bool large = saturating_product(bytes, problem->target.size[DIM_N]) >= LARGE_JOB_BYTES;
    recipe->passes[0] =
        (pass_t){.kernel = "pool",
                 .units_per_image = units_per_image,
                 .units_per_group = ceil_div(BYTES_PER_GROUP, ceil_div(bytes, units_per_image)),
                 .group_size = 1,
                 .max_groups = request->device->compute_units *
                               (large ? GROUPS_PER_CORE_WHEN_LARGE : GROUPS_PER_CORE)};
}

void plan_working_memory(const request_t *request, recipe_t *recipe, int64_t vectors)
{
    const int64_t vector_bytes = (int64_t)recipe->lanes * problem_sum_size(request->problem);
    const int64_t room = working_room(request) / vector_bytes;
    APPEND(recipe->defines, " -DCLPOOL_LOCAL_VECTORS=%d", vectors <= room ? (int)room : 0);
    if (vectors <= room)
        return;
    /* Only items that have work get a share, and only as many as fit in one buffer. */
    const clpool_profile *device = request->device;
    const int64_t share = vectors * vector_bytes;
    const int64_t fitting = device->max_buffer > 0 ? (device->max_buffer - CACHE_LINE_BYTES) / share
                                                   : device->compute_units;
    recipe->passes[0].max_groups = clamp64(fitting, 1, device->compute_units);
    const int64_t items = pass_work_items(&recipe->passes[0], request->problem->target.size[DIM_N]);
    recipe->scratch_bytes = items * share + CACHE_LINE_BYTES;
}

/* The batch plays no part in the split, so that an image gives the same bits in any batch. */
void plan_parts(const request_t *request, recipe_t *recipe, int64_t units_per_image)
{
    const problem_t *problem = request->problem;
    const int64_t unit_bytes = source_image_bytes(problem) / units_per_image;
    int64_t parts = 1;
    if (!problem->backward && unit_bytes >= SPLIT_FROM_BYTES &&
        problem_taps(problem) >= SPLIT_FROM_TAPS)
        parts = min64(ceil_div(request->device->compute_units * 2, units_per_image), MOST_PARTS);
    APPEND(recipe->defines, " -DCLPOOL_SPLIT=%d", parts > 1);
    recipe->tiling[SLOT_PARTS] = (int)parts;
    plan_launch(request, recipe, units_per_image * parts);
    if (parts == 1)
        return;
    recipe->passes[1] = (pass_t){"add_parts", 1, 1, 1, 1};
    recipe->scratch_bytes = view_elements(&problem->target) * parts * problem_sum_size(problem);
}
