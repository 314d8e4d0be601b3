/* The cpu variants take only what their kernels have the room and the precision for. */
#include "base/text.h"
#include "cpu/lines.h"
#include "reference/reference.h"
#include "select/limits.h"
#include "select/select.h"
#include "support/support.h"
#include "support/tensors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const clpool_profile wide_core = {.type = CL_DEVICE_TYPE_CPU,
                                         .compute_units = 2,
                                         .max_group_size = 1,
                                         .vector_width = 16,
                                         .local_memory = 1 << 20,
                                         .has_float64 = true};

static long defined_value(const clpool_choice *choice, const char *name)
{
    const char *define = strstr(choice->defines, name);
    ck_assert_ptr_nonnull(define);
    return strtol(define + strlen(name) + 1, NULL, 10);
}

static void assert_tiles_fit_the_line(const problem_t *problem)
{
    const request_t request = {.problem = problem, .device = &wide_core};
    selection_t selection;
    ASSERT_OK(select_variant(&request, "cpu_lines", &selection, &failure));
    const int room = (selection.geometry.tiling[SLOT_LINE_VECTORS] - LINE_SLACK_VECTORS) *
                     selection.recipe.lanes;
    const axis_t w = selection.geometry.w;
    const int width = selection.geometry.tiling[SLOT_TILE_WIDTH];
    for (int first = 0; first < w.size; first += width)
        ck_assert_int_le(axis_outputs_reaching(w, first, lesser(first + width, w.size) - 1).count +
                             2 * bin_margin(w, true),
                         room);
}

/* A piece's halo has few outputs, so its own sizes understate the outputs of each input. */
START_TEST(pieces_of_an_upsampling_gradient_fit_the_line)
{
    for (int64_t outputs = 9001; outputs < 12500; outputs += 67) {
        const clpool_desc desc = {
            .type = CLPOOL_FLOAT16, .ndim = 3, .shape = {1, 1, 100}, .adaptive_output = {outputs}};
        const clpool_resolved layer = resolved(&desc);
        problem_t whole;
        ASSERT_OK(problem_of(&layer, true, &whole, &failure));
        for (int64_t count = 1; count < 95; count++) {
            const box_t wanted = {.first[DIM_W] = 3, .count = {1, 1, 1, 1, count}};
            const piece_t piece = problem_piece(&whole, &wanted);
            assert_tiles_fit_the_line(&piece.problem);
        }
    }
}
END_TEST

/* The kernels step through memory in lines of 64 bytes, so no vector may be longer. */
START_TEST(no_vector_is_longer_than_a_line)
{
    clpool_profile profile = wide_core;
    profile.vector_width = 32;
    const clpool_desc desc = {
        .type = CLPOOL_FLOAT64, .ndim = 3, .shape = {1, 1, 999}, .kernel = {2}};
    clpool_choice choice;
    ASSERT_OK(clpool_choose(&desc, &(clpool_plan_params){.profile = &profile}, &choice, &failure));
    ck_assert_int_eq(defined_value(&choice, "CLPOOL_LANES"), 8);
}
END_TEST

/* Added to 1 one by one, each of these small terms is lost. */
START_TEST(small_terms_after_a_large_one_are_within_the_bound)
{
    const float small = 0x1p-24F;
    const int64_t heights[] = {128, 142, 250};
    for (size_t i = 0; i < sizeof heights / sizeof *heights; i++) {
        const int64_t height = heights[i];
        const clpool_desc desc = {.ndim = 4, .shape = {1, 1, height, 2}, .kernel = {height, 1}};
        float *input = constant_tensor(CLPOOL_FLOAT32, 2 * height, small);
        input[0] = 1;
        const double want = (1 + (double)(height - 1) * small) / (double)height;
        const char *variant;
        for (size_t v = 0; (variant = clpool_variant_name(v)); v++) {
            clpool_plan_params params = shared_programs(variant, CLPOOL_FORWARD);
            params.profile = &clpool_context_device(test_context())->profile;
            if (strncmp(variant, "cpu_", 4) != 0 ||
                clpool_choose(&desc, &params, &(clpool_choice){0}, NULL) != CLPOOL_OK)
                continue;
            float *output = pooled(&desc, params, input);
            ck_assert_msg(fabs(output[0] - want) <= 1e-5 * want, "%s, %d rows: off by %.3g",
                          variant, (int)height, fabs(output[0] - want) / want);
            free(output);
        }
        free(input);
    }
}
END_TEST

