/* Blocking runs: their results, their order, and which thread and arguments they take. The
 * shortcuts are only on Intel's CPU runtime, where test_intel_runtime.py runs this too. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for RTLD_NEXT
#include "reference/reference.h"
#include "run/plan.h"
#include "support/job.h"
#include "support/support.h"
#include "support/tensors.h"

#include <dlfcn.h>
#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define REAL(function) (__extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function))
#define THREADS 4
#define SKIP_UNLESS_SHORTCUTS()                            \
    SKIP_UNLESS(test_context()->shortcuts.immediate_queue, \
                "this runtime cannot run a kernel on the calling thread")

static _Thread_local cl_command_queue last_queue;
static _Thread_local int buffers_made;
static bool launches_are_slow;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t *offset, const size_t *range, const size_t *group,
                              cl_uint count, const cl_event *waits, cl_event *event)
{
    last_queue = queue;
    if (launches_are_slow)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, range, group, count, waits,
                                        event);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *code)
{
    buffers_made++;
    return REAL(clCreateBuffer)(context, flags, size, host, code);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* The next run is judged by this alone, and not by the machine's speed. */
static void pretend_time(const job *j, double seconds)
{
    j->plan->best.least_image_seconds = seconds;
    j->plan->slowdown = 1;
}

/* Each of plain_job() and scratch_job(), as a small job and as a large one. */
#define JOB_KINDS 4

static job job_of_kind(int kind)
{
    const job j = kind % 2 ? scratch_job(false) : plain_job();
    pretend_time(&j, kind / 2 ? 1 : 1e-12);
    return j;
}

static cl_command_queue new_queue(void)
{
    return clCreateCommandQueue(test_context()->cl, test_context()->device.id, 0, NULL);
}

static void *open_gate_later(void *gate)
{
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    clSetUserEventStatus(gate, CL_COMPLETE);
    return NULL;
}

typedef struct {
    cl_event event;
    pthread_t opener;
} gate_t;

static gate_t closed_gate(void)
{
    gate_t gate = {.event = clCreateUserEvent(test_context()->cl, NULL)};
    ck_assert_int_eq(pthread_create(&gate.opener, NULL, open_gate_later, gate.event), 0);
    return gate;
}

