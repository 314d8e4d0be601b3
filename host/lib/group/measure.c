/* Timing a layer on each device of a group, from host memory to host memory. */
#include "base/error.h"
#include "base/numbers.h"
#include "group/plan.h"
#include "host/timing.h"
#include "run/device.h"

#include <stdlib.h>
#include <string.h>

/* A sample is large enough to outgrow a CPU's caches if the batch does. A layer whose single image
 * passes the limit is not timed. */
#define SAMPLE_BYTES (64 << 20)
#define MOST_SAMPLE_BYTES (256 << 20)

/* A first run may compile, so it only tells how long to time for: so many more, or this long. */
#define RUNS 3
#define ENOUGH_SECONDS 0.25

/* A device that failed is given this time for each image, so that it is the last resort. */
#define FAILED_SECONDS 1e6

/* A call on so many images, with no memory yet. */
static host_call_t sample_call(const problem_t *problem, int64_t images)
{
    static const clpool_run_params params = {0};
    host_call_t call = {{NULL, problem->source, problem_source_size(problem)},
                        {NULL, problem->target, problem_target_size(problem)},
                        &params};
    call.source.view.size[DIM_N] = call.target.view.size[DIM_N] = images;
    return call;
}

static int64_t sample_bytes(const problem_t *problem, int64_t images)
{
    const host_call_t call = sample_call(problem, images);
    return tensor_bytes(&call.source) + tensor_bytes(&call.target);
}

/* The images in the sample. It is 0 if the layer is empty, or too large to time. */
static int64_t sample_images(const problem_t *problem, int64_t devices)
{
    if (view_elements(&problem->target) == 0)
        return 0;
    int64_t images =
        min64(max64(SAMPLE_BYTES / sample_bytes(problem, 1), devices), problem->target.size[DIM_N]);
    while (images > 0 && sample_bytes(problem, images) > MOST_SAMPLE_BYTES)
        images /= 2;
    return images;
}

/* A call on one member alone, or with `shares` on all of them together. */
typedef struct {
    clpool_group_plan *plan;
    size_t member;
    const int64_t *shares;
    const host_call_t *call;
} timed_call_t;

static bool run_once(void *state)
{
    const timed_call_t *t = state;
    clpool_error failure;
    if (t->shares)
        return group_plan_run_shares(t->plan, t->call, t->shares, &failure) == CLPOOL_OK;
    if (run_on_host(t->plan->members[t->member].plan, t->call, &failure) == CLPOOL_OK)
        return true;
    group_plan_note_failure(t->plan, t->member, &failure);
    return false;
}

/* Negative if it fails. */
static double time_call(timed_call_t call)
{
    const double seconds = RUNS * time_calls(run_once, &call, 0);
    return seconds < 0
               ? seconds
               : time_calls(run_once, &call, seconds < ENOUGH_SECONDS ? seconds : ENOUGH_SECONDS);
}

static speed_t time_member(clpool_group_plan *plan, size_t member, const host_call_t *sample)
{
    const int64_t images = sample->target.view.size[DIM_N];
    const host_call_t one_image = host_call_images(sample, 0, 1);
    const double all = time_call((timed_call_t){plan, member, NULL, sample});
    const double one =
        all >= 0 && images > 1 ? time_call((timed_call_t){plan, member, NULL, &one_image}) : all;
    if (one < 0)
        return (speed_t){.per_image = FAILED_SECONDS};
    /* Noise can put the line through the two times below zero, or tilt it the wrong way. */
    const double slope = images > 1 ? (all - one) / (double)(images - 1) : 0;
    if (slope <= 0 || slope >= one)
        return (speed_t){.per_image = (all + 1e-9) / (double)images};
    return (speed_t){one - slope, slope};
}

static void time_members(clpool_group_plan *plan, const host_call_t *sample)
{
    speeds_t *speeds = &plan->speeds;
    speeds_t healthy = *speeds;
    for (size_t i = 0; i < speeds->count; i++) {
        if (plan->members[i].plan)
            speeds->devices[i] = time_member(plan, i, sample);
        healthy.devices[i] = plan->members[i].failures ? (speed_t){0} : speeds->devices[i];
    }
    plan->timed = true;
    const int64_t images = sample->target.view.size[DIM_N];
    if (plan->split != CLPOOL_SPLIT_IF_FASTER || images < 2 ||
        speeds_fastest(&healthy, 1) == healthy.count)
        return;
    int64_t shares[CLPOOL_MAX_GROUP_DEVICES];
    const double predicted = speeds_share_out(&healthy, images, CLPOOL_SPLIT_ALWAYS, shares);
    const double taken = time_call((timed_call_t){plan, 0, shares, sample});
    speeds->contention = taken > predicted ? taken / predicted : 1;
}

/* Returns the block, for the caller to free(). Its pages are touched, as a real tensor's are. */
static char *allocate_tensor(host_tensor_t *tensor)
{
    const size_t bytes = (size_t)round_up(tensor_bytes(tensor) + 1, 64);
    char *block = aligned_alloc(64, bytes);
    if (block) {
        memset(block, 0, bytes);
        tensor->origin = block - view_extent(&tensor->view).begin * tensor->element_size;
    }
    return block;
}

/* Ranks the members by their kind of device, in case they are not timed, and counts those that can
 * serve. The speeds that it makes up differ so little that a forced split is even. */
static int64_t rank_members(clpool_group_plan *plan)
{
    int64_t serving = 0;
    for (size_t i = 0; i < plan->speeds.count; i++) {
        if (!plan->members[i].plan)
            continue;
        const int64_t merit = device_merit(&plan->members[i].context->device.profile);
        plan->speeds.devices[i].per_image = 1 - (double)merit * 1e-13;
        serving++;
    }
    /* With this much contention no split seems faster, until one has been timed. */
    plan->speeds.contention = CLPOOL_MAX_GROUP_DEVICES;
    return serving;
}

clpool_status group_plan_measure(clpool_group_plan *plan, clpool_error *error)
{
    const problem_t *problem = &group_plan_any(plan)->problem;
    const int64_t serving = rank_members(plan);
    const int64_t images = serving > 1 ? sample_images(problem, serving) : 0;
    if (images == 0)
        return CLPOOL_OK;
    host_call_t sample = sample_call(problem, images);
    char *source = allocate_tensor(&sample.source);
    char *target = allocate_tensor(&sample.target);
    const bool allocated = source && target;
    if (allocated)
        time_members(plan, &sample);
    free(source);
    free(target);
    return allocated ? CLPOOL_OK : OUT_OF_MEMORY(error);
}
