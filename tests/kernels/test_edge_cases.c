/* Small inputs on which pooling code has gone wrong before, with answers worked out by hand. The
 * full run has each under every family, and with many channels in both layouts too. */
#include "base/text.h"
#include "reference/elements.h"
#include "support/support.h"
#include "support/tensors.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t count;
    const double *values;
} list;

#define LIST(...)                                                   \
    {                                                               \
        COUNT_OF(((const double[]){__VA_ARGS__})), (const double[]) \
        {                                                           \
            __VA_ARGS__                                             \
        }                                                           \
    }
#define COUNTING \
    {            \
        0, NULL  \
    } /* 1, 2, 3, ... */

#define LINE(w) .ndim = 3, .shape = {1, 1, w}
#define SQUARE(n) .ndim = 4, .shape = {1, 1, n, n}
#define WINDOW(k, s) .kernel = {k}, .stride = {s}
#define SQUARE_WINDOW(k, s) .kernel = {k, k}, .stride = {s, s}
#define PAD(begin, end) .pad_begin = {begin}, .pad_end = {end}
#define SQUARE_PAD(p) .pad_begin = {p, p}, .pad_end = {p, p}
#define GLOBAL .adaptive_output = {1, 1}
#define EXCLUDE .divisor = CLPOOL_EXCLUDE_PAD
#define INCLUDE .divisor = CLPOOL_INCLUDE_PAD

