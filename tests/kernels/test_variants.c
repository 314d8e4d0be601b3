/* Forces every variant on random layers, under both binding times.
 *
 * A program is one variant in one form (a type and a direction), under one binding. The cpu
 * variants also have one for each vector width. The full run compiles every program, and the quick
 * run a few of each variant's, which the seed picks.
 *
 * $CLPOOL_TEST_VARIANT keeps to the variants whose names start with it. $CLPOOL_TEST_PROGRAMS sets
 * the most programs that each gets under each binding, and $CLPOOL_TEST_LAYERS how many layers
 * share one.
 */
#include "reference/trial.h"
#include "support/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_SEEDS 10 /* for a form of which a variant takes few random layers */
#define WIDTH_COUNT 3
static const int vector_widths[WIDTH_COUNT] = {16, 8, 4};

static int setting(const char *name, int usual)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : usual;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* A variant must take some random layer in every form but these. */
static bool takes(const char *variant, sweep_form form)
{
    if (starts_with(variant, "fpga_"))
        return form.type != CLPOOL_FLOAT64;
    return form.direction == CLPOOL_BACKWARD || strcmp(variant, "cpu_spread") != 0;
}

/* Keeps to the variant's backward kernel if `backward`, and to `lanes` unless that is 0. */
static int sweep_with(sweep_params sweep, bool backward, int lanes)
{
    char defines[64];
    snprintf(defines, sizeof defines, lanes ? "%s -DCLPOOL_LANES=%d " : "%s",
             backward ? "-DCLPOOL_BACKWARD=1" : "", lanes);
    sweep.with_defines = defines;
    const int passed = trial_sweep(test_context(), &sweep, &failure);
    ck_assert_msg(passed >= 0, "seed %" PRIu64 ": %s", test_seed(), failure.message);
    return passed;
}

/* Returns how many layers passed. `width` is that of the device's vectors, or 0 for any. */
static int sweep_program(sweep_params sweep, int width)
{
    const sweep_form form = sweep_forms[sweep.first_form];
    clpool_profile profile = clpool_context_device(test_context())->profile;
    if (form.type == CLPOOL_FLOAT64 && !profile.has_float64) {
        printf("SKIPPED %s in float64: the device has none\n", sweep.variant);
        return 0;
    }
    profile.vector_width = width ? width : profile.vector_width;
    sweep.profile = &profile;
    const int lanes = form.type == CLPOOL_FLOAT64 && width > 4 ? width / 2 : width;
    int passed = form.direction == CLPOOL_BACKWARD ? sweep_with(sweep, true, lanes) : 0;
    /* A variant with no backward kernel still takes the gradients that are forward poolings. */
    for (int seeds = 0; passed == 0 && seeds < MOST_SEEDS; seeds++, sweep.seed++)
        passed = sweep_with(sweep, false, lanes);
    ck_assert_msg(passed > 0, "%s took no random layer of %s, %s, with %d lanes", sweep.variant,
                  clpool_type_name(form.type), form.direction ? "backward" : "forward", lanes);
    return passed;
}

static void sweep_variant(size_t index, clpool_binding binding, int quick_programs)
{
    const char *variant = clpool_variant_name(index);
    const bool has_widths = starts_with(variant, "cpu_");
    const int all = SWEEP_FORM_COUNT * (has_widths ? WIDTH_COUNT : 1);
    const int programs = setting("CLPOOL_TEST_PROGRAMS", full_run() ? all : quick_programs);
    rng r = (test_seed() * 1000 + index) * 10 + binding;
    const int first = (int)random_between(&r, 0, all - 1);
    int compiled = 0;
    int passed = 0;
    /* The two counts are coprime, so consecutive programs reach every form at every width. */
    for (int program = first; program < first + all && compiled < programs; program++) {
        if (!takes(variant, sweep_forms[program % SWEEP_FORM_COUNT]))
            continue;
        compiled++;
        /* A form that may convert or clamp under one binding is plain under the other. */
        const bool is_plain = (program + (int)binding) % 2 == 0;
        const sweep_params sweep = {.variant = variant,
                                    .output_stage_percent = is_plain ? 0 : 60,
                                    .binding = binding,
                                    .seed = (uint64_t)random_between(&r, 0, INT32_MAX),
                                    .programs = 1,
                                    .first_form = program % SWEEP_FORM_COUNT,
                                    .layers_per_program = setting("CLPOOL_TEST_LAYERS", 25)};
        passed += sweep_program(sweep, has_widths ? vector_widths[program % WIDTH_COUNT] : 0);
    }
    printf("%s, %s: %d layers; programs: %d\n", variant,
           binding == CLPOOL_RUNTIME ? "run-time" : "specialised", passed, compiled);
}

START_TEST(runtime_geometry_matches_the_reference)
{
    sweep_variant((size_t)_i, CLPOOL_RUNTIME, 3);
}
END_TEST

START_TEST(specialised_geometry_matches_the_reference)
{
    sweep_variant((size_t)_i, CLPOOL_SPECIALISED, 2);
}
END_TEST

void add_tests(TCase *tests)
{
    const char *prefix = getenv("CLPOOL_TEST_VARIANT");
    for (int i = 0; clpool_variant_name((size_t)i); i++) {
        if (prefix && !starts_with(clpool_variant_name((size_t)i), prefix))
            continue;
        tcase_add_loop_test(tests, runtime_geometry_matches_the_reference, i, i + 1);
        tcase_add_loop_test(tests, specialised_geometry_matches_the_reference, i, i + 1);
    }
}
