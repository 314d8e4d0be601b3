/* Writes the build options that kernels/common/kernel.h and element.h read. */
#include "base/numbers.h"
#include "base/text.h"
#include "base/type.h"
#include "select/limits.h"
#include "select/select.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const padding_modes[] = {
    [PADDING_ZEROS] = "PADDING_ZEROS",
    [PADDING_REPLICATE] = "PADDING_REPLICATE",
    [PADDING_REFLECT] = "PADDING_REFLECT",
    [PADDING_NONE] = "PADDING_NONE",
};

static const char *const divisor_modes[] = {
    [DIVISOR_EXCLUDE_PAD] = "DIVISOR_EXCLUDE_PAD",
    [DIVISOR_INCLUDE_PAD] = "DIVISOR_INCLUDE_PAD",
    [DIVISOR_KERNEL] = "DIVISOR_KERNEL",
    [DIVISOR_FIXED] = "DIVISOR_FIXED",
};

/* Writes a struct or an array of ints as an initialiser list, without its trailing zeros. */
static void define_ints(const char *name, const void *fields, size_t bytes, char *text,
                        size_t capacity)
{
    int values[sizeof(geometry_t) / sizeof(int)];
    memcpy(values, fields, bytes);
    size_t count = bytes / sizeof(int);
    while (count > 1 && values[count - 1] == 0)
        count--;
    text_append(text, capacity, " -DCLPOOL_%s=", name);
    for (size_t i = 0; i < count; i++)
        text_append(text, capacity, "%s%d", i ? "," : "", values[i]);
}

static void define_pitches(const char *name, pitches_t p, char *text, size_t capacity)
{
    text_append(text, capacity,
                " -DCLPOOL_%s=%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64, name, p.n,
                p.c, p.d, p.h, p.w);
}

static void define_geometry(const geometry_t *g, const recipe_t *recipe, char *text,
                            size_t capacity)
{
    const size_t without_modes = offsetof(axis_t, adaptive);
    define_pitches("SOURCE", g->source, text, capacity);
    define_pitches("TARGET", g->target, text, capacity);
    define_ints("DEPTH", &g->d, without_modes, text, capacity);
    define_ints("HEIGHT", &g->h, without_modes, text, capacity);
    define_ints("WIDTH", &g->w, without_modes, text, capacity);
    define_ints("CHANNELS", &g->channels, sizeof g->channels, text, capacity);
    define_ints("SCALING", &g->scaling, sizeof g->scaling, text, capacity);
    define_ints("TILING", recipe->tiling, sizeof recipe->tiling, text, capacity);
}

/* The largest dividend of kernels/common/rounding.h, with a rescaling by multiplier / unit. */
static double largest_dividend(const problem_t *problem, double multiplier, double unit)
{
    const type_info_t *type = type_info(problem->type);
    const scaling_t s = problem->geometry.scaling;
    const int64_t taps = min64(problem_taps(problem), INT32_MAX);
    const int64_t divisor = max64(taps, llabs(s.fixed_divisor));
    const int64_t largest = max64(type->highest - s.zero_point, s.zero_point - type->lowest);
    return (double)(taps * largest) * multiplier +
           (double)(divisor * abs(s.output_zero_point)) * unit;
}

/* The bounds that kernels/common/rounding.h relies on. */
#define LARGEST_SMALL_SUM 0x1p18
#define LARGEST_SMALL_SUM_ON_CPU (7 * LARGEST_SMALL_SUM)
#define LARGEST_SMALL_PRODUCT 0x1p47

static void define_rounding(const request_t *request, char *text, size_t capacity)
{
    const problem_t *problem = request->problem;
    const scaling_t s = problem->geometry.scaling;
    const bool is_cpu = is_native_cpu(request->device);
    const bool is_plain = !problem->rescale && !problem->wide_sum;
    const double largest_sum = is_cpu && is_plain ? LARGEST_SMALL_SUM_ON_CPU : LARGEST_SMALL_SUM;
    text_append(text, capacity, " -DCLPOOL_SMALL_SUMS=%d",
                largest_dividend(problem, 1, 1) <= largest_sum &&
                    llabs(s.fixed_divisor) <= LARGEST_FLOAT_DIVISOR(true));
    /* With a fixed divisor, a wide sum's quotient may not fit an int. */
    if (is_plain || !is_cpu || !request->device->has_float64 ||
        (problem->wide_sum && problem->geometry.w.divisor_mode == DIVISOR_FIXED))
        return;
    const double unit = problem->rescale ? (double)(INT64_C(1) << s.shift) : 1;
    if (largest_dividend(problem, problem->rescale ? s.multiplier : 1, unit) <=
        LARGEST_SMALL_PRODUCT)
        text_append(text, capacity, " -DCLPOOL_SMALL_PRODUCTS=1");
}