static const struct edge_case {
    const char *name;
    clpool_desc desc;
    list input; /* repeated to fill the plane */
    list output;
} cases[] = {
    {"SAME, dividing by the kernel",
     {LINE(2), WINDOW(2, 1), .padding = CLPOOL_SAME_UPPER, .divisor = CLPOOL_KERNEL},
     COUNTING,
     LIST(1.5, 1)},
    {"SAME, dividing by the values",
     {LINE(2), WINDOW(2, 1), .padding = CLPOOL_SAME_UPPER, EXCLUDE},
     COUNTING,
     LIST(1.5, 2)},
    {"ceil and exclude_pad",
     {SQUARE(4), SQUARE_WINDOW(3, 2), SQUARE_PAD(1), .rounding = CLPOOL_CEIL, EXCLUDE},
     COUNTING,
     LIST(3.5, 5, 6, 9.5, 11, 12, 13.5, 15, 16)},
    {"ceil and include_pad",
     {SQUARE(4), SQUARE_WINDOW(3, 2), SQUARE_PAD(1), .rounding = CLPOOL_CEIL, INCLUDE},
     COUNTING,
     LIST(14. / 9, 30. / 9, 2, 57. / 9, 11, 6, 4.5, 7.5, 4)},
    {"ceil and kernel",
     {SQUARE(4), SQUARE_WINDOW(3, 2), SQUARE_PAD(1), .rounding = CLPOOL_CEIL,
      .divisor = CLPOOL_KERNEL},
     COUNTING,
     LIST(14. / 9, 30. / 9, 12. / 9, 57. / 9, 11, 4, 3, 5, 16. / 9)},
    {"a ceil overhang is not padding",
     {LINE(5), WINDOW(2, 2), .rounding = CLPOOL_CEIL, INCLUDE},
     COUNTING,
     LIST(1.5, 3.5, 5)},
    {"TensorFlow's rule",
     {SQUARE(2), SQUARE_WINDOW(3, 1), SQUARE_PAD(1), EXCLUDE},
     COUNTING,
     LIST(2.5, 2.5, 2.5, 2.5)},
    {"Caffe's rule",
     {SQUARE(2), SQUARE_WINDOW(3, 1), SQUARE_PAD(1), INCLUDE},
     COUNTING,
     LIST(10. / 9, 10. / 9, 10. / 9, 10. / 9)},
    {"padding of zeros",
     {LINE(2), WINDOW(2, 1), PAD(1, 1), INCLUDE},
     LIST(-1),
     LIST(-0.5, -1, -0.5)},
    {"replicated padding",
     {LINE(2), WINDOW(2, 1), PAD(1, 1), INCLUDE, .padding_mode = CLPOOL_REPLICATE},
     LIST(-1),
     LIST(-1, -1, -1)},
    {"reflection leaves out the edge",
     {LINE(3), WINDOW(3, 1), PAD(1, 1), .padding_mode = CLPOOL_REFLECT},
     LIST(1, 2, 4),
     LIST(5. / 3, 7. / 3, 8. / 3)},
    {"the last window starts past the data",
     {LINE(9), WINDOW(4, 4), PAD(2, 2), .rounding = CLPOOL_CEIL_DROP, INCLUDE},
     COUNTING,
     LIST(0.75, 4.5, 6)},
    {"uneven same_upper",
     {LINE(4), WINDOW(3, 2), .padding = CLPOOL_SAME_UPPER, EXCLUDE},
     COUNTING,
     LIST(2, 3.5)},
    {"uneven same_lower",
     {LINE(4), WINDOW(3, 2), .padding = CLPOOL_SAME_LOWER, EXCLUDE},
     COUNTING,
     LIST(1.5, 3)},
    {"a SAME total below zero",
     {LINE(10), WINDOW(5, 10), .padding = CLPOOL_SAME_UPPER},
     COUNTING,
     LIST(3)},
    {"windows wholly in counted padding",
     {LINE(5), WINDOW(2, 2), PAD(2, 3), INCLUDE},
     COUNTING,
     LIST(0, 1.5, 3.5, 2.5, 0)},
    {"empty windows as zero",
     {LINE(5), WINDOW(2, 2), PAD(2, 3), EXCLUDE, .empty = CLPOOL_ZERO},
     COUNTING,
     LIST(0, 1.5, 3.5, 5, 0)},
    {"empty windows as NaN",
     {LINE(5), WINDOW(2, 2), PAD(2, 3), EXCLUDE, .empty = CLPOOL_NAN},
     COUNTING,
     LIST(NAN, 1.5, 3.5, 5, NAN)},
    {"a 3D result is stored once",
     {.ndim = 5, .shape = {1, 1, 3, 3, 3}, .kernel = {2, 2, 2}, .stride = {1, 1, 1}},
     COUNTING,
     LIST(7.5, 8.5, 10.5, 11.5, 16.5, 17.5, 19.5, 20.5)},
    {"a stride above the kernel", {SQUARE(4), SQUARE_WINDOW(1, 2)}, COUNTING, LIST(1, 3, 9, 11)},
    {"adaptive bins overlap", {LINE(5), .adaptive_output = {3}}, COUNTING, LIST(1.5, 3, 4.5)},
    {"half sums do not stall", {.type = CLPOOL_FLOAT16, SQUARE(64), GLOBAL}, LIST(1), LIST(1)},
    {"half sums do not overflow",
     {.type = CLPOOL_FLOAT16, SQUARE(2), GLOBAL},
     LIST(60000),
     LIST(60000)},
    {"sums do not cancel", {LINE(5), WINDOW(2, 1)}, LIST(1e8, 1, 1, 1, 1), LIST(5e7, 1, 1, 1)},
    {"NaN does not spread", {LINE(5), WINDOW(2, 1)}, LIST(1, NAN, 1, 1, 1), LIST(NAN, NAN, 1, 1)},
    {"infinity does not spread",
     {LINE(5), WINDOW(2, 1)},
     LIST(1, INFINITY, 1, 1, 1),
     LIST(INFINITY, INFINITY, 1, 1)},
    {"ties away from zero",
     {.type = CLPOOL_INT8, LINE(6), WINDOW(2, 2)},
     LIST(2, 3, -2, -3, 1, 2),
     LIST(3, -3, 2)},
    {"ties to even",
     {.type = CLPOOL_INT8, LINE(6), WINDOW(2, 2), .tie = CLPOOL_EVEN},
     LIST(2, 3, -2, -3, 1, 2),
     LIST(2, -2, 2)},
    {"rounding down",
     {.type = CLPOOL_INT8, LINE(8), WINDOW(2, 2), .integer_rounding = CLPOOL_DOWN},
     LIST(2, 3, -2, -3, -3, -3, 0, -1),
     LIST(2, -3, -3, -1)},
    {"rounding toward the stored zero",
     {.type = CLPOOL_INT8,
      LINE(8),
      WINDOW(2, 2),
      .zero_point = 5,
      .integer_rounding = CLPOOL_TOWARD_ZERO},
     LIST(2, 3, -2, -3, -3, -3, 6, 7),
     LIST(2, -2, -3, 6)},
    {"rounding toward the zero point",
     {.type = CLPOOL_INT8,
      LINE(8),
      WINDOW(2, 2),
      .zero_point = 5,
      .tie_on = CLPOOL_CENTERED,
      .integer_rounding = CLPOOL_TOWARD_ZERO},
     LIST(2, 3, -2, -3, -3, -3, 6, 7),
     LIST(3, -2, -3, 6)},
    {"padding is the zero point",
     {.type = CLPOOL_UINT8,
      SQUARE(1),
      SQUARE_WINDOW(3, 1),
      SQUARE_PAD(1),
      INCLUDE,
      .zero_point = 128},
     LIST(137),
     LIST(129)},
    {"uint8 sums are wide enough",
     {.type = CLPOOL_UINT8, SQUARE(17), GLOBAL},
     LIST(255),
     LIST(255)},
    {"int16 sums are wide enough",
     {.type = CLPOOL_INT16, SQUARE(17), GLOBAL},
     LIST(32767),
     LIST(32767)},
    {"integers are divided exactly",
     {.type = CLPOOL_INT8, SQUARE(3), SQUARE_WINDOW(3, 3)},
     LIST(64),
     LIST(64)},
};

