/* The cpu variants stay within their working memory, and align what they must. */
#include "cpu/places.h"
#include "cpu/separable.h"
#include "reference/reference.h"
#include "run/plan.h"
#include "select/select.h"
#include "support/job.h"
#include "support/support.h"
#include "support/tensors.h"

#include <stdlib.h>
#include <string.h>

static const clpool_profile wide_core = {.type = CL_DEVICE_TYPE_CPU,
                                         .compute_units = 2,
                                         .max_group_size = 1,
                                         .vector_width = 16,
                                         .local_memory = 1 << 20};

static bool has_rows_along_the_width(const selection_t *selection)
{
    return selection->geometry.tiling[SLOT_ROW_AXES] == 1;
}

/* A last tile that is shorter than a vector reads a whole one, and is transposed to drop the rest.
 * That takes more room than the other tiles need, if their width has nothing to sum. */
START_TEST(a_short_last_tile_has_room_to_be_transposed)
{
    int short_tiles = 0;
    for (int i = 0; i < 100 * MAX_ALTERNATIVES; i++) {
        const int width = 17 + i / MAX_ALTERNATIVES;
        const clpool_desc desc = {
            .ndim = 4, .shape = {1, 12, 3890, width}, .kernel = {1732, 1}, .stride = {1, 1}};
        const clpool_resolved layer = resolved(&desc);
        problem_t problem;
        ASSERT_OK(problem_of(&layer, false, &problem, &failure));
        const request_t request = {&problem, &wide_core, .alternative = i % MAX_ALTERNATIVES};
        selection_t selection;
        if (select_variant(&request, "cpu_separable", &selection, NULL) != CLPOOL_OK ||
            !has_rows_along_the_width(&selection))
            continue;
        const int *slots = selection.geometry.tiling;
        const int lanes = selection.recipe.lanes;
        if ((width - 1) % slots[SLOT_BOX_TARGETS + AXIS_W] + 1 >= lanes)
            continue;
        const int rows = slots[SLOT_BOX_PLANES] * slots[SLOT_BOX_TARGETS + AXIS_H];
        ck_assert_int_ge(slots[SLOT_SECOND_ARRAY] - slots[SLOT_FIRST_ARRAY],
                         divide_up(rows, lanes) * lanes);
        short_tiles++;
    }
    ck_assert_int_gt(short_tiles, 0);
}
END_TEST

/* The tiles at the edges are summed at the padding's places too, and at any in between. */
START_TEST(every_tile_has_room_for_its_folded_places)
{
    const int range_ints = 4;
    int tiled = 0;
    rng r = test_seed();
    for (int i = 0; i < 500; i++) {
        const int64_t size = random_between(&r, 2, 600);
        const clpool_desc desc = {.layout = CLPOOL_CHANNELS_LAST,
                                  .ndim = 3,
                                  .shape = {1, size, 256},
                                  .kernel = {random_between(&r, 1, 2)},
                                  .stride = {1},
                                  .pad_begin = {random_between(&r, 1, size - 1)},
                                  .pad_end = {random_between(&r, 0, size - 1)},
                                  .padding_mode = i % 2 ? CLPOOL_REFLECT : CLPOOL_REPLICATE};
        const clpool_resolved layer = resolved(&desc);
        problem_t problem;
        ASSERT_OK(problem_of(&layer, true, &problem, &failure));
        const request_t request = {&problem, &wide_core, .alternative = i % 3};
        selection_t selection;
        if (select_variant(&request, "cpu_separable", &selection, NULL) != CLPOOL_OK)
            continue;
        const int *slots = selection.geometry.tiling;
        const int length = slots[SLOT_BOX_TARGETS + AXIS_W];
        const int vectors = slots[SLOT_RANGES + AXIS_W + 1] - slots[SLOT_RANGES + AXIS_W];
        for (int first = 0; first < size; first += length) {
            const span_t targets = {first, lesser(length, (int)size - first), 1};
            ck_assert_int_le(places_of(selection.geometry.w, true, targets).count,
                             vectors * selection.recipe.lanes / range_ints);
        }
        tiled += length < size;
    }
    ck_assert_int_gt(tiled, 0);
}
END_TEST

static int64_t scratch_bytes_on(int64_t cores, int64_t max_buffer, int64_t batch)
{
    clpool_profile profile = wide_core;
    profile.compute_units = cores;
    profile.max_buffer = max_buffer;
    const clpool_desc desc = {.ndim = 3, .shape = {batch, 1, 1 << 18}, .kernel = {1 << 18}};
    const clpool_plan_params params = {.kernels = "cpu_lines", .profile = &profile};
    clpool_choice choice;
    ASSERT_OK(clpool_choose(&desc, &params, &choice, &failure));
    return (int64_t)choice.scratch_bytes;
}

