/* The accuracy that the library promises, under every family. */
#include "base/text.h"
#include "reference/elements.h"
#include "reference/reference.h"
#include "support/support.h"
#include "support/tensors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TAPS (INT64_C(1) << 26)
#define LAST .layout = CLPOOL_CHANNELS_LAST

static void assert_all_near(const clpool_desc *desc, const char *family, clpool_direction direction,
                            const float *source, int64_t results, double want)
{
    float *target = pooled(desc, shared_programs(family, direction), source);
    for (int64_t i = 0; i < results; i++)
        ck_assert_msg(fabs(target[i] - want) <= 1e-5 * want, "%s, %dD, layout %d: %.9g, not %.9g",
                      family, desc->ndim - 2, desc->layout, target[i], want);
    free(target);
}

/* A plain float sum of 0.1 is 1e-5 off after 4,096 terms, and stops growing at 2^21. */
START_TEST(a_window_of_2_to_the_26_taps_is_within_the_bound)
{
    const clpool_desc layers[] = {
        {.ndim = 4, .shape = {1, 1, 8192, 8192}, .adaptive_output = {1, 1}},
        {LAST, .ndim = 4, .shape = {1, 8192, 8192, 2}, .adaptive_output = {1, 1}},
        /* The full run goes on to these, which are not global. */
        {.ndim = 3, .shape = {1, 1, TAPS + 1}, .kernel = {TAPS}, .stride = {1}},
        {LAST, .ndim = 5, .shape = {1, 256, 512, 513, 2}, .kernel = {256, 512, 512}},
    };
    float *tenths = constant_tensor(CLPOOL_FLOAT32, 256 * 512 * 513 * 2, 0.1);
    for (size_t i = 0; i < (full_run() ? COUNT_OF(layers) : 2); i++)
        for (int family = 0; family < FAMILY_COUNT; family++)
            assert_all_near(&layers[i], test_families[family], CLPOOL_FORWARD, tenths,
                            resolved(&layers[i]).output_elements, 0.1F);
    free(tenths);
}
END_TEST

START_TEST(a_gradient_of_a_million_terms_is_within_the_bound)
{
    const int64_t taps = 1 << 20;
    const clpool_desc desc = {.ndim = 3,
                              .shape = {1, 1, 1},
                              .kernel = {taps},
                              .stride = {1},
                              .pad_begin = {taps - 1},
                              .pad_end = {taps - 1},
                              .divisor = CLPOOL_INCLUDE_PAD};
    float *tenths = constant_tensor(CLPOOL_FLOAT32, taps, 0.1);
    assert_all_near(&desc, test_families[_i], CLPOOL_BACKWARD, tenths, 1, 0.1F);
    free(tenths);
}
END_TEST

/* Just above 1, these types are `unit` apart. The first two means are ties. Summed in the type
 * itself, the third would lose its two small terms. */
START_TEST(narrow_floats_are_rounded_once_to_nearest_even)
{
    const clpool_type types[] = {CLPOOL_FLOAT16, CLPOOL_BFLOAT16};
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        const double unit = types[t] == CLPOOL_FLOAT16 ? 0x1p-10 : 0x1p-7;
        const double windows[3][4] = {{1, 1, 1 + unit, 1 + unit},
                                      {1 + unit, 1 + unit, 1 + 2 * unit, 1 + 2 * unit},
                                      {4, 2 * unit, 2 * unit, 0}};
        const double means[] = {1, 1 + 2 * unit, 1 + unit};
        const clpool_desc desc = {.type = types[t], .ndim = 3, .shape = {1, 3, 4}, .kernel = {4}};
        void *input = constant_tensor(types[t], 12, 0);
        for (int i = 0; i < 12; i++)
            element_set(types[t], input, i, windows[i / 4][i % 4]);
        void *output = pooled(&desc, shared_programs(test_families[_i], CLPOOL_FORWARD), input);
        for (int i = 0; i < 3; i++)
            ck_assert_double_eq(element_get(types[t], output, i), means[i]);
        free(input);
        free(output);
    }
}
END_TEST

