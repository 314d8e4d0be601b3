/* Runs on host memory: which bytes they touch, what they copy, and that addresses change no result.
 * $CLPOOL_TEST_DRIVER_COPIES says that copying_driver.c is preloaded. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for RTLD_NEXT and MAP_ANONYMOUS
#include "reference/reference.h"
#include "reference/trial.h"
#include "support/job.h"
#include "support/support.h"
#include "support/tensors.h"
#include "transfer/lending.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define REAL(function) (__extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function))

/* A whole number of pages on any system, in bytes and in floats. */
#define BLOCK_BYTES ((size_t)65536)
#define BLOCK_FLOATS ((int64_t)(BLOCK_BYTES / sizeof(float)))

/* The buffers that a thread has made, which are of `memory` or else of other bytes. */
static _Thread_local struct {
    const char *memory;
    size_t size, other_bytes;
    bool is_pinned; /* for writing, as by Intel's GPU driver, so that a read-only mapping fails */
} watched;

/* That driver then falls back on a copy, but only of a buffer that nobody may write. */
static bool may_be_read_only_memory(cl_mem_flags flags)
{
    return (flags & CL_MEM_READ_ONLY) && (flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS));
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *code)
{
    if ((uintptr_t)host - (uintptr_t)watched.memory >= watched.size) {
        watched.other_bytes += size;
    } else if (watched.is_pinned && !may_be_read_only_memory(flags)) {
        *code = CL_OUT_OF_HOST_MEMORY;
        return NULL;
    }
    return REAL(clCreateBuffer)(context, flags, size, host, code);
}

static bool driver_copies(void)
{
    return getenv("CLPOOL_TEST_DRIVER_COPIES") != NULL;
}

/* Memory that faults when it is touched, until it is opened with mprotect(). */
static char *reserve(size_t bytes)
{
    char *memory = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(memory, MAP_FAILED);
    watched.memory = memory;
    watched.size = bytes;
    return memory;
}

static void protect(char *memory, size_t bytes, int access)
{
    ck_assert_int_eq(mprotect(memory, bytes, access), 0);
}

static clpool_plan *plan_of(const clpool_desc *desc, const char *kernels)
{
    const clpool_plan_params params = {.binding = CLPOOL_RUNTIME, .kernels = kernels};
    clpool_plan *plan;
    ASSERT_OK(clpool_plan_create(test_context(), desc, &params, &plan, &failure));
    return plan;
}

static void assert_right(const clpool_plan *plan, const void *input, const void *output)
{
    ck_assert_msg(
        reference_check(clpool_plan_resolved(plan), CLPOOL_FORWARD, input, output, &failure), "%s",
        failure.message);
}

START_TEST(a_driver_that_copies_is_told_from_one_that_does_not)
{
    const bool is_cpu = clpool_context_device(test_context())->profile.type == CL_DEVICE_TYPE_CPU;
    ck_assert_int_eq(driver_works_in_place(test_context()), is_cpu && !driver_copies());
}
END_TEST

static clpool_status run_whole(void *plan, const void *input, void *output, clpool_error *error)
{
    return clpool_run(plan, input, output, 0, error);
}

START_TEST(any_strides_and_addresses_give_right_results)
{
    const clpool_desc modes = {.divisor = CLPOOL_EXCLUDE_PAD, .empty = CLPOOL_ZERO};
    clpool_plan_params params = shared_programs("generic", (clpool_direction)_i);
    params.aligned = false;
    rng r = test_seed();
    for (int i = 0; i < 200; i++) {
        const clpool_desc desc = random_layer(&r, &modes);
        clpool_plan *plan;
        ASSERT_OK(clpool_plan_create(test_context(), &desc, &params, &plan, &failure));
        ck_assert_msg(
            trial_run_on_host(plan, &params, (host_runner){run_whole, plan}, &r, &failure), "%s",
            failure.message);
        clpool_plan_destroy(&plan);
    }
}
END_TEST

typedef struct {
    clpool_plan *plan;
    const float *input;
    float *output;
    clpool_status status;
} slice_t;

static void *pool_slice(void *argument)
{
    slice_t *slice = argument;
    slice->status = clpool_run(slice->plan, slice->input, slice->output, 0, NULL);
    return NULL;
}

