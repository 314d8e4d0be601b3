/* The gpu kernels at the ends of their ranges: huge buffers, and batches that change the launch. */
#include "reference/reference.h"
#include "reference/trial.h"
#include "support/support.h"
#include "support/tensors.h"

#include <stdlib.h>
#include <string.h>

#define FAR ((INT64_C(1) << 31) + 4096)

static const char *const variants[] = {"gpu_direct", "gpu_staged", "gpu_separable", "gpu_reduce",
                                       "gpu_axes"};

static void copy_images(cl_mem buffer, char *images, size_t bytes, bool to_device)
{
    cl_command_queue queue = clpool_context_queue(test_context());
    for (size_t n = 0; n < 2; n++) {
        char *image = images + n * bytes;
        const cl_int code =
            to_device
                ? clEnqueueWriteBuffer(queue, buffer, CL_TRUE, n * FAR, bytes, image, 0, NULL, NULL)
                : clEnqueueReadBuffer(queue, buffer, CL_TRUE, n * FAR, bytes, image, 0, NULL, NULL);
        ck_assert_int_eq(code, CL_SUCCESS);
    }
}

/* Only the pages of the two images are ever touched. */
START_TEST(an_image_past_2_to_the_31_elements_is_pooled)
{
    clpool_desc desc = {.type = CLPOOL_INT8,
                        .ndim = 4,
                        .shape = {2, 1, 20, 24},
                        .kernel = {7, 7},
                        .stride = {1, 1}};
    const clpool_resolved dense = resolved(&desc);
    const size_t bytes = FAR + (size_t)dense.input_elements;
    SKIP_UNLESS(clpool_context_device(test_context())->profile.max_buffer >= (int64_t)bytes,
                "the device has no buffer of 2 GiB");
    memcpy(desc.input_strides, dense.desc.input_strides, sizeof desc.input_strides);
    memcpy(desc.output_strides, dense.desc.output_strides, sizeof desc.output_strides);
    desc.input_strides[0] = desc.output_strides[0] = FAR;
    const clpool_plan_params params = shared_programs(variants[_i], CLPOOL_FORWARD);
    clpool_plan *plan;
    ASSERT_OK(clpool_plan_create(test_context(), &desc, &params, &plan, &failure));

    char *source = random_tensor(desc.type, dense.input_elements, &(rng){1});
    char *target = constant_tensor(desc.type, dense.output_elements, 0);
    const clpool_enqueue_params run = {.input = test_buffer(NULL, bytes),
                                       .output = test_buffer(NULL, bytes)};
    copy_images(run.input, source, (size_t)dense.input_elements / 2, true);
    ASSERT_OK(clpool_enqueue(plan, &run, &failure));
    copy_images(run.output, target, (size_t)dense.output_elements / 2, false);
    ck_assert_msg(reference_check(&dense, CLPOOL_FORWARD, source, target, &failure), "%s",
                  failure.message);
    clReleaseMemObject(run.input);
    clReleaseMemObject(run.output);
    clpool_plan_destroy(&plan);
    free(source);
    free(target);
}
END_TEST

/* Every image is the same one, by a stride of 0. The largest batch has no room for parts at all. */
START_TEST(a_window_is_cut_into_fewer_parts_as_the_batch_grows)
{
    static const int64_t batches[] = {1, 3, 200, 4000};
    clpool_profile wide = clpool_context_device(test_context())->profile;
    wide.compute_units = 132;
    clpool_plan_params params = shared_programs("gpu_reduce", CLPOOL_FORWARD);
    params.profile = &wide;
    clpool_desc desc = {.layout = CLPOOL_CHANNELS_LAST,
                        .ndim = 3,
                        .shape = {batches[3], 4000, 64},
                        .input_strides = {0, 64, 1},
                        .adaptive_output = {1}};
    clpool_plan *plan;
    ASSERT_OK(clpool_plan_create(test_context(), &desc, &params, &plan, &failure));
    ck_assert_uint_gt(clpool_plan_choice(plan)->scratch_bytes, 0);
    ck_assert_uint_le(clpool_plan_choice(plan)->scratch_bytes, 1000000);
    desc.shape[0] = 1;
    const clpool_resolved one = resolved(&desc);
    float *source = random_tensor(desc.type, one.input_elements, &(rng){1});
    const int64_t batch = batches[_i];
    float *runs[2];
    for (int i = 0; i < 2; i++) {
        runs[i] = constant_tensor(desc.type, batch * 64, -1);
        ASSERT_OK(clpool_run(plan, source, runs[i], batch, &failure));
    }
    ck_assert_mem_eq(runs[0], runs[1], (size_t)batch * 64 * sizeof(float));
    ck_assert_msg(reference_check(&one, CLPOOL_FORWARD, source, runs[0], &failure), "%s",
                  failure.message);
    for (int64_t n = 1; n < batch; n++)
        ck_assert_mem_eq(runs[0], runs[0] + n * 64, 64 * sizeof(float));
    clpool_plan_destroy(&plan);
    free(source);
    free(runs[0]);
    free(runs[1]);
}
END_TEST

