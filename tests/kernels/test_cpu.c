/* The paths of the cpu kernels that small random layers on one device do not reach. */
#include "reference/trial.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))

#define LAST .layout = CLPOOL_CHANNELS_LAST
#define PADS(...) .pad_begin = {__VA_ARGS__}, .pad_end = {__VA_ARGS__}

typedef struct {
    const char *variant;
    clpool_desc desc;
    clpool_direction direction;
} layer;

/* Each is cut into several tiles, bands or parts. */
static const layer tiled_layers[] = {
    {"cpu_separable",
     {.ndim = 4, .shape = {1, 1, 700, 21}, .kernel = {150, 2}, .stride = {1, 1}, PADS(70, 0)},
     0},
    {"cpu_rows", {.ndim = 3, .shape = {1, 2, 40003}, .kernel = {4}, .stride = {2}, PADS(2)}, 0},
    {"cpu_rows",
     {LAST, .ndim = 4, .shape = {1, 5, 6001, 3}, .kernel = {3, 3}, .stride = {1, 1}, PADS(1, 1)},
     0},
    {"cpu_rows",
     {LAST, .ndim = 4, .shape = {1, 9, 2101, 3}, .kernel = {3, 3}, .stride = {2, 2}, PADS(1, 1)},
     0},
    {"cpu_rows",
     {.ndim = 4,
      .shape = {1, 6, 5, 1201},
      .kernel = {3, 3},
      .stride = {2, 2},
      PADS(1, 1),
      .channel_block = 4},
     0},
    {"cpu_runs",
     {.ndim = 4, .shape = {2, 9, 30, 31}, .adaptive_output = {2, 1}, .channel_block = 8},
     0},
    {"cpu_columns",
     {LAST, .ndim = 4, .shape = {1, 7, 301, 200}, .kernel = {3, 3}, .stride = {1, 1}, PADS(1, 1)},
     0},
    {"cpu_columns",
     {LAST, .ndim = 5, .shape = {2, 7, 8, 9, 1100}, .kernel = {3, 3, 3}, .stride = {1, 1, 1},
      PADS(1, 1, 1)},
     0},
    {"cpu_flat",
     {.ndim = 4, .shape = {1, 2, 1021, 1027}, .kernel = {3, 3}, .stride = {1, 1}, PADS(1, 1)},
     0},
    {"cpu_channels",
     {LAST, .ndim = 4, .shape = {5, 9, 50, 600}, .kernel = {3, 50}, .stride = {1, 1}},
     0},
    {"cpu_runs", {LAST, .ndim = 4, .shape = {2, 601, 603, 3}, .adaptive_output = {2, 1}}, 0},
    {"cpu_pixels",
     {LAST, .ndim = 3, .shape = {2, 999, 70}, .kernel = {3}, .stride = {2}, PADS(1)},
     CLPOOL_BACKWARD},
    {"cpu_channels", {LAST, .ndim = 4, .shape = {2, 170, 171, 19}, .adaptive_output = {1, 1}}, 0},
    {"cpu_channels", {LAST, .ndim = 4, .shape = {1, 37, 39, 1040}, .adaptive_output = {1, 1}}, 0},
    {"cpu_channels", {LAST, .ndim = 4, .shape = {2, 40, 270, 70}, .adaptive_output = {3, 1}}, 0},
    {"cpu_runs", {.ndim = 4, .shape = {2, 203, 7, 7}, .adaptive_output = {1, 1}}, 0},
    {"cpu_channels", {LAST, .ndim = 4, .shape = {1, 13, 13, 4500}, .adaptive_output = {2, 3}}, 0},
    {"cpu_runs", {.ndim = 4, .shape = {2, 1, 1801, 603}, .adaptive_output = {2, 1}}, 0},
    {"cpu_spread",
     {.ndim = 4, .shape = {1, 2, 301, 203}, .adaptive_output = {4, 6}},
     CLPOOL_BACKWARD},
    {"cpu_lines",
     {.ndim = 4, .shape = {1, 1, 150, 4500}, .kernel = {7, 11}, .stride = {1, 3}, PADS(3, 5)},
     0},
    {"cpu_lines",
     {.ndim = 3,
      .shape = {1, 2, 20001},
      .kernel = {33},
      .stride = {1},
      PADS(16),
      .padding_mode = CLPOOL_REFLECT},
     0},
    {"cpu_lines",
     {.ndim = 3, .shape = {1, 2, 20001}, .kernel = {5}, .stride = {2}, PADS(2)},
     CLPOOL_BACKWARD},
    {"cpu_lines",
     {.ndim = 4, .shape = {1, 2, 8, 9002}, .kernel = {3, 3}, PADS(1, 1)},
     CLPOOL_BACKWARD},
    {"cpu_lines", {.ndim = 3, .shape = {1, 2, 20001}, .adaptive_output = {3001}}, 0},
    {"cpu_lines", {.ndim = 4, .shape = {1, 1, 700, 5003}, .adaptive_output = {3, 7}}, 0},
    {"cpu_lines",
     {.ndim = 4, .shape = {1, 1, 900, 37}, .kernel = {301, 5}, .stride = {2, 1}, PADS(150, 2)},
     0},
    {"cpu_lines",
     {.ndim = 4,
      .shape = {1, 1, 300, 170},
      .kernel = {61, 71},
      .stride = {2, 4},
      PADS(30, 35),
      .padding_mode = CLPOOL_REFLECT},
     CLPOOL_BACKWARD},
    {"cpu_separable", {LAST, .ndim = 4, .shape = {1, 14, 14, 1328}, .kernel = {2, 2}}, 0},
    {"cpu_lines", {.ndim = 3, .shape = {1, 1, 30500}, .kernel = {30001}, .stride = {3}}, 0},
    {"cpu_lines",
     {LAST, .ndim = 3, .shape = {2, 7001, 3}, .kernel = {175}, .stride = {1}, .dilation = {2}},
     0},
    {"cpu_lines",
     {LAST, .ndim = 3, .shape = {1, 9001, 3}, .kernel = {401}, .stride = {2}, PADS(200),
      .padding_mode = CLPOOL_REPLICATE},
     CLPOOL_BACKWARD},
    {"cpu_separable",
     {LAST, .ndim = 5, .shape = {2, 9, 24, 24, 530}, .kernel = {3, 13, 13}, .stride = {2, 6, 6},
      PADS(1, 6, 6)},
     0},
    {"cpu_separable",
     {.ndim = 4,
      .shape = {2, 3, 150, 330},
      .kernel = {5, 7},
      .stride = {2, 1},
      PADS(2, 3),
      .padding_mode = CLPOOL_REFLECT},
     CLPOOL_BACKWARD},
    {"cpu_separable",
     {LAST, .ndim = 4, .shape = {1, 9, 600, 20}, .kernel = {7, 7}, .stride = {1, 1}, PADS(3, 3)},
     CLPOOL_BACKWARD},
};