START_TEST(working_memory_is_for_busy_cores_and_fits_a_buffer)
{
    const int64_t one_share = scratch_bytes_on(1, 0, 1);
    ck_assert_int_gt(one_share, 0);
    ck_assert_int_eq(scratch_bytes_on(64, 0, 1), one_share);
    ck_assert_int_gt(scratch_bytes_on(64, 0, 64), 63 * one_share);
    ck_assert_int_le(scratch_bytes_on(64, 5 * one_share, 64), 5 * one_share);
}
END_TEST

START_TEST(working_memory_may_be_less_aligned_than_a_vector)
{
    clpool_profile profile = clpool_context_device(test_context())->profile;
    profile.local_memory = 1 << 10;
    clpool_plan_params params = shared_programs("cpu_separable", CLPOOL_FORWARD);
    params.profile = &profile;
    params.caller_scratch = true;
    job j = job_create(test_context(), &padded_layer, &params);
    const size_t bytes = clpool_plan_choice(j.plan)->scratch_bytes;
    char *memory = aligned_alloc(CACHE_LINE_BYTES, bytes + CACHE_LINE_BYTES);
    cl_mem scratch = clCreateBuffer(clpool_context_cl(test_context()), CL_MEM_USE_HOST_PTR, bytes,
                                    memory + TENSOR_ALIGNMENT, NULL);
    j.enqueue.scratch = scratch;
    ASSERT_OK(clpool_execute(j.plan, &j.enqueue, &failure));
    assert_job_done(&j);
    job_destroy(&j);
    clReleaseMemObject(scratch);
    free(memory);
}
END_TEST

/* The cheapest such tiling of 16 lanes, as tuning might choose it. */
static clpool_plan *plan_with_rows_along_the_width(const clpool_desc *desc)
{
    clpool_plan *plan;
    const clpool_plan_params params = shared_programs("generic", CLPOOL_FORWARD);
    ASSERT_OK(clpool_plan_create(test_context(), desc, &params, &plan, &failure));
    plan->profile.vector_width = 16;
    request_t request = {&plan->problem, &plan->profile, .alternative = -1};
    selection_t selection;
    do {
        request.alternative++;
        ASSERT_OK(select_variant(&request, "cpu_separable", &selection, &failure));
    } while (!has_rows_along_the_width(&selection));
    executable_release(&plan->best);
    ASSERT_OK(executable_build(&plan->best, &compiled_backend, &test_context()->programs, &request,
                               "cpu_separable", &failure));
    return plan;
}

/* The pitch of an axis with one target says nothing of a row's length, which is no whole cache line
 * here. The images lie far enough apart for the job to count as large. */
START_TEST(a_lone_pixel_with_a_padded_pitch_is_not_streamed)
{
    enum {
        ROWS = 81,
        PITCH = 96,
        IMAGE = 1 << 22
    };
    const clpool_desc desc = {.ndim = 4,
                              .layout = CLPOOL_CHANNELS_LAST,
                              .shape = {2, ROWS, 6, 17},
                              .kernel = {3, 6},
                              .stride = {1, 1},
                              .input_strides = {IMAGE, 6 * 17, 17, 1},
                              .output_strides = {ROWS * PITCH, PITCH, PITCH, 1}};
    const clpool_resolved layer = resolved(&desc);
    float *input = calloc(2 * IMAGE, sizeof *input);
    for (int i = 0; i < 2 * ROWS * 6 * 17; i++)
        input[i % 2 * IMAGE + i / 2] = (float)i;
    float *output = aligned_alloc(CACHE_LINE_BYTES, 2 * ROWS * PITCH * sizeof *output);
    clpool_plan *plan = plan_with_rows_along_the_width(&desc);
    ASSERT_OK(clpool_run(plan, input, output, 0, &failure));
    clpool_plan_destroy(&plan);
    ck_assert_msg(reference_check(&layer, CLPOOL_FORWARD, input, output, &failure), "%s",
                  failure.message);
    free(output);
    free(input);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_short_last_tile_has_room_to_be_transposed);
    tcase_add_test(tests, every_tile_has_room_for_its_folded_places);
    tcase_add_test(tests, working_memory_is_for_busy_cores_and_fits_a_buffer);
    tcase_add_test(tests, working_memory_may_be_less_aligned_than_a_vector);
    tcase_add_test(tests, a_lone_pixel_with_a_padded_pitch_is_not_streamed);
}