static void assert_value(const char *name, const char *family, int64_t index, double got,
                         double want)
{
    const bool right = isnan(want) ? isnan(got) : got == want || fabs(got / want - 1) <= 1e-6;
    ck_assert_msg(right, "%s, under %s: element %" PRId64 " is %.9g, not %.9g", name, family, index,
                  got, want);
}

/* The place in its plane of an element of one image. */
static int64_t place(clpool_layout layout, int64_t channels, int64_t elements, int64_t index)
{
    return layout == CLPOOL_CHANNELS_LAST ? index / channels : index % (elements / channels);
}

static void check_case(const struct edge_case *c, const char *family, clpool_layout layout,
                       int64_t channels)
{
    clpool_desc desc = c->desc;
    desc.layout = layout;
    for (int i = 1; layout == CLPOOL_CHANNELS_LAST && i + 1 < desc.ndim; i++)
        desc.shape[i] = desc.shape[i + 1];
    desc.shape[layout == CLPOOL_CHANNELS_LAST ? desc.ndim - 1 : 1] = channels;
    const clpool_resolved layer = resolved(&desc);
    ck_assert_msg(layer.output_elements == c->output.count * channels, "%s: wrong size", c->name);

    void *input = constant_tensor(desc.type, layer.input_elements, 0);
    for (int64_t i = 0; i < layer.input_elements; i++) {
        const int64_t at = place(layout, channels, layer.input_elements, i);
        element_set(desc.type, input, i,
                    c->input.count ? c->input.values[at % c->input.count] : (double)at + 1);
    }
    void *output = pooled(&desc, shared_programs(family, CLPOOL_FORWARD), input);
    for (int64_t i = 0; i < layer.output_elements; i++)
        assert_value(c->name, family, i, element_get(desc.type, output, i),
                     c->output.values[place(layout, channels, layer.output_elements, i)]);
    free(input);
    free(output);
}

START_TEST(each_case_has_its_known_answer)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (is_familys_turn(_i, i))
            check_case(&cases[i], test_families[_i], CLPOOL_CHANNELS_FIRST, 1);
        if (!full_run())
            continue;
        check_case(&cases[i], test_families[_i], CLPOOL_CHANNELS_FIRST, 67);
        check_case(&cases[i], test_families[_i], CLPOOL_CHANNELS_LAST, 67);
    }
}
END_TEST

START_TEST(empty_3d_windows_are_nan_at_both_ends_of_the_last_axis)
{
    const clpool_desc desc = {.ndim = 5,
                              .shape = {1, 1, 20, 20, 20},
                              .kernel = {4, 5, 3},
                              .stride = {1, 1, 1},
                              .pad_begin = {2, 3, 3},
                              .pad_end = {2, 3, 3},
                              EXCLUDE,
                              .empty = CLPOOL_NAN};
    ck_assert_int_eq(resolved(&desc).output_elements, 21 * 22 * 24);
    float *input = constant_tensor(CLPOOL_FLOAT32, 20 * 20 * 20, 2);
    float *output = pooled(&desc, shared_programs(test_families[_i], CLPOOL_FORWARD), input);
    for (int i = 0; i < 21 * 22 * 24; i++)
        assert_value("3D", test_families[_i], i, output[i], i % 24 == 0 || i % 24 == 23 ? NAN : 2);
    free(input);
    free(output);
}
END_TEST

START_TEST(a_zero_kernel_or_stride_is_named)
{
    const clpool_plan_params params = {.kernels = test_families[_i]};
    const clpool_desc no_kernel = {SQUARE(4), .kernel = {2, 0}};
    const clpool_desc no_stride = {SQUARE(4), .kernel = {2, 2}, .stride = {0, 1}};
    clpool_plan *plan;
    ASSERT_FAILS(clpool_plan_create(test_context(), &no_kernel, &params, &plan, &failure),
                 CLPOOL_INVALID_ARGUMENT, "kernel[1] is 0");
    ASSERT_FAILS(clpool_plan_create(test_context(), &no_stride, &params, &plan, &failure),
                 CLPOOL_INVALID_ARGUMENT, "stride[0] is 0");
}
END_TEST

START_TEST(an_empty_batch_gives_a_shape_and_an_event)
{
    const clpool_desc desc = {.ndim = 4, .shape = {0, 3, 8, 8}, SQUARE_WINDOW(2, 2)};
    const clpool_plan_params params = shared_programs(test_families[_i], CLPOOL_FORWARD);
    clpool_plan *plan;
    ASSERT_OK(clpool_plan_create(test_context(), &desc, &params, &plan, &failure));
    const int64_t shape[] = {0, 3, 4, 4};
    ck_assert_mem_eq(clpool_plan_resolved(plan)->output_shape, shape, sizeof shape);
    cl_event done = NULL;
    ASSERT_OK(clpool_enqueue(plan, &(clpool_enqueue_params){.event = &done}, &failure));
    ck_assert_int_eq(clWaitForEvents(1, &done), CL_SUCCESS);
    clReleaseEvent(done);
    clpool_plan_destroy(&plan);
}
END_TEST

