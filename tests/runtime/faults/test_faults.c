/* Each scenario runs over and over, with one more of its OpenCL calls and allocations let through
 * before one fails. It must give the right result or a clean error, and keep nothing. */
#include "ledger.h"
#include "reference/pixels.h"
#include "run/context.h"
#include "support/job.h"
#include "support/support.h"
#include "support/tensors.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define THEN(status, call) ((status) = (status) == CLPOOL_OK ? (call) : (status))

#define BLOB "faults.blob"
#define IMAGE "faults.cl"
#define CACHE "faults-cache"
#define LONG_WAIT_LIST 40

/* What scenarios start from. They assert nothing, since Check allocates. */
static struct {
    clpool_desc desc;
    clpool_plan_params params;
    clpool_context_params context;
    size_t piece_bytes;
    float *input, *output;
    job job;
    cl_event earlier;
} given;

static clpool_status run_plan(clpool_context *context)
{
    clpool_plan *plan;
    const clpool_run_params run = {
        .input = given.input, .output = given.output, .piece_bytes = given.piece_bytes};
    clpool_status status = clpool_plan_create(context, &given.desc, &given.params, &plan, &failure);
    THEN(status, clpool_run_with(plan, &run, &failure));
    clpool_plan_destroy(&plan);
    return status;
}

static clpool_status in_a_warm_context(void)
{
    return run_plan(test_context());
}

static clpool_status in_a_new_context(void)
{
    clpool_context *context;
    clpool_status status = clpool_context_create(&given.context, &context, &failure);
    THEN(status, run_plan(context));
    clpool_context_destroy(&context);
    return status;
}

static clpool_status plan_in_a_new_context(void)
{
    clpool_context *context;
    clpool_plan *plan = NULL;
    clpool_status status = clpool_context_create(&given.context, &context, &failure);
    THEN(status, clpool_plan_create(context, &given.desc, &given.params, &plan, &failure));
    clpool_plan_destroy(&plan);
    clpool_context_destroy(&context);
    return status;
}

static clpool_status in_a_group(void)
{
    clpool_context *const twice[] = {test_context(), test_context()};
    const clpool_group_params members = {.contexts = twice, .context_count = 2};
    const clpool_run_params run = {.input = given.input, .output = given.output};
    clpool_group *group;
    clpool_group_plan *plan = NULL;
    clpool_status status = clpool_group_create(&members, &group, &failure);
    THEN(status, clpool_group_plan_create(group, &given.desc, &given.params, CLPOOL_SPLIT_ALWAYS,
                                          &plan, &failure));
    THEN(status, clpool_group_run(plan, &run, &failure));
    clpool_group_plan_destroy(&plan);
    clpool_group_destroy(&group);
    return status;
}

static clpool_status open_all_devices(void)
{
    clpool_group *group;
    const clpool_status status = clpool_group_create(NULL, &group, &failure);
    clpool_group_destroy(&group);
    return status;
}

static clpool_status enqueue_twice(void)
{
    cl_event waits[LONG_WAIT_LIST];
    for (int i = 0; i < LONG_WAIT_LIST; i++)
        waits[i] = given.earlier;
    clpool_enqueue_params params = given.job.enqueue;
    params.wait_list = waits;
    clpool_plan *plan;
    clpool_status status =
        clpool_plan_create(test_context(), &given.desc, &given.params, &plan, &failure);
    for (int i = 0; i < 2; i++, params.wait_count = LONG_WAIT_LIST) {
        cl_event done;
        params.event = &done;
        if (THEN(status, clpool_enqueue(plan, &params, &failure)) == CLPOOL_OK)
            clReleaseEvent(done);
    }
    clpool_plan_destroy(&plan);
    return status;
}

static clpool_status execute(void)
{
    clpool_plan *plan;
    clpool_status status =
        clpool_plan_create(test_context(), &given.desc, &given.params, &plan, &failure);
    THEN(status, clpool_execute(plan, &given.job.enqueue, &failure));
    clpool_plan_destroy(&plan);
    return status;
}

static clpool_status save(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    const bool written = file && fwrite(bytes, 1, size, file) == size;
    return file && fclose(file) == 0 && written ? CLPOOL_OK : CLPOOL_IO_ERROR;
}

static clpool_status precompile(void)
{
    clpool_blob blob;
    clpool_status status = clpool_precompile(
        test_context(), &(clpool_blob_layer){given.desc, given.params}, 1, &blob, &failure);
    THEN(status, save(BLOB, blob.bytes, blob.size));
    free(blob.bytes);
    return status;
}