/* As in PyTorch. float16 is summed in float32, whose range it cannot pass. */
START_TEST(a_sum_past_its_range_is_infinite)
{
    const struct {
        clpool_type type;
        double value, mean;
    } cases[] = {{CLPOOL_FLOAT32, 3e38, INFINITY},
                 {CLPOOL_FLOAT32, -3e38, -INFINITY},
                 {CLPOOL_FLOAT32, 0x1p125, 0x1p125},
                 {CLPOOL_BFLOAT16, 3e38, INFINITY},
                 {CLPOOL_FLOAT16, 65504, 65504}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const clpool_desc desc = {
            .type = cases[i].type, .ndim = 4, .shape = {1, 1, 2, 2}, .kernel = {2, 2}};
        void *input = constant_tensor(desc.type, 4, cases[i].value);
        void *output = pooled(&desc, shared_programs(test_families[_i], CLPOOL_FORWARD), input);
        ck_assert_double_eq(element_get(desc.type, output, 0), cases[i].mean);
        free(input);
        free(output);
    }
}
END_TEST

/* The nine terms of an inner input pass float32's range, but their quotients do not. */
START_TEST(a_gradient_does_not_overflow_before_it_is_divided)
{
    const clpool_desc desc = {.ndim = 4, .shape = {1, 1, 5, 5}, .kernel = {3, 3}, .stride = {1, 1}};
    float *source = constant_tensor(CLPOOL_FLOAT32, 9, 1e38);
    float *target = pooled(&desc, shared_programs(test_families[_i], CLPOOL_BACKWARD), source);
    const int windows[] = {1, 2, 3, 2, 1};
    for (int i = 0; i < 25; i++) {
        const int terms = windows[i / 5] * windows[i % 5];
        const double want = 1e38 / 9 * terms;
        ck_assert_double_eq_tol(target[i], want, 1e-5 * want);
    }
    free(source);
    free(target);
}
END_TEST

/* A row's weighed terms pass float32's range, until the height's divisors are applied too. */
START_TEST(a_gradient_with_uneven_divisors_does_not_overflow_either)
{
    const clpool_desc desc = {.ndim = 4,
                              .shape = {1, 32, 8, 3},
                              .kernel = {22, 8},
                              .stride = {2, 1},
                              .pad_begin = {19, 9},
                              .pad_end = {3, 9},
                              .divisor = CLPOOL_EXCLUDE_PAD,
                              .empty = CLPOOL_ZERO};
    const clpool_resolved layer = resolved(&desc);
    float *source = constant_tensor(CLPOOL_FLOAT32, layer.output_elements, 1.2e38);
    const clpool_plan_params params = {.direction = CLPOOL_BACKWARD, .kernels = test_families[_i]};
    assert_pools_rightly(&desc, params, source);
    free(source);
}
END_TEST

START_TEST(every_run_gives_the_same_bits)
{
    const clpool_desc desc = {.ndim = 4, .shape = {2, 3, 300, 301}, .adaptive_output = {1, 1}};
    const clpool_plan_params params = shared_programs(test_families[_i], CLPOOL_FORWARD);
    rng r = test_seed();
    float *input = random_tensor(CLPOOL_FLOAT32, resolved(&desc).input_elements, &r);
    float *first = pooled(&desc, params, input);
    for (int run = 0; run < 5; run++) {
        float *again = pooled(&desc, params, input);
        ck_assert_mem_eq(again, first, 6 * sizeof *first);
        free(again);
    }
    free(first);
    free(input);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_window_of_2_to_the_26_taps_is_within_the_bound);
    tcase_add_loop_test(tests, a_gradient_of_a_million_terms_is_within_the_bound, 0, FAMILY_COUNT);
    tcase_add_loop_test(tests, narrow_floats_are_rounded_once_to_nearest_even, 0, FAMILY_COUNT);
    tcase_add_loop_test(tests, a_sum_past_its_range_is_infinite, 0, FAMILY_COUNT);
    tcase_add_loop_test(tests, a_gradient_does_not_overflow_before_it_is_divided, 0, FAMILY_COUNT);
    tcase_add_loop_test(tests, a_gradient_with_uneven_divisors_does_not_overflow_either, 0,
                        FAMILY_COUNT);
    tcase_add_loop_test(tests, every_run_gives_the_same_bits, 0, FAMILY_COUNT);
}