/* The parts are counted in scratch memory, which a caller's buffer does not start by holding. The
 * last two types have sums of two words. */
START_TEST(a_split_window_is_right_on_dirty_scratch)
{
    static const clpool_type types[] = {CLPOOL_FLOAT32, CLPOOL_FLOAT64, CLPOOL_INT16};
    clpool_profile wide = clpool_context_device(test_context())->profile;
    SKIP_UNLESS(types[_i] != CLPOOL_FLOAT64 || wide.has_float64, "the device has no float64");
    wide.compute_units = 132;
    clpool_plan_params params = shared_programs("gpu_reduce", CLPOOL_FORWARD);
    params.profile = &wide;
    const clpool_desc desc = {.type = types[_i],
                              .layout = CLPOOL_CHANNELS_LAST,
                              .ndim = 3,
                              .shape = {2, 20000, 64},
                              .adaptive_output = {1}};
    const clpool_resolved layer = resolved(&desc);
    clpool_plan *plan;
    ASSERT_OK(clpool_plan_create(test_context(), &desc, &params, &plan, &failure));
    const size_t scratch_bytes = clpool_plan_choice(plan)->scratch_bytes;
    ck_assert_uint_gt(scratch_bytes, 0);
    ck_assert_int_eq(clpool_plan_choice(plan)->launches, 1);

    const size_t size = clpool_type_size(desc.type);
    void *source = random_tensor(desc.type, layer.input_elements, &(rng){1});
    void *dirt = constant_tensor(CLPOOL_INT8, (int64_t)scratch_bytes, 77);
    double target[2 * 64] = {0};
    const clpool_enqueue_params run = {.input =
                                           test_buffer(source, (size_t)layer.input_elements * size),
                                       .output = test_buffer(target, sizeof target),
                                       .scratch = test_buffer(dirt, scratch_bytes)};
    ASSERT_OK(clpool_enqueue(plan, &run, &failure));
    read_buffer(run.output, target, sizeof target);
    ck_assert_msg(reference_check(&layer, CLPOOL_FORWARD, source, target, &failure), "%s",
                  failure.message);
    clReleaseMemObject(run.input);
    clReleaseMemObject(run.output);
    clReleaseMemObject(run.scratch);
    clpool_plan_destroy(&plan);
    free(source);
    free(dirt);
}
END_TEST

/* A plain float sum of 0.1 is 1e-5 off after 4,096 terms. The windows overlap by 60,000 taps. */
START_TEST(long_strides_between_long_windows_are_cascaded)
{
    const clpool_desc desc = {
        .ndim = 4, .shape = {1, 1, 300000, 2}, .kernel = {120000, 1}, .stride = {60000, 1}};
    float *tenths = constant_tensor(desc.type, 600000, 0.1);
    float *means = pooled(&desc, shared_programs(variants[_i], CLPOOL_FORWARD), tenths);
    for (int i = 0; i < 8; i++)
        ck_assert_float_eq_tol(means[i], 0.1F, 1e-6F);
    free(tenths);
    free(means);
}
END_TEST

static int64_t random_up_to(rng *r, int64_t most)
{
    return random_between(r, 1, random_between(r, 1, most));
}

/* A layer whose pads and crops may each be as long as its window. Along one axis, `longest` bounds
 * that window's taps. */
static clpool_desc random_padded_layer(rng *r, clpool_padding_mode mode, int64_t longest)
{
    clpool_desc desc;
    do {
        desc = (clpool_desc){.layout = random_chance(r, 50) ? CLPOOL_CHANNELS_LAST
                                                            : CLPOOL_CHANNELS_FIRST,
                             .ndim = 4,
                             .padding_mode = mode,
                             .divisor = CLPOOL_EXCLUDE_PAD,
                             .empty = CLPOOL_ZERO,
                             .rounding = random_chance(r, 30) ? CLPOOL_CEIL : CLPOOL_FLOOR};
        const bool is_last = desc.layout == CLPOOL_CHANNELS_LAST;
        const int64_t long_axis = random_between(r, 0, 1);
        desc.shape[0] = random_between(r, 1, 2);
        desc.shape[is_last ? 3 : 1] = random_between(r, 1, 4);
        for (int axis = 0; axis < 2; axis++) {
            const int64_t most = axis == long_axis ? longest : 3;
            const int64_t taps = desc.kernel[axis] = random_between(r, 2, most);
            desc.shape[axis + (is_last ? 1 : 2)] = random_between(r, 1, 2 * most + 3);
            desc.stride[axis] = random_chance(r, 50) ? 1 : random_up_to(r, taps + 1);
            desc.dilation[axis] = random_chance(r, 75) ? 1 : random_between(r, 2, 4);
            desc.pad_begin[axis] = random_between(r, -2, taps + 1);
            desc.pad_end[axis] = random_between(r, -2, taps + 1);
        }
    } while (clpool_resolve(&desc, &(clpool_resolved){0}, NULL) != CLPOOL_OK);
    return desc;
}