static clpool_status generate_image(void)
{
    const clpool_fpga_layer layer = {.name = "pool", .desc = given.desc};
    clpool_fpga_design design = {0};
    clpool_status status =
        clpool_fpga_generate(&layer, 1, &(clpool_fpga_params){.lanes = 1}, &design, &failure);
    THEN(status, save(IMAGE, design.source, strlen(design.source)));
    clpool_fpga_design_release(&design);
    return status;
}

static clpool_status describe(void)
{
    clpool_desc desc = {.type = CLPOOL_INT8, .ndim = 3, .shape = {1, 1, 8}};
    const char *const arguments[] = {"kernel=2", "scale=0.5", NULL};
    char *source = NULL;
    clpool_status status = clpool_desc_parse(&desc, NULL, arguments, &failure);
    THEN(status, clpool_variant_source("generic_gather", &source, &failure));
    free(source);
    return status;
}

static clpool_status tune(void)
{
    clpool_tuned tuned;
    return clpool_tune(test_context(), &given.desc, &given.params, NULL, &tuned, &failure);
}

static int lowest_free_descriptor(void)
{
    const int descriptor = open("/dev/null", O_RDONLY);
    close(descriptor);
    return descriptor;
}

static cl_uint context_references(void)
{
    cl_uint references = 0;
    clFinish(clpool_context_queue(test_context()));
    clGetContextInfo(clpool_context_cl(test_context()), CL_CONTEXT_REFERENCE_COUNT,
                     sizeof references, &references, NULL);
    return references;
}