START_TEST(two_threads_fill_the_channel_halves_of_one_array)
{
    const clpool_desc desc = {.layout = CLPOOL_CHANNELS_LAST,
                              .ndim = 4,
                              .shape = {2, 16, 16, 16},
                              .kernel = {2, 2},
                              .output_strides = {8 * 8 * 32, 8 * 32, 32, 1}};
    const size_t bytes = 2 * 8 * 8 * 32 * sizeof(float);
    float *input = random_tensor(CLPOOL_FLOAT32, resolved(&desc).input_elements, &(rng){1});
    float *both = aligned_alloc(4096, bytes);
    clpool_plan *plan = plan_of(&desc, "generic");
    for (int run = 0; run < 50; run++) {
        memset(both, 0, bytes);
        slice_t halves[] = {{plan, input, both, CLPOOL_OK}, {plan, input, both + 16, CLPOOL_OK}};
        pthread_t thread;
        ck_assert_int_eq(pthread_create(&thread, NULL, pool_slice, &halves[0]), 0);
        pool_slice(&halves[1]);
        pthread_join(thread, NULL);
        for (int i = 0; i < 2; i++) {
            ck_assert_int_eq(halves[i].status, CLPOOL_OK);
            assert_right(plan, input, halves[i].output);
        }
    }
    clpool_plan_destroy(&plan);
    free(both);
    free(input);
}
END_TEST

/* Each image of the input, and of the output after it, is one short row, 8 MiB from the next. The
 * input is read-only, and all else faults. */
START_TEST(a_crop_costs_its_own_bytes_and_its_gaps_are_not_touched)
{
    const int64_t pitch = 128 * BLOCK_FLOATS;
    const clpool_desc desc = {.ndim = 3,
                              .shape = {8, 1, 100},
                              .kernel = {2},
                              .input_strides = {pitch, 100, 1},
                              .output_strides = {pitch, 50, 1}};
    clpool_plan *plan = plan_of(&desc, "generic");
    const bool in_place = driver_works_in_place(test_context());
    const size_t bytes = 8 * (size_t)pitch * sizeof(float);
    char *memory = reserve(bytes);
    float *input = (float *)memory + _i % 3;
    float *output = input + 2 * BLOCK_FLOATS;
    for (int64_t n = 0; n < 8; n++) {
        char *image = memory + n * pitch * (int64_t)sizeof(float);
        protect(image, BLOCK_BYTES, PROT_READ | PROT_WRITE);
        for (int64_t w = 0; w < 100; w++)
            input[n * pitch + w] = (float)(n + w);
        protect(image, BLOCK_BYTES, PROT_READ);
        protect(image + 2 * BLOCK_BYTES, BLOCK_BYTES, PROT_READ | PROT_WRITE);
    }
    watched.other_bytes = 0;
    const clpool_run_params params = {
        .input = input, .output = output, .piece_bytes = _i < 3 ? 0 : 1000};
    ASSERT_OK(clpool_run_with(plan, &params, &failure));
    ck_assert_uint_le(watched.other_bytes, in_place ? 0 : 8 * 150 * sizeof(float));
    assert_right(plan, input, output);
    munmap(memory, bytes);
    clpool_plan_destroy(&plan);
}
END_TEST

/* The windows lie in the first and the last block of a dense, read-only input. Where the driver
 * works in place, the block between them faults, and so would any copy. */
START_TEST(a_read_only_input_at_any_address_is_not_copied)
{
    const clpool_desc desc = {.type = CLPOOL_UINT8,
                              .ndim = 3,
                              .shape = {1, 1, 2 * BLOCK_BYTES + 2},
                              .kernel = {2},
                              .stride = {2 * BLOCK_BYTES}};
    clpool_plan *plan = plan_of(&desc, "generic");
    const bool in_place = driver_works_in_place(test_context());
    char *memory = reserve(4 * BLOCK_BYTES);
    protect(memory, 4 * BLOCK_BYTES, PROT_READ | PROT_WRITE);
    memset(memory, 7, 3 * BLOCK_BYTES);
    protect(memory, 3 * BLOCK_BYTES, PROT_READ);
    protect(memory + BLOCK_BYTES, BLOCK_BYTES, in_place ? PROT_NONE : PROT_READ);
    watched.other_bytes = 0;
    for (size_t shift = 0; shift <= 128; shift++) {
        char *output = memory + 3 * BLOCK_BYTES + shift;
        memset(output, 0, 3);
        ASSERT_OK(clpool_run(plan, memory + shift, output, 0, &failure));
        ck_assert_mem_eq(output, "\7\7", 3);
    }
    ck_assert(!in_place || watched.other_bytes == 0);
    munmap(memory, 4 * BLOCK_BYTES);
    clpool_plan_destroy(&plan);
}
END_TEST