START_TEST(backward_is_the_same_in_both_layouts)
{
    const clpool_desc layers[] = {
        {.ndim = 4, .shape = {2, 3, 6, 6}, SQUARE_WINDOW(2, 2), SQUARE_PAD(1), INCLUDE},
        {.layout = CLPOOL_CHANNELS_LAST,
         .ndim = 4,
         .shape = {2, 6, 6, 3},
         SQUARE_WINDOW(2, 2),
         SQUARE_PAD(1),
         INCLUDE},
    };
    float *ones = constant_tensor(CLPOOL_FLOAT32, 2 * 3 * 4 * 4, 1);
    for (size_t layer = 0; layer < COUNT_OF(layers); layer++) {
        float *gradient =
            pooled(&layers[layer], shared_programs(test_families[_i], CLPOOL_BACKWARD), ones);
        for (int i = 0; i < 2 * 3 * 6 * 6; i++)
            assert_value("backward", test_families[_i], i, gradient[i], 0.25);
        free(gradient);
    }
    free(ones);
}
END_TEST

/* The output is a quarter of the input. */
static void enqueue_on_whole_buffers(clpool_plan *plan, void *input, size_t bytes, void *output)
{
    cl_context context = clpool_context_cl(test_context());
    const clpool_enqueue_params params = {
        .input = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, input, NULL),
        .output = test_buffer(output, bytes / 4)};
    ASSERT_OK(clpool_enqueue(plan, &params, &failure));
    ck_assert_int_eq(clEnqueueReadBuffer(clpool_context_queue(test_context()), params.output,
                                         CL_TRUE, 0, bytes / 4, output, 0, NULL, NULL),
                     CL_SUCCESS);
    clReleaseMemObject(params.input);
    clReleaseMemObject(params.output);
}

START_TEST(planes_past_two_billion_elements_keep_their_constants)
{
    const int64_t planes = 2049;
    const int64_t area = 1024 * 1024;
    const clpool_desc desc = {
        .type = CLPOOL_INT8, .ndim = 4, .shape = {3, planes / 3, 1024, 1024}, SQUARE_WINDOW(2, 2)};
    SKIP_UNLESS(full_run(), "it takes 2.5 GiB, so it is in the full run");
    SKIP_UNLESS(clpool_context_device(test_context())->profile.max_buffer >= planes * area,
                "the device has no buffer of 2 GiB");
    int8_t *input = malloc((size_t)(planes * area));
    ck_assert_ptr_nonnull(input);
    for (int64_t plane = 0; plane < planes; plane++)
        memset(input + plane * area, (int)(plane % 101), (size_t)area);
    for (int family = 0; family < FAMILY_COUNT; family++) {
        const clpool_plan_params params = {
            .kernels = test_families[family], .binding = CLPOOL_SPECIALISED, .aligned = true};
        clpool_plan *plan;
        ASSERT_OK(clpool_plan_create(test_context(), &desc, &params, &plan, &failure));
        ck_assert_str_eq(clpool_plan_choice(plan)->family, params.kernels);
        ck_assert_int_eq(clpool_plan_choice(plan)->launches, 1);
        int8_t *output = constant_tensor(CLPOOL_INT8, planes * area / 4, -1);
        enqueue_on_whole_buffers(plan, input, (size_t)(planes * area), output);
        clpool_plan_destroy(&plan);
        for (int64_t plane = 0; plane < planes; plane++)
            ck_assert_msg(
                memcmp(output + plane * area / 4, input + plane * area, (size_t)area / 4) == 0,
                "%s: plane %" PRId64 " is wrong", params.kernels, plane);
        free(output);
    }
    free(input);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_case_has_its_known_answer, 0, FAMILY_COUNT);
    tcase_add_loop_test(tests, empty_3d_windows_are_nan_at_both_ends_of_the_last_axis, 0,
                        FAMILY_COUNT);
    tcase_add_loop_test(tests, a_zero_kernel_or_stride_is_named, 0, FAMILY_COUNT);
    tcase_add_loop_test(tests, an_empty_batch_gives_a_shape_and_an_event, 0, FAMILY_COUNT);
    tcase_add_loop_test(tests, backward_is_the_same_in_both_layouts, 0, FAMILY_COUNT);
    tcase_add_test(tests, planes_past_two_billion_elements_keep_their_constants);
}