/* Every object of a context holds a reference to it. The runtime's threads drop theirs late. */
static void assert_context_references(cl_uint most)
{
    for (int i = 0; i < 10000 && context_references() > most; i++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    ck_assert_uint_le(context_references(), most);
}

/* Says whether the scenario got as far as that call. */
static bool try_failing(clpool_status (*scenario)(void), bool pools, int call)
{
    const clpool_resolved layer = resolved(&given.desc);
    memset(given.output, 0xff, (size_t)layer.output_elements * sizeof(float));
    failure = (clpool_error){0};
    ledger_open(call);
    const clpool_status status = scenario();
    const ledger_report report = ledger_close();
    const char *failed = report.failed ? report.failed : "nothing";
    ck_assert_msg(!report.unbalanced, "after call %d, %s, failed, %s was left unbalanced", call,
                  failed, report.unbalanced);
    ck_assert_msg(
        status == CLPOOL_OK || (report.failed && failure.status == status && failure.message[0]),
        "call %d, %s, gave %s: %s", call, failed, clpool_status_name(status), failure.message);
    ck_assert_msg(status != CLPOOL_OK || !pools ||
                      reference_check(&layer, CLPOOL_FORWARD, given.input, given.output, &failure),
                  "call %d, %s, went unreported: %s", call, failed, failure.message);
    return report.failed;
}

/* `sparsity` is 0 to fail every call. Otherwise the step grows by one with each that many calls. */
static void fail_in_turn(clpool_status (*scenario)(void), bool pools, int sparsity)
{
    ASSERT_OK(scenario());
    const cl_uint references = context_references();
    const int descriptor = lowest_free_descriptor();
    int call = 0;
    while (try_failing(scenario, pools, call))
        call += sparsity ? 1 + call / sparsity : 1;
    ck_assert_int_gt(call, 0);
    assert_context_references(references);
    ck_assert_int_eq(lowest_free_descriptor(), descriptor);
}

static void set_up(void)
{
    rng r = test_seed();
    memset(&given, 0, sizeof given);
    given.desc = padded_layer;
    given.params = shared_programs("generic", CLPOOL_FORWARD);
    given.context.context = clpool_context_cl(test_context());
    given.input = random_tensor(CLPOOL_FLOAT32, resolved(&padded_layer).input_elements, &r);
    given.output = constant_tensor(CLPOOL_FLOAT32, resolved(&padded_layer).output_elements, 0);
    test_context()->device.profile.shares_host_memory = true;
    test_context()->device.profile.max_buffer = 1 << 27;
}

static void tear_down(void)
{
    free(given.input);
    free(given.output);
}

START_TEST(describing_and_opening_devices)
{
    fail_in_turn(describe, false, 0);
    fail_in_turn(open_all_devices, false, 0);
}
END_TEST

START_TEST(running_whole_and_in_pieces)
{
    test_context()->device.profile.shares_host_memory = _i % 2;
    if (_i >= 2) {
        given.desc.shape[0] = given.desc.shape[1] = 1;
        given.desc.shape[2] = 20;
        given.piece_bytes = 900;
    }
    fail_in_turn(in_a_warm_context, true, 0);
}
END_TEST

/* Such a driver is lent aligned memory, and its results are mapped. */
START_TEST(lending_to_a_driver_that_may_copy)
{
    static _Alignas(64) float output[3 * 4 * 9 * 21];
    float *own = given.output;
    const cl_device_type type = test_context()->device.profile.type;
    given.output = output;
    test_context()->device.profile.type = CL_DEVICE_TYPE_GPU;
    fail_in_turn(in_a_warm_context, true, 0);
    test_context()->device.profile.type = type;
    given.output = own;
}
END_TEST

START_TEST(summing_a_window_in_parts)
{
    given.desc = (clpool_desc){.ndim = 3, .shape = {1, 1, 100}, .adaptive_output = {1}};
    test_context()->device.profile.max_buffer = 256;
    fail_in_turn(in_a_warm_context, true, 0);
}
END_TEST

START_TEST(enqueueing_with_scratch_and_a_long_wait_list)
{
    given.job = scratch_job(false);
    clpool_profile wide = test_context()->device.profile;
    wide.compute_units = 64;
    given.desc = given.job.layer.desc;
    given.params.kernels = clpool_plan_choice(given.job.plan)->variant;
    given.params.profile = &wide;
    clEnqueueMarkerWithWaitList(test_context()->queue, 0, NULL, &given.earlier);
    fail_in_turn(enqueue_twice, false, 0);
    fail_in_turn(execute, false, 0);
    assert_job_done(&given.job);
    clReleaseEvent(given.earlier);
    job_destroy(&given.job);
}
END_TEST

START_TEST(planning_and_enqueueing_with_an_image2d)
{
    given.job = plain_job();
    given.params.input_packing = CLPOOL_MNN_IMAGE2D;
    const clpool_resolved layer = resolved(&given.desc);
    const packed_tensor packed = {CLPOOL_MNN_IMAGE2D, layer.desc.layout,
                                  layout_read(&layer, CLPOOL_FORWARD)};
    clReleaseMemObject(given.job.enqueue.input);
    given.job.enqueue.input = pixels_upload(test_context(), &packed, given.job.input);
    clEnqueueMarkerWithWaitList(test_context()->queue, 0, NULL, &given.earlier);
    fail_in_turn(enqueue_twice, false, 0);
    assert_job_done(&given.job);
    if (full_run())
        fail_in_turn(plan_in_a_new_context, false, 0);
    clReleaseEvent(given.earlier);
    job_destroy(&given.job);
}
END_TEST

START_TEST(compiling)
{
    SKIP_UNLESS_FULL_RUN();
    fail_in_turn(in_a_new_context, true, 0);
}
END_TEST

START_TEST(loading_from_the_cache)
{
    SKIP_UNLESS_FULL_RUN();
    given.context.cache_dir = CACHE;
    fail_in_turn(in_a_new_context, true, 0);
}
END_TEST

START_TEST(making_and_loading_a_blob)
{
    fail_in_turn(precompile, false, 0);
    given.context.blob = BLOB;
    given.context.no_compile = true;
    fail_in_turn(in_a_new_context, true, 0);
}
END_TEST

START_TEST(generating_and_loading_an_fpga_image)
{
    SKIP_UNLESS_FULL_RUN();
    fail_in_turn(generate_image, false, 0);
    given.context.image = IMAGE;
    given.params.kernels = NULL;
    fail_in_turn(in_a_new_context, true, 0);
}
END_TEST

START_TEST(running_on_a_group)
{
    fail_in_turn(in_a_group, true, 0);
}
END_TEST

/* Its timing loops make the same few calls thousands of times. */
START_TEST(tuning)
{
    SKIP_UNLESS_FULL_RUN();
    fail_in_turn(tune, false, 100);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, describing_and_opening_devices);
    tcase_add_loop_test(tests, running_whole_and_in_pieces, 0, 4);
    tcase_add_test(tests, lending_to_a_driver_that_may_copy);
    tcase_add_test(tests, summing_a_window_in_parts);
    tcase_add_test(tests, enqueueing_with_scratch_and_a_long_wait_list);
    tcase_add_test(tests, planning_and_enqueueing_with_an_image2d);
    tcase_add_test(tests, making_and_loading_a_blob);
    tcase_add_test(tests, running_on_a_group);
    tcase_add_test(tests, compiling);
    tcase_add_test(tests, loading_from_the_cache);
    tcase_add_test(tests, generating_and_loading_an_fpga_image);
    tcase_add_test(tests, tuning);
}