START_TEST(a_sliding_window_keeps_small_terms)
{
    const float small = 0x1p-24F;
    const int64_t height = 1000;
    const int64_t window = _i < 2 ? 125 : 250;
    const char *variant = _i < 4 ? "cpu_lines" : "cpu_separable";
    const clpool_desc desc = {
        .ndim = 4, .shape = {1, 1, height, 1}, .kernel = {window, 1}, .stride = {1, 1}};
    float *input = constant_tensor(CLPOOL_FLOAT32, height, small);
    for (int64_t row = _i % 2 ? window - 1 : 0; row < height; row += window)
        input[row] = 1; /* first in each prefix or suffix, were blocks as long as the window */
    const double want = (1 + (double)(window - 1) * small) / (double)window;
    float *output = pooled(&desc, shared_programs(variant, CLPOOL_FORWARD), input);
    for (int64_t row = 0; row <= height - window; row++)
        ck_assert_double_eq_tol(output[row], want, 1e-5 * want);
    free(output);
    free(input);
}
END_TEST

static void assert_same_bits_alone(const char *variant, clpool_desc desc)
{
    clpool_profile profile = clpool_context_device(test_context())->profile;
    profile.compute_units = 2;
    clpool_plan_params params = shared_programs(variant, CLPOOL_FORWARD);
    params.profile = &profile;
    rng r = test_seed();
    float *input = random_tensor(CLPOOL_FLOAT32, resolved(&desc).input_elements, &r);
    float *batched = pooled(&desc, params, input);
    desc.shape[0] = 1;
    float *alone = pooled(&desc, params, input);
    ck_assert_mem_eq(alone, batched, (size_t)resolved(&desc).output_elements * sizeof *alone);
    free(alone);
    free(batched);
    free(input);
}

/* Alone, an image's bands are shared out. In a batch, one item runs on from each into the next. */
START_TEST(a_sliding_window_gives_the_same_bits_in_any_batch)
{
    const clpool_desc desc = {
        .ndim = 4, .shape = {64, 1, 701, 21}, .kernel = {11, 2}, .stride = {1, 1}};
    assert_same_bits_alone("cpu_lines", desc);
}
END_TEST

/* Alone, an image's channels are shared out. In a batch, each item takes all of them. */
START_TEST(tiles_of_channels_give_the_same_bits_in_any_batch)
{
    const clpool_desc desc = {
        .ndim = 4, .layout = CLPOOL_CHANNELS_LAST, .shape = {4, 32, 17, 1024}, .kernel = {32, 16}};
    assert_same_bits_alone("cpu_channels", desc);
}
END_TEST

START_TEST(an_empty_window_is_positive_zero)
{
    const char *const variants[] = {"cpu_pixels", "cpu_channels", "cpu_runs", "cpu_separable",
                                    "cpu_lines"};
    const clpool_desc desc = {.ndim = 4,
                              .shape = {1, 8, 8, 8},
                              .layout = _i < 2 ? CLPOOL_CHANNELS_LAST : CLPOOL_CHANNELS_FIRST,
                              .kernel = {2, 4},
                              .pad_begin = {2, 0},
                              .divisor = CLPOOL_INCLUDE_PAD};
    float *input = constant_tensor(CLPOOL_FLOAT32, 8 * 8 * 8, 1);
    float *output = pooled(&desc, shared_programs(variants[_i], CLPOOL_FORWARD), input);
    ck_assert_msg(output[0] == 0 && !signbit(output[0]), "%s gave %g", variants[_i], output[0]);
    free(output);
    free(input);
}
END_TEST

/* `define` names the method of rounding that the layer must get on this device. */
static void assert_rounds_rightly_with(const char *define, const clpool_desc *desc, void *input)
{
    clpool_plan_params params = shared_programs("cpu_runs", CLPOOL_FORWARD);
    params.profile = &clpool_context_device(test_context())->profile;
    clpool_choice choice;
    ASSERT_OK(clpool_choose(desc, &params, &choice, &failure));
    ck_assert_int_eq(defined_value(&choice, define), 1);
    assert_pools_rightly(desc, params, input);
}

/* Sums within 2^18, or 7 times that on a CPU, are rounded by a shorter method, which is most
 * strained by the largest. Each of the last 4096, of either sign, meets divisors that give ties and
 * near misses. */
START_TEST(the_largest_small_sums_round_exactly)
{
    enum {
        WINDOWS = 8192,
        ROOM = 32768
    };
    const clpool_profile *profile = &clpool_context_device(test_context())->profile;
    const int taps = (is_native_cpu(profile) ? 7 : 1) * (1 << 18) / ROOM - 1;
    const int64_t divisors[] = {taps, taps + 1, taps + 2, taps + 3, -2 * taps,
                                255,  1001,     4094,     ROOM / 3};
    int16_t *input = malloc(sizeof *input * (size_t)taps * WINDOWS);
    for (int i = 0; i < taps * WINDOWS; i++) {
        const int window = i / taps;
        const int magnitude = INT16_MAX - (i % taps == 0 ? window / 2 : 0);
        input[i] = (int16_t)(window % 2 ? -magnitude : magnitude);
    }
    for (size_t i = 0; i < sizeof divisors / sizeof *divisors; i++) {
        const clpool_desc desc = {.type = CLPOOL_INT16,
                                  .ndim = 3,
                                  .shape = {1, WINDOWS, taps},
                                  .kernel = {taps},
                                  .divisor = CLPOOL_FIXED,
                                  .fixed_divisor = divisors[i],
                                  .output_zero_point = -3,
                                  .tie = _i / 2 == 3 ? CLPOOL_EVEN : CLPOOL_AWAY,
                                  .tie_on = (clpool_tie_on)(_i % 2),
                                  .integer_rounding = (clpool_integer_rounding)(_i / 2 % 3)};
        assert_rounds_rightly_with("CLPOOL_SMALL_SUMS", &desc, input);
    }
    free(input);
}
END_TEST