/* The one divisor of all results, if it is a float's; or else 0. */
static int64_t uniform_divisor(const problem_t *problem)
{
    int64_t divisor = llabs(problem->geometry.scaling.fixed_divisor);
    for (int dim = DIM_D; dim <= DIM_W; dim++) {
        const axis_t a = problem_axis(problem, dim);
        const bool is_uniform = a.outputs > 0 && axis_divisor_is_uniform(a);
        divisor = saturating_product(divisor, is_uniform ? axis_divisor(a, 0) : 0);
    }
    return divisor <= LARGEST_FLOAT_DIVISOR(false) ? divisor : 0;
}

static void define_device(const request_t *request, char *text, size_t capacity)
{
    const clpool_profile *device = request->device;
    const bool divides_floats = !type_info(request->problem->type)->is_integer;
    if (is_mesa(device))
        text_append(text, capacity, " -DCLPOOL_MESA=1");
    if (device->lacks_int64)
        text_append(text, capacity, " -DCLPOOL_LACKS_INT64=1");
    if (is_native_cpu(device))
        text_append(text, capacity, " -DCLPOOL_NATIVE_CPU=1");
    else if (device->lacks_fma)
        text_append(text, capacity, " -DCLPOOL_LACKS_FMA=1");
    if (!is_native_cpu(device) && divides_floats && request->specialised)
        text_append(text, capacity, " -DCLPOOL_UNIFORM_DIVISOR=%" PRId64,
                    uniform_divisor(request->problem));
}

/* A window of 2^62 taps or more is nearly all padding, and its divisor is rounded to a float. */
static bool can_have_long_divisor(const problem_t *problem)
{
    const bool is_fixed = problem->geometry.w.divisor_mode == DIVISOR_FIXED;
    return !type_info(problem->type)->is_integer && !problem_has_float64(problem) &&
           (is_fixed || problem_taps(problem) < INT64_C(1) << 62);
}

bool has_long_divisor(const request_t *request)
{
    const geometry_t *g = &request->problem->geometry;
    const int64_t largest = g->w.divisor_mode == DIVISOR_FIXED ? llabs(g->scaling.fixed_divisor)
                                                               : problem_taps(request->problem);
    return can_have_long_divisor(request->problem) &&
           largest > LARGEST_FLOAT_DIVISOR(is_native_cpu(request->device));
}

void write_defines(const request_t *request, const recipe_t *recipe, char *text, size_t capacity)
{
    const problem_t *problem = request->problem;
    const axis_t w = problem->geometry.w;
    const bool no_edges = request->specialised && !problem_leaves_input(problem);
    text[0] = '\0';
    text_append(
        text, capacity,
        "-DCLPOOL_TYPE=%s -DCLPOOL_PADDING_MODE=%s -DCLPOOL_DIVISOR_MODE=%s"
        " -DCLPOOL_EMPTY_NAN=%d -DCLPOOL_ADAPTIVE=%d -DCLPOOL_BACKWARD=%d -DCLPOOL_LANES=%d",
        type_info(problem->type)->define, padding_modes[no_edges ? PADDING_NONE : w.padding_mode],
        divisor_modes[w.divisor_mode], problem->empty_nan, w.adaptive, problem->backward,
        recipe->lanes);
    if (problem->target_type != problem->type)
        text_append(text, capacity, " -DCLPOOL_TARGET_TYPE=%s",
                    type_info(problem->target_type)->define);
    if (problem->clamps)
        text_append(text, capacity, " -DCLPOOL_CLAMP=1");
    if (type_info(problem->type)->is_integer || type_info(problem->target_type)->is_integer)
        text_append(text, capacity,
                    " -DCLPOOL_WIDE_SUM=%d -DCLPOOL_RESCALE=%d -DCLPOOL_TIE_EVEN=%d"
                    " -DCLPOOL_TIE_CENTERED=%d",
                    problem->wide_sum, problem->rescale, problem->tie_even, problem->tie_centered);
    if (problem->integer_rounding != CLPOOL_TO_NEAREST)
        text_append(text, capacity, " -DCLPOOL_INTEGER_ROUNDING=%s",
                    problem->integer_rounding == CLPOOL_DOWN ? "ROUND_DOWN" : "ROUND_TOWARD_ZERO");
    if (type_info(problem->type)->is_integer && !recipe->variant->takes_any_layer)
        define_rounding(request, text, capacity);
    if (recipe->variant->takes_any_layer && !request->specialised ? can_have_long_divisor(problem)
                                                                  : has_long_divisor(request))
        text_append(text, capacity, " -DCLPOOL_LONG_DIVISOR=1");
    define_device(request, text, capacity);
    if (problem->gradient)
        text_append(text, capacity, " -DCLPOOL_GRADIENT=1");
    text_append(text, capacity, "%s -DCLPOOL_SPECIALISED=%d", recipe->defines,
                request->specialised);
    if (request->specialised)
        define_geometry(&recipe->geometry, recipe, text, capacity);
}