/* Each moves more than 32 MB, so that its output is written past the cache, if aligned or
 * buffered. */
static const layer streamed_layers[] = {
    {"cpu_flat",
     {.ndim = 4, .shape = {2, 2000, 35, 33}, .kernel = {3, 3}, .stride = {1, 1}, PADS(1, 1)},
     0},
    {"cpu_rows", {.ndim = 4, .shape = {3, 40, 256, 256}, .kernel = {2, 2}}, 0},
    {"cpu_rows",
     {.type = CLPOOL_INT16, .ndim = 4, .shape = {6, 40, 256, 250}, .kernel = {2, 2}},
     0},
    {"cpu_rows",
     {.type = CLPOOL_FLOAT64, .ndim = 3, .shape = {2, 700, 2003}, .kernel = {2}, .stride = {1}},
     0},
    {"cpu_lines",
     {.ndim = 4, .shape = {2, 33, 256, 256}, .kernel = {1, 5}, .stride = {1, 1}, PADS(0, 2)},
     0},
    {"cpu_columns",
     {LAST, .ndim = 3, .shape = {100, 1000, 48}, .kernel = {3}, .stride = {1}, PADS(1)},
     0},
    {"cpu_separable",
     {LAST, .ndim = 4, .shape = {7, 60, 60, 288}, .kernel = {2, 2}},
     CLPOOL_BACKWARD},
    {"cpu_separable", {.ndim = 4, .shape = {3, 21, 301, 403}, .kernel = {3, 3}}, CLPOOL_BACKWARD},
    {"cpu_spread",
     {.ndim = 4, .shape = {2, 7000, 25, 25}, .adaptive_output = {1, 1}},
     CLPOOL_BACKWARD},
    {"cpu_columns",
     {LAST, .ndim = 4, .shape = {30, 33, 31, 256}, .kernel = {3, 3}, .stride = {2, 2}},
     0},
    {"cpu_columns",
     {LAST, .ndim = 5, .shape = {40, 5, 20, 47, 25}, .kernel = {3, 3, 3}, .stride = {1, 1, 1},
      PADS(1, 1, 1)},
     0},
    {"cpu_rows", {LAST, .ndim = 4, .shape = {5, 576, 1024, 3}, .kernel = {2, 2}}, 0},
    {"cpu_pixels", {LAST, .ndim = 4, .shape = {30, 56, 56, 80}, .kernel = {2, 2}}, 0},
    {"cpu_rows",
     {.type = CLPOOL_UINT8,
      .output_dtype = CLPOOL_TO_FLOAT32,
      .ndim = 3,
      .shape = {2, 1700, 2003},
      .kernel = {2},
      .stride = {1}},
     0},
};