/* Sums of 64 bits whose means are whole numbers, ties and near misses of both, under every rule. */
START_TEST(wide_sums_round_exactly)
{
    enum {
        TAPS = 20000
    };
    const int floors[] = {INT16_MIN, -101, -100, -1, 0, 100, 101, INT16_MAX - 1};
    const int remainders[] = {0, 1, TAPS / 2 - 1, TAPS / 2, TAPS / 2 + 1, TAPS - 1};
    const size_t windows = COUNT_OF(floors) * COUNT_OF(remainders);
    int16_t *input = malloc(sizeof *input * TAPS * windows);
    for (size_t window = 0; window < windows; window++)
        for (int i = 0; i < TAPS; i++)
            input[window * TAPS + (size_t)i] =
                (int16_t)(floors[window % COUNT_OF(floors)] +
                          (i < remainders[window / COUNT_OF(floors)]));
    const clpool_desc desc = {.type = CLPOOL_INT16,
                              .ndim = 3,
                              .shape = {1, (int64_t)windows, TAPS},
                              .kernel = {TAPS},
                              .tie = _i == 3 ? CLPOOL_EVEN : CLPOOL_AWAY,
                              .integer_rounding = (clpool_integer_rounding)(_i % 3)};
    assert_rounds_rightly_with("CLPOOL_WIDE_SUM", &desc, input);
    free(input);
}
END_TEST

/* Rescaling takes doubles, 32-bit remainders or 64-bit ones, by the size of the sums. Every sum of
 * a range meets ratios that give ties, near misses and saturation, under every rule. */
START_TEST(rescaled_sums_round_exactly)
{
    enum {
        WINDOWS = 1 << 14
    };
    const int64_t taps = (const int64_t[]){2, 6, 12}[_i % 3];
    const double ratios[] = {0.5, 3, 1 / 3.0, 0.1, 1.5 + 0x1p-30, 1.5 - 0x1p-30, 0.003, 1000};
    int16_t *input = malloc(sizeof *input * (size_t)(taps * WINDOWS));
    for (int i = 0; i < taps * WINDOWS; i++) {
        const int window = i / (int)taps;
        const int magnitude =
            (window % 4 / 2 ? 0 : INT16_MAX - WINDOWS) + (i % taps ? 0 : window / 4);
        input[i] = (int16_t)(window % 2 ? -magnitude : magnitude);
    }
    for (size_t i = 0; i < sizeof ratios / sizeof *ratios; i++) {
        const clpool_desc desc = {.type = CLPOOL_INT16,
                                  .ndim = 3,
                                  .shape = {1, 1, taps * WINDOWS},
                                  .kernel = {taps},
                                  .scale = ratios[i],
                                  .output_scale = 1,
                                  .output_zero_point = -3,
                                  .tie = _i / 3 == 3 ? CLPOOL_EVEN : CLPOOL_AWAY,
                                  .tie_on = (clpool_tie_on)(_i % 2),
                                  .integer_rounding = (clpool_integer_rounding)(_i / 3 % 3)};
        clpool_plan_params params = shared_programs("cpu_lines", CLPOOL_FORWARD);
        params.profile = &clpool_context_device(test_context())->profile;
        assert_pools_rightly(&desc, params, input);
    }
    free(input);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, wide_sums_round_exactly, 0, 4);
    tcase_add_test(tests, pieces_of_an_upsampling_gradient_fit_the_line);
    tcase_add_loop_test(tests, a_sliding_window_keeps_small_terms, 0, 6);
    tcase_add_test(tests, a_sliding_window_gives_the_same_bits_in_any_batch);
    tcase_add_test(tests, tiles_of_channels_give_the_same_bits_in_any_batch);
    tcase_add_loop_test(tests, an_empty_window_is_positive_zero, 0, 5);
    tcase_add_loop_test(tests, the_largest_small_sums_round_exactly, 0, 8);
    tcase_add_loop_test(tests, rescaled_sums_round_exactly, 0, full_run() ? 12 : 3);
    tcase_add_test(tests, no_vector_is_longer_than_a_line);
    tcase_add_test(tests, small_terms_after_a_large_one_are_within_the_bound);
}
