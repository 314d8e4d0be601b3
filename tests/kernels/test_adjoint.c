/* Pooling is a linear map A, and backward is its transpose: <A x, y> = <x, A' y> for all x and y.
 * This needs no reference. */
#include "base/text.h"
#include "support/support.h"
#include "support/tensors.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LAYERS_PER_MODE (full_run() ? 12 : 6)

static const clpool_desc modes[] = {
    {.divisor = CLPOOL_EXCLUDE_PAD},
    {.divisor = CLPOOL_INCLUDE_PAD, .padding_mode = CLPOOL_REFLECT},
    {.divisor = CLPOOL_KERNEL, .padding_mode = CLPOOL_REPLICATE},
    {.divisor = CLPOOL_EXCLUDE_PAD, .adaptive_output = {1}},
    {.divisor = CLPOOL_INCLUDE_PAD},
    {.divisor = CLPOOL_FIXED},
};

typedef struct {
    double value, squares;
} product;

static product dot(const float *a, const float *b, int64_t count)
{
    product sum = {0};
    for (int64_t i = 0; i < count; i++) {
        const double term = (double)a[i] * b[i];
        sum.value += term;
        sum.squares += term * term;
    }
    return sum;
}

/* With values on both sides of zero the rounding errors add like noise, so the bound can follow
 * the terms' root sum of squares, and one misplaced tap among thousands shows. */
static float *centred_tensor(int64_t elements, rng *r)
{
    float *tensor = random_tensor(CLPOOL_FLOAT32, elements, r);
    for (int64_t i = 0; i < elements; i++)
        tensor[i] -= 1;
    return tensor;
}

static void check_layer(const clpool_desc *desc, const char *family, rng *r)
{
    const clpool_resolved layer = resolved(desc);
    float *x = centred_tensor(layer.input_elements, r);
    float *y = centred_tensor(layer.output_elements, r);
    float *forward = pooled(desc, shared_programs(family, CLPOOL_FORWARD), x);
    float *backward = pooled(desc, shared_programs(family, CLPOOL_BACKWARD), y);
    const product left = dot(forward, y, layer.output_elements);
    const product right = dot(x, backward, layer.input_elements);
    ck_assert_msg(fabs(left.value - right.value) <= 1e-5 * sqrt(left.squares + right.squares),
                  "seed %" PRIu64 ", %s: %.9g forward, %.9g backward", test_seed(), family,
                  left.value, right.value);
    free(x);
    free(y);
    free(forward);
    free(backward);
}

START_TEST(backward_is_the_adjoint_of_forward)
{
    clpool_desc mode = modes[_i];
    mode.empty = CLPOOL_ZERO;
    rng r = test_seed() * 100 + (uint64_t)_i;
    for (int i = 0; i < LAYERS_PER_MODE; i++) {
        clpool_desc desc = random_layer(&r, &mode);
        memset(desc.input_strides, 0, sizeof desc.input_strides);
        memset(desc.output_strides, 0, sizeof desc.output_strides);
        for (int family = 0; family < FAMILY_COUNT; family++)
            if (is_familys_turn(family, (size_t)_i))
                check_layer(&desc, test_families[family], &r);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, backward_is_the_adjoint_of_forward, 0, COUNT_OF(modes));
}