static void check_layer(const layer *row, clpool_binding binding, bool aligned)
{
    clpool_desc desc = row->desc;
    desc.divisor = CLPOOL_EXCLUDE_PAD;
    const clpool_plan_params params = {.direction = row->direction,
                                       .binding = binding,
                                       .kernels = row->variant,
                                       .aligned = aligned};
    rng r = test_seed();
    ck_assert_msg(trial_run(test_context(), &desc, &params, &r, &failure), "%s", failure.message);
}

START_TEST(tiles_meet_exactly)
{
    check_layer(&tiled_layers[_i], CLPOOL_SPECIALISED, false);
    if (full_run())
        check_layer(&tiled_layers[_i], CLPOOL_RUNTIME, false);
}
END_TEST

START_TEST(streamed_outputs_are_right)
{
    check_layer(&streamed_layers[_i], CLPOOL_SPECIALISED, true);
    if (full_run())
        check_layer(&streamed_layers[_i], CLPOOL_SPECIALISED, false);
}
END_TEST

/* Each takes another path if its tensors start within a cache line. */
static const layer shifted_layers[] = {
    {"cpu_columns",
     {LAST, .ndim = 3, .shape = {100, 1000, 48}, .kernel = {3}, .stride = {1}, PADS(1)},
     0},
    {"cpu_rows", {.ndim = 4, .shape = {3, 40, 256, 256}, .kernel = {2, 2}}, 0},
    {"cpu_channels", {LAST, .ndim = 4, .shape = {1, 37, 39, 1040}, .adaptive_output = {1, 1}}, 0},
};

/* Pools `input`, which lies `offset` floats into its buffer, as the output does. */
static float *pool_at_offset(clpool_plan *plan, const float *input, size_t offset)
{
    const clpool_resolved *resolved = clpool_plan_resolved(plan);
    const size_t input_bytes = (size_t)resolved->input_elements * sizeof(float);
    const size_t output_bytes = (size_t)resolved->output_elements * sizeof(float);
    const size_t skipped = offset * sizeof(float);
    cl_context context = clpool_context_cl(test_context());
    cl_command_queue queue = clpool_context_queue(test_context());
    const clpool_enqueue_params params = {
        .input = clCreateBuffer(context, CL_MEM_READ_ONLY, skipped + input_bytes, NULL, NULL),
        .output = clCreateBuffer(context, CL_MEM_WRITE_ONLY, skipped + output_bytes, NULL, NULL),
        .input_offset = offset,
        .output_offset = offset};
    float *output = malloc(output_bytes);
    ck_assert_int_eq(clEnqueueWriteBuffer(queue, params.input, CL_TRUE, skipped, input_bytes, input,
                                          0, NULL, NULL),
                     CL_SUCCESS);
    ck_assert_int_eq(clpool_enqueue(plan, &params, &failure), CLPOOL_OK);
    ck_assert_int_eq(clEnqueueReadBuffer(queue, params.output, CL_TRUE, skipped, output_bytes,
                                         output, 0, NULL, NULL),
                     CL_SUCCESS);
    clReleaseMemObject(params.input);
    clReleaseMemObject(params.output);
    return output;
}

