/* An enqueue never compiles, allocates or waits, and no compile blocks one. The OpenCL calls that
 * would are defined here, ahead of the loader's, so that they can be watched. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for RTLD_NEXT
#include "support/job.h"
#include "support/support.h"

#include <dlfcn.h>
#include <unistd.h>

static int slow_calls;
static const job *enqueue_during_build;

/* Counts the call, and gives the loader's own function. */
#define LOADERS(name) (slow_calls++, __extension__(__typeof__(name) *) dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *data)
{
    const job *j = enqueue_during_build;
    enqueue_during_build = NULL;
    if (j) {
        job cached = plain_job();
        job_destroy(&cached);
        ASSERT_OK(clpool_enqueue(j->plan, &j->enqueue, &failure));
        assert_job_done(j);
    }
    return LOADERS(clBuildProgram)(program, count, devices, options, notify, data);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *code)
{
    return LOADERS(clCreateBuffer)(context, flags, size, host, code);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *code)
{
    return LOADERS(clCreateKernel)(program, name, code);
}

cl_int clFinish(cl_command_queue queue)
{
    return LOADERS(clFinish)(queue);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    return LOADERS(clWaitForEvents)(count, events);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void check_enqueues(job j)
{
    ck_assert_int_gt(slow_calls, 0);
    slow_calls = 0;
    for (int i = 0; i < 2; i++)
        ASSERT_OK(clpool_enqueue(j.plan, &j.enqueue, &failure));
    ck_assert_int_eq(slow_calls, 0);
    assert_job_done(&j);
    job_destroy(&j);
}

START_TEST(an_enqueue_makes_no_slow_call)
{
    check_enqueues(plain_job());
    check_enqueues(scratch_job(false));
}
END_TEST

/* A lock held across the build would deadlock here, and the alarm would end the test. */
START_TEST(a_compile_blocks_no_enqueue_and_no_cached_plan)
{
    job ready = plain_job();
    enqueue_during_build = &ready;
    alarm(600);
    job fresh =
        job_create(test_context(), &padded_layer,
                   &(clpool_plan_params){.binding = CLPOOL_SPECIALISED, .kernels = "generic"});
    alarm(0);
    ck_assert_ptr_null(enqueue_during_build);
    job_destroy(&fresh);
    job_destroy(&ready);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_enqueue_makes_no_slow_call);
    tcase_add_test(tests, a_compile_blocks_no_enqueue_and_no_cached_plan);
}