/* Tries so many of those layers that the variant takes. */
static void try_padded_layers(const clpool_plan_params *params, clpool_padding_mode mode,
                              int64_t longest, int count)
{
    rng r = test_seed() * 10 + mode;
    for (int draws = 0, tried = 0; tried < count; draws++) {
        ck_assert_msg(draws < 100 * count, "%s takes too few layers", params->kernels);
        const clpool_desc desc = random_padded_layer(&r, mode, longest);
        if (clpool_choose(&desc, params, &(clpool_choice){0}, NULL) != CLPOOL_OK)
            continue;
        ck_assert_msg(trial_run(test_context(), &desc, params, &r, &failure), "%s",
                      failure.message);
        tried++;
    }
}

/* The quick run takes the first few. */
static const struct {
    clpool_padding_mode mode;
    clpool_direction direction;
} padded_forms[] = {{CLPOOL_REFLECT, CLPOOL_BACKWARD},  {CLPOOL_REPLICATE, CLPOOL_BACKWARD},
                    {CLPOOL_REFLECT, CLPOOL_FORWARD},   {CLPOOL_ZEROS, CLPOOL_BACKWARD},
                    {CLPOOL_REPLICATE, CLPOOL_FORWARD}, {CLPOOL_ZEROS, CLPOOL_FORWARD}};

/* Groups this small take a long window in several rounds. */
START_TEST(long_windows_are_summed_an_axis_at_a_time)
{
    clpool_profile narrow = clpool_context_device(test_context())->profile;
    narrow.max_group_size = 16;
    narrow.compute_units = 1;
    clpool_plan_params params = shared_programs("gpu_axes", padded_forms[_i].direction);
    params.profile = &narrow;
    try_padded_layers(&params, padded_forms[_i].mode, 300, full_run() ? 200 : 40);
}
END_TEST

/* Where they are constants, the edges' terms are found in another way. */
START_TEST(tiles_take_any_padding)
{
    clpool_plan_params params = shared_programs(variants[_i % 2], padded_forms[_i / 2].direction);
    params.profile = &clpool_context_device(test_context())->profile;
    try_padded_layers(&params, padded_forms[_i / 2].mode, 9, full_run() ? 300 : 60);
    params.binding = CLPOOL_SPECIALISED;
    params.aligned = true;
    try_padded_layers(&params, padded_forms[_i / 2].mode, 5, full_run() ? 4 : 1);
}
END_TEST

/* The profile has room for the sums of two images. */
START_TEST(a_batch_is_cut_to_fit_scratch_memory)
{
    const clpool_desc desc = {
        .ndim = 4, .shape = {5, 2, 30, 40}, .kernel = {11, 9}, .stride = {1, 2}};
    const size_t image_bytes = sizeof(float[2][20][40]);
    clpool_profile small = clpool_context_device(test_context())->profile;
    small.max_buffer = (int64_t)(3 * image_bytes - 1);
    clpool_plan_params params = shared_programs("gpu_axes", CLPOOL_FORWARD);
    params.profile = &small;
    clpool_choice choice;
    ASSERT_OK(clpool_choose(&desc, &params, &choice, &failure));
    ck_assert_uint_eq(choice.scratch_bytes, 2 * image_bytes);
    ck_assert_msg(trial_run(test_context(), &desc, &params, &(rng){1}, &failure), "%s",
                  failure.message);
    small.max_buffer = (int64_t)image_bytes - 1;
    ASSERT_FAILS(clpool_choose(&desc, &params, &choice, &failure), CLPOOL_UNSUPPORTED,
                 "one image do not fit");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, long_strides_between_long_windows_are_cascaded, 2, 5);
    tcase_add_loop_test(tests, an_image_past_2_to_the_31_elements_is_pooled, 0, 5);
    tcase_add_loop_test(tests, long_windows_are_summed_an_axis_at_a_time, 0, full_run() ? 6 : 3);
    tcase_add_loop_test(tests, tiles_take_any_padding, 0, full_run() ? 8 : 3);
    tcase_add_test(tests, a_batch_is_cut_to_fit_scratch_memory);
    tcase_add_loop_test(tests, a_window_is_cut_into_fewer_parts_as_the_batch_grows, 0, 4);
    tcase_add_loop_test(tests, a_split_window_is_right_on_dirty_scratch, 0, full_run() ? 3 : 1);
}