/* Whole, and in pieces. Only the output is given a buffer of other bytes, so the input is lent. */
START_TEST(a_read_only_input_is_lent_to_an_integrated_gpu)
{
    const clpool_desc desc = {.ndim = 3, .shape = {2, 1, BLOCK_FLOATS / 2}, .kernel = {2}};
    const clpool_plan_params generic = {.binding = CLPOOL_RUNTIME, .kernels = "generic"};
    clpool_context *context;
    clpool_plan *plan;
    ASSERT_OK(clpool_context_create(NULL, &context, &failure));
    ASSERT_OK(clpool_plan_create(context, &desc, &generic, &plan, &failure));
    context->device.profile.type = CL_DEVICE_TYPE_GPU;
    context->device.profile.shares_host_memory = true;
    float *values = random_tensor(CLPOOL_FLOAT32, BLOCK_FLOATS, &(rng){test_seed()});
    float output[BLOCK_FLOATS / 2];
    char *input = reserve(BLOCK_BYTES);
    protect(input, BLOCK_BYTES, PROT_READ | PROT_WRITE);
    memcpy(input, values, BLOCK_BYTES);
    protect(input, BLOCK_BYTES, PROT_READ);
    watched.other_bytes = 0;
    watched.is_pinned = true;
    const clpool_run_params params = {
        .input = input, .output = output, .piece_bytes = _i ? BLOCK_BYTES / 2 : 0};
    const clpool_status status = clpool_run_with(plan, &params, &failure);
    watched.is_pinned = false;
    ASSERT_OK(status);
    ck_assert_uint_eq(watched.other_bytes, sizeof output);
    assert_right(plan, values, output);
    munmap(input, BLOCK_BYTES);
    free(values);
    clpool_plan_destroy(&plan);
    clpool_context_destroy(&context);
}
END_TEST

START_TEST(addresses_change_no_bit)
{
    const clpool_desc layers[] = {
        {.ndim = 4, .shape = {2, 4, 32, 32}, .adaptive_output = {1, 1}},
        padded_layer,
    };
    const clpool_desc *desc = &layers[_i / 2];
    const clpool_resolved layer = resolved(desc);
    const size_t input_bytes = (size_t)layer.input_elements * sizeof(float);
    const size_t output_bytes = (size_t)layer.output_elements * sizeof(float);
    float *values = random_tensor(CLPOOL_FLOAT32, layer.input_elements, &(rng){test_seed()});
    float *memory = aligned_alloc(4096, 3 * BLOCK_BYTES);
    float *first = memory + 2 * BLOCK_FLOATS;
    clpool_plan *plan = plan_of(desc, _i % 2 ? "gpu" : "cpu");
    ASSERT_OK(clpool_run(plan, values, first, 0, &failure));
    assert_right(plan, values, first);
    for (int shifts = 0; shifts < 17 * 17; shifts++) {
        float *input = memcpy(memory + shifts / 17, values, input_bytes);
        float *output = memset(memory + BLOCK_FLOATS + shifts % 17, 0, output_bytes);
        ASSERT_OK(clpool_run(plan, input, output, 0, &failure));
        ck_assert_mem_eq(output, first, output_bytes);
    }
    clpool_plan_destroy(&plan);
    free(memory);
    free(values);
}
END_TEST

START_TEST(a_plan_that_was_promised_scratch_runs_without_any)
{
    job j = scratch_job(true);
    float output[2];
    ASSERT_OK(clpool_run(j.plan, j.input, output, 0, &failure));
    assert_right(j.plan, j.input, output);
    job_destroy(&j);
}
END_TEST

START_TEST(a_one_shot_call_on_a_new_shape_compiles_nothing)
{
    clpool_desc desc = {.ndim = 3, .shape = {1, 1, 1 << 26}, .kernel = {2}, .stride = {1 << 20}};
    char *input = reserve((size_t)5 << 26);
    protect(input, (size_t)5 << 26, PROT_READ);
    float output[65];
    const clpool_plan_params params = {.kernels = "generic"};
    ASSERT_OK(clpool_pool(test_context(), &desc, &params, input, output, &failure));
    const int64_t builds = clpool_context_cache_stats(test_context()).source_builds;
    desc.shape[2] += 2;
    ASSERT_OK(clpool_pool(test_context(), &desc, &params, input, output, &failure));
    ck_assert_int_eq(clpool_context_cache_stats(test_context()).source_builds, builds);
    munmap(input, (size_t)5 << 26);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_driver_that_copies_is_told_from_one_that_does_not);
    tcase_add_loop_test(tests, any_strides_and_addresses_give_right_results, 0, 2);
    tcase_add_test(tests, two_threads_fill_the_channel_halves_of_one_array);
    tcase_add_loop_test(tests, a_crop_costs_its_own_bytes_and_its_gaps_are_not_touched, 0, 6);
    tcase_add_test(tests, a_read_only_input_at_any_address_is_not_copied);
    tcase_add_loop_test(tests, a_read_only_input_is_lent_to_an_integrated_gpu, 0, 2);
    tcase_add_loop_test(tests, addresses_change_no_bit, 0, 4);
    tcase_add_test(tests, a_plan_that_was_promised_scratch_runs_without_any);
    tcase_add_test(tests, a_one_shot_call_on_a_new_shape_compiles_nothing);
}
