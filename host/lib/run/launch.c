#include "run/launch.h"

#include "base/error.h"
#include "base/numbers.h"
#include "host/timing.h"

/* A wait list this short is extended on the stack. */
#define SHORT_WAIT_LIST 31

/* What it costs to hand a job to a CPU runtime's threads, and to learn that they have done it. */
#define HANDOVER_SECONDS 7e-6

/* A plan's `slowdown` follows its runs on the calling thread. It rises by steps, since any one may
 * have been interrupted, and starts again after so many other runs. */
#define MOST_RISE 1.25
#define RUNS_BETWEEN_TRIALS 512

/* A thread that sleeps on a job wakes about this late, so it polls one that takes no longer. */
#define WAKING_SECONDS 20e-6
#define MOST_POLLING_SECONDS 100e-6

/* Runs after the last user of the plan's own scratch, on whichever queue that was. */
static clpool_status launch_on_own_scratch(clpool_plan *plan, const executable_t *executable,
                                           launch_t launch, clpool_error *error)
{
    cl_event waits[SHORT_WAIT_LIST + 1];
    cl_event marker = NULL;
    if (launch.wait_count > SHORT_WAIT_LIST) {
        TRY(CALL_CL(error, clEnqueueMarkerWithWaitList, launch.queue, launch.wait_count,
                    launch.wait_list, &marker));
        launch.wait_count = 1;
        launch.wait_list = &marker;
    }
    for (cl_uint i = 0; i < launch.wait_count; i++)
        waits[i] = launch.wait_list[i];
    if (plan->scratch_free)
        waits[launch.wait_count++] = plan->scratch_free;
    cl_event *const callers_event = launch.event;
    cl_event done;
    launch.wait_list = launch.wait_count ? waits : NULL;
    launch.scratch = plan->scratch;
    launch.scratch_is_reused = plan->scratch_user == executable;
    plan->scratch_user = NULL;
    launch.event = &done;
    const clpool_status status = executable_launch(executable, &launch, error);
    if (marker)
        clReleaseEvent(marker);
    TRY(status);
    if (plan->scratch_free)
        clReleaseEvent(plan->scratch_free);
    plan->scratch_free = done;
    plan->scratch_user = executable;
    /* Another queue may only wait on an event whose own queue has been flushed. */
    TRY(CALL_CL(error, clFlush, launch.queue));
    if (callers_event) {
        TRY(CALL_CL(error, clRetainEvent, done));
        *callers_event = done;
    }
    return CLPOOL_OK;
}

static cl_int read_state(cl_event event, cl_int *state)
{
    return clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof *state, state, NULL);
}

/* Or the error of asking for it. */
static cl_int event_state(cl_event event)
{
    cl_int state;
    const cl_int code = read_state(event, &state);
    return code == CL_SUCCESS ? state : code;
}

/* Work that has ended orders nothing. If it failed, waiting on it would fail all later work. */
static void forget_finished_scratch_use(clpool_plan *plan)
{
    cl_int state;
    if (plan->scratch_free && read_state(plan->scratch_free, &state) == CL_SUCCESS &&
        state <= CL_COMPLETE) {
        clReleaseEvent(plan->scratch_free);
        plan->scratch_free = NULL;
        plan->scratch_user = state == CL_COMPLETE ? plan->scratch_user : NULL;
    }
}

/* `immediate` is NULL, or a queue to take instead if that needs no wait for the scratch memory.
 * Such a wait would be made under the lock, and hold up other threads' enqueues. */
static clpool_status launch_in_turn(clpool_plan *plan, const executable_t *executable,
                                    launch_t *launch, cl_command_queue immediate,
                                    clpool_error *error)
{
    pthread_mutex_lock(&plan->lock);
    forget_finished_scratch_use(plan);
    if (immediate && !plan->scratch_free)
        launch->queue = immediate;
    const clpool_status status = executable->needs_scratch && !launch->scratch
                                     ? launch_on_own_scratch(plan, executable, *launch, error)
                                     : executable_launch(executable, launch, error);
    pthread_mutex_unlock(&plan->lock);
    return status;
}

clpool_status launch_plan(clpool_plan *plan, const executable_t *executable, launch_t launch,
                          clpool_error *error)
{
    return launch_in_turn(plan, executable, &launch, NULL, error);
}

/* Only an event tells of a command that failed after it was enqueued, and PoCL's clWaitForEvents()
 * does not always pass that on. */
clpool_status finish_commands(cl_command_queue queue, const cl_event *events, cl_uint count,
                              clpool_error *error)
{
    cl_int outcome = clFinish(queue);
    for (cl_uint i = 0; i < count; i++) {
        const cl_int state = event_state(events[i]);
        const cl_int own = state > CL_COMPLETE ? clWaitForEvents(1, &events[i]) : state;
        outcome = outcome ? outcome : own;
    }
    return check_cl(outcome, "the device's work", error);
}

static bool ends_while_polled(cl_command_queue queue, cl_event event)
{
    cl_int state = event_state(event);
    if (state > CL_COMPLETE && clFlush(queue) == CL_SUCCESS) {
        const double deadline = clock_seconds() + MOST_POLLING_SECONDS;
        while (state > CL_COMPLETE && clock_seconds() < deadline)
            state = event_state(event);
    }
    return state == CL_COMPLETE;
}

/* On Intel's runtime, this returns about half a microsecond sooner than clFinish(). */
static bool ends_while_awaited(cl_event event)
{
    return clWaitForEvents(1, &event) == CL_SUCCESS && event_state(event) == CL_COMPLETE;
}

static void learn_slowdown(clpool_plan *plan, double taken_over_expected)
{
    const double next =
        plan->slowdown * (taken_over_expected < MOST_RISE ? taken_over_expected : MOST_RISE);
    plan->slowdown = next > 1 ? (float)next : 1;
}

clpool_status launch_and_wait(clpool_plan *plan, const executable_t *executable, launch_t launch,
                              clpool_error *error)
{
    const clpool_context *context = plan->context;
    const double alone = executable->least_image_seconds * plan->slowdown * (double)launch.batch;
    const int64_t sharers = clamp64(saturating_product(executable->image_units, launch.batch), 1,
                                    max64(context->device.profile.compute_units, 2));
    const double shared = alone / (double)sharers;
    const bool is_quicker_alone = alone > 0 && alone < HANDOVER_SECONDS + shared;
    cl_command_queue immediate =
        is_quicker_alone && launch.wait_count == 0 ? context->shortcuts.immediate_queue : NULL;
    if (immediate && (launch.queue != context->queue || context->queue_is_in_use))
        TRY(CALL_CL(error, clFinish, launch.queue));

    cl_event done = NULL;
    launch.event = &done;
    const double start = clock_seconds();
    clpool_status status = launch_in_turn(plan, executable, &launch, immediate, error);
    if (launch.queue == immediate)
        learn_slowdown(plan, (clock_seconds() - start) / alone);
    else if (++plan->runs_handed_over % RUNS_BETWEEN_TRIALS == 0)
        plan->slowdown = 1;
    if (status != CLPOOL_OK) {
        clFinish(launch.queue);
        return status;
    }

    /* Intel's runtime puts a waiting thread to work, which beats polling. */
    const bool polls = launch.queue == immediate || (!context->shortcuts.immediate_queue &&
                                                     alone > 0 && shared < WAKING_SECONDS);
    if (!(polls && ends_while_polled(launch.queue, done)) && !ends_while_awaited(done))
        status = finish_commands(launch.queue, &done, 1, error);
    clReleaseEvent(done);
    return status;
}