/* The tests above check these layers against the reference. */
START_TEST(alignment_changes_no_bit)
{
    clpool_desc desc = shifted_layers[_i].desc;
    desc.divisor = CLPOOL_EXCLUDE_PAD;
    const clpool_plan_params params = {.binding = CLPOOL_SPECIALISED,
                                       .kernels = shifted_layers[_i].variant};
    clpool_plan *plan;
    ck_assert_int_eq(clpool_plan_create(test_context(), &desc, &params, &plan, &failure),
                     CLPOOL_OK);
    const clpool_resolved *resolved = clpool_plan_resolved(plan);
    float *input = malloc((size_t)resolved->input_elements * sizeof(float));
    rng r = test_seed();
    for (int64_t i = 0; i < resolved->input_elements; i++)
        input[i] = (float)random_between(&r, -1000, 1000) / 7;
    float *aligned = pool_at_offset(plan, input, 0);
    const size_t offsets[] = {4, 15}; /* 16 bytes, as malloc() gives, and no alignment at all */
    for (int i = 0; i < COUNT(offsets); i++) {
        float *shifted = pool_at_offset(plan, input, offsets[i]);
        ck_assert_msg(!memcmp(shifted, aligned, (size_t)resolved->output_elements * sizeof(float)),
                      "the results differ at an offset of %zu", offsets[i]);
        free(shifted);
    }
    free(aligned);
    free(input);
    clpool_plan_destroy(&plan);
}
END_TEST

/* As an AVX2 or a NEON core would run it, with the least local memory that OpenCL allows. */
START_TEST(narrower_vectors_match_the_reference)
{
    SKIP_UNLESS_FULL_RUN();
    clpool_profile profile = clpool_context_device(test_context())->profile;
    profile.local_memory = 32 << 10;
    for (profile.vector_width = 4; profile.vector_width <= 8; profile.vector_width *= 2) {
        const sweep_params sweep = {.variant = clpool_variant_name((size_t)_i),
                                    .binding = CLPOOL_SPECIALISED,
                                    .profile = &profile,
                                    .seed =
                                        test_seed() * 100 + (uint64_t)(_i + profile.vector_width),
                                    .programs = 3};
        const int passed = trial_sweep(test_context(), &sweep, &failure);
        ck_assert_msg(passed > 0, "%s: %s", sweep.variant,
                      passed ? failure.message : "took no layer");
    }
}
END_TEST

/* With next to no cache, even small layers are cut into many tiles. With no local memory to spare,
 * they are summed in scratch memory. */
START_TEST(tiny_tiles_match_the_reference)
{
    clpool_profile profile = clpool_context_device(test_context())->profile;
    profile.first_level_cache = profile.second_level_cache = 256;
    profile.local_memory = _i / 2 ? 1 << 10 : 8 << 10;
    const sweep_params sweep = {.variant = _i % 2 ? "cpu_lines" : "cpu_separable",
                                .binding = CLPOOL_RUNTIME,
                                .profile = &profile,
                                .seed = test_seed() * 100 + (uint64_t)_i,
                                .programs = full_run() ? SWEEP_FORM_COUNT : 2,
                                .layers_per_program = 40};
    const int passed = trial_sweep(test_context(), &sweep, &failure);
    ck_assert_msg(passed > 0, "%s: %s", sweep.variant, passed ? failure.message : "took no layer");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, tiles_meet_exactly, 0, COUNT(tiled_layers));
    tcase_add_loop_test(tests, streamed_outputs_are_right, 0, COUNT(streamed_layers));
    tcase_add_loop_test(tests, tiny_tiles_match_the_reference, 0, full_run() ? 4 : 2);
    tcase_add_loop_test(tests, alignment_changes_no_bit, 0, COUNT(shifted_layers));
    for (int i = 0; clpool_variant_name((size_t)i); i++)
        if (strncmp(clpool_variant_name((size_t)i), "cpu_", 4) == 0)
            tcase_add_loop_test(tests, narrower_vectors_match_the_reference, i, i + 1);
}