static void assert_was_opened(gate_t gate)
{
    cl_int state = CL_QUEUED;
    clGetEventInfo(gate.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    pthread_join(gate.opener, NULL);
    clReleaseEvent(gate.event);
    ck_assert_int_eq(state, CL_COMPLETE);
}

/* The output is read through another queue, which waits for nothing. */
START_TEST(the_output_is_written_after_earlier_work_and_before_the_call_returns)
{
    job j = job_of_kind(_i % JOB_KINDS);
    const gate_t gate = closed_gate();
    j.enqueue.queue = new_queue();
    j.enqueue.batch = 2;
    j.enqueue.output_offset = 5;
    if (_i < JOB_KINDS) {
        clEnqueueMarkerWithWaitList(j.enqueue.queue, 1, &gate.event, NULL);
    } else {
        j.enqueue.wait_count = 1;
        j.enqueue.wait_list = &gate.event;
    }
    ASSERT_OK(clpool_execute(j.plan, &j.enqueue, &failure));
    assert_job_done(&j);
    assert_was_opened(gate);
    clReleaseCommandQueue(j.enqueue.queue);
    job_destroy(&j);
}
END_TEST

START_TEST(a_run_on_host_memory_follows_what_is_on_the_contexts_queue)
{
    job j = job_of_kind(_i);
    float *input = constant_tensor(CLPOOL_FLOAT32, (int64_t)j.input_count, UNWRITTEN);
    float *output = constant_tensor(CLPOOL_FLOAT32, (int64_t)j.output_count, UNWRITTEN);
    const gate_t gate = closed_gate();
    clEnqueueReadBuffer(clpool_context_queue(test_context()), j.enqueue.input, CL_FALSE, 0,
                        j.input_count * sizeof(float), input, 1, &gate.event, NULL);
    ASSERT_OK(clpool_run(j.plan, input, output, 0, &failure));
    ck_assert_msg(reference_check(&j.layer, CLPOOL_FORWARD, j.input, output, &failure), "%s",
                  failure.message);
    assert_was_opened(gate);
    free(input);
    free(output);
    job_destroy(&j);
}
END_TEST

START_TEST(a_run_waits_for_the_scratch_memory)
{
    job first = job_of_kind(1);
    job second = scratch_job(false);
    const gate_t gate = closed_gate();
    first.enqueue.queue = new_queue();
    first.enqueue.wait_count = 1;
    first.enqueue.wait_list = &gate.event;
    ASSERT_OK(clpool_enqueue(first.plan, &first.enqueue, &failure));
    ASSERT_OK(clpool_execute(first.plan, &second.enqueue, &failure));
    assert_was_opened(gate);
    assert_job_done(&first);
    assert_job_done(&second);
    clReleaseCommandQueue(first.enqueue.queue);
    job_destroy(&first);
    job_destroy(&second);
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    job j = plain_job();
    clpool_enqueue_params params = j.enqueue;
    params.event = &(cl_event){0};
    ASSERT_FAILS(clpool_execute(j.plan, &params, &failure), CLPOOL_INVALID_ARGUMENT, "event");
    ASSERT_FAILS(clpool_execute(j.plan, NULL, &failure), CLPOOL_INVALID_ARGUMENT, "NULL");
    params = j.enqueue;
    params.output_offset = JOB_SLACK + 1;
    ASSERT_FAILS(clpool_execute(j.plan, &params, &failure), CLPOOL_INVALID_BUFFER, "too small");
    params.batch = CLPOOL_EMPTY_BATCH;
    ASSERT_OK(clpool_execute(j.plan, &params, &failure));
    assert_job_untouched(&j);
    job_destroy(&j);
}
END_TEST

START_TEST(a_small_job_takes_the_calling_thread_and_no_buffer)
{
    SKIP_UNLESS_SHORTCUTS();
    job j = job_of_kind(_i);
    float *output = constant_tensor(CLPOOL_FLOAT32, (int64_t)j.output_count, UNWRITTEN);
    for (int run = 0; run < 2; run++) {
        buffers_made = 0;
        ASSERT_OK(clpool_run(j.plan, j.input, output, 0, &failure));
    }
    ck_assert_int_eq(buffers_made, 0);
    ck_assert_ptr_eq(last_queue,
                     _i / 2 ? test_context()->queue : test_context()->shortcuts.immediate_queue);

    /* The kernel must not keep the addresses. */
    free(output);
    ASSERT_OK(clpool_execute(j.plan, &j.enqueue, &failure));
    assert_job_done(&j);
    job_destroy(&j);
}
END_TEST

START_TEST(a_job_that_proves_slow_is_handed_over_and_later_tried_again)
{
    SKIP_UNLESS_SHORTCUTS();
    job j = plain_job();
    pretend_time(&j, 1e-6);
    launches_are_slow = true;
    int alone = 0;
    bool tried_again = false;
    for (int run = 0; run < 1000; run++) {
        ASSERT_OK(clpool_execute(j.plan, &j.enqueue, &failure));
        const bool is_alone = last_queue != test_context()->queue;
        tried_again |= is_alone && alone < run;
        alone += is_alone;
    }
    launches_are_slow = false;
    ck_assert_int_lt(alone, 30);
    ck_assert(tried_again);
    job_destroy(&j);
}
END_TEST

typedef struct {
    job job;
    clpool_plan *plan; /* shared with one other thread */
    int rounding;
    float *expected;
    bool right;
} worker_t;

static void *work(void *argument)
{
    worker_t *w = argument;
    const size_t bytes = (size_t)w->job.layer.output_elements * sizeof(float);
    w->right = fesetround(w->rounding) == 0;
    for (int run = 0; run < 500 && w->right; run++) {
        float *output = calloc(1, bytes);
        w->right = output && clpool_run(w->plan, w->job.input, output, 0, NULL) == CLPOOL_OK &&
                   memcmp(output, w->expected, bytes) == 0 && fegetround() == w->rounding;
        free(output);
    }
    return NULL;
}

/* A kernel on the calling thread must not take over that thread's rounding mode, or change it. */
START_TEST(threads_get_the_bits_of_an_enqueue)
{
    worker_t workers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        worker_t *w = &workers[i];
        *w = (worker_t){.job = job_of_kind(0), .rounding = i % 2 ? FE_UPWARD : FE_TONEAREST};
        w->plan = workers[i / 2 * 2].job.plan;
        w->expected = constant_tensor(CLPOOL_FLOAT32, (int64_t)w->job.output_count, 0);
        ASSERT_OK(clpool_enqueue(w->plan, &w->job.enqueue, &failure));
        assert_job_done(&w->job);
        read_buffer(w->job.enqueue.output, w->expected, w->job.output_count * sizeof(float));
    }
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++) {
        ck_assert_msg(workers[i].right, "thread %d got other bits, or failed", i);
        free(workers[i].expected);
        job_destroy(&workers[i].job);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_output_is_written_after_earlier_work_and_before_the_call_returns,
                        0, 2 * JOB_KINDS);
    tcase_add_loop_test(tests, a_run_on_host_memory_follows_what_is_on_the_contexts_queue, 0,
                        JOB_KINDS);
    tcase_add_test(tests, a_run_waits_for_the_scratch_memory);
    tcase_add_test(tests, bad_arguments_are_refused);
    tcase_add_loop_test(tests, a_small_job_takes_the_calling_thread_and_no_buffer, 0, JOB_KINDS);
    tcase_add_test(tests, a_job_that_proves_slow_is_handed_over_and_later_tried_again);
    tcase_add_test(tests, threads_get_the_bits_of_an_enqueue);
}
