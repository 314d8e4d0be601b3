/* Tuning, and what plans make of the tuning file. No test depends on which candidate is fastest. */
#include "reference/trial.h"
#include "run/context.h"
#include "support/support.h"
#include "tune/candidates.h"
#include "tune/fixture.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HEADER "clpool-tuning 1\n"
#define TUNED "won when the layer was tuned"

static const clpool_desc layer = {.ndim = 4,
                                  .shape = {4, 5, 19, 23},
                                  .kernel = {3, 3},
                                  .stride = {1, 1},
                                  .pad_begin = {1, 1},
                                  .pad_end = {1, 1},
                                  .divisor = CLPOOL_EXCLUDE_PAD};
/* Run-time binding has few programs, so the candidates cost few compiles. */
static const clpool_plan_params gpu = {
    .kernels = "gpu", .binding = CLPOOL_RUNTIME, .aligned = true};

static char path[32];
static clpool_context *context;

static void set_up(void)
{
    strcpy(path, "/tmp/clpool-tuning-XXXXXX");
    ck_assert_int_eq(close(mkstemp(path)), 0);
    ASSERT_OK(
        clpool_context_create(&(clpool_context_params){.tuning_file = path}, &context, &failure));
}

static void tear_down(void)
{
    clpool_context_destroy(&context);
    unlink(path);
}

static void write_text(const char *text)
{
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static const char *read_text(void)
{
    static char text[1024];
    FILE *file = fopen(path, "r");
    ck_assert_ptr_nonnull(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

/* The choice of a plan, which must give the reference's results. */
static clpool_choice planned(const clpool_desc *desc, clpool_plan_params params)
{
    clpool_plan *plan;
    ASSERT_OK(clpool_plan_create(context, desc, &params, &plan, &failure));
    const clpool_choice choice = *clpool_plan_choice(plan);
    clpool_plan_destroy(&plan);
    ck_assert_msg(trial_run(context, desc, &params, &(rng){1}, &failure), "%s", failure.message);
    return choice;
}

typedef struct {
    problem_t problem;
    request_t request;
    selection_t untuned;
    candidate_t candidates[MAX_CANDIDATES];
    int count;
} field;

static void list_field(const clpool_desc *desc, field *f)
{
    clpool_resolved resolved;
    ASSERT_OK(resolve_request(desc, &gpu, &resolved, &f->problem, &failure));
    f->request = (request_t){.problem = &f->problem,
                             .device = &clpool_context_device(context)->profile,
                             .aligned = true};
    ASSERT_OK(select_variant(&f->request, "gpu", &f->untuned, &failure));
    f->count = list_candidates(&f->request, "gpu", &f->untuned, f->candidates);
    ck_assert_int_ge(f->count, 2);
}

/* Stores a candidate as if it had won at this batch size. */
static void store(const field *f, int index, int64_t batch)
{
    const candidate_t *candidate = &f->candidates[index];
    winner_t winner = {tuning_key(&f->request, "gpu"), batch, "", candidate->alternative,
                       candidate->signature};
    snprintf(winner.variant, sizeof winner.variant, "%s", candidate->variant);
    ASSERT_OK(tuning_file_add(path, &winner, &failure));
}

static void count_outcomes(void *counts, const clpool_candidate *candidate, int index, int count)
{
    int *seen = counts;
    ck_assert_int_eq(index, seen[CLPOOL_TIMED] + seen[CLPOOL_UNTRIED]);
    ck_assert_int_lt(index, count);
    ck_assert_msg(candidate->outcome != CLPOOL_REJECTED, "%s", candidate->why_not);
    seen[candidate->outcome]++;
}

START_TEST(later_plans_take_the_winner)
{
    clpool_plan_params params = gpu;
    params.kernels = _i ? "cpu" : "gpu";
    ck_assert_ptr_null(strstr(planned(&layer, params).reason, TUNED));
    int seen[3] = {0};
    const clpool_tune_params tuning = {.seconds = 1000, .progress = count_outcomes, .user = seen};
    clpool_tuned tuned;
    ASSERT_OK(clpool_tune(context, &layer, &params, &tuning, &tuned, &failure));
    ck_assert_int_ge(seen[CLPOOL_TIMED], _i ? 1 : 2);
    ck_assert_int_eq(seen[CLPOOL_UNTRIED], 0);
    ck_assert_str_eq(tuned.file, path);
    ck_assert_str_eq(tuned.winner.choice.family, params.kernels);

    const clpool_choice choice = planned(&layer, params);
    ck_assert_ptr_nonnull(strstr(choice.reason, TUNED));
    ck_assert_str_eq(choice.defines, tuned.winner.choice.defines);
    params.tuning = CLPOOL_UNTUNED;
    ck_assert_ptr_null(strstr(planned(&layer, params).reason, TUNED));
}
END_TEST

/* A strip can have one of the two rows, or both. */
START_TEST(each_tiling_of_a_cpu_variant_is_checked_and_timed)
{
    const clpool_desc desc = {.layout = CLPOOL_CHANNELS_LAST,
                              .ndim = 4,
                              .shape = {2, 3, 9, 20},
                              .kernel = {2, 2},
                              .stride = {1, 1}};
    const clpool_plan_params params = {.kernels = "cpu_columns"};
    int seen[3] = {0};
    const clpool_tune_params tuning = {.seconds = 1000, .progress = count_outcomes, .user = seen};
    clpool_tuned tuned;
    ASSERT_OK(clpool_tune(context, &desc, &params, &tuning, &tuned, &failure));
    ck_assert_int_eq(seen[CLPOOL_TIMED], 2);
    ck_assert_str_eq(planned(&desc, params).defines, tuned.winner.choice.defines);
}
END_TEST

START_TEST(a_winner_whose_variant_is_gone_is_passed_over)
{
    field f;
    list_field(&layer, &f);
    f.candidates[1] = (candidate_t){.variant = "gpu_retired"};
    store(&f, 1, 4);
    ASSERT_OK(clpool_tuning_file_check(context, &failure));
    const clpool_choice choice = planned(&layer, gpu);
    ck_assert_str_eq(choice.variant, f.candidates[0].variant);
    ck_assert_ptr_null(strstr(choice.reason, TUNED));
}
END_TEST

START_TEST(the_untuned_choice_is_timed_however_little_time_there_is)
{
    int seen[3] = {0};
    const clpool_tune_params tuning = {.seconds = 1e-9, .progress = count_outcomes, .user = seen};
    clpool_tuned tuned;
    ASSERT_OK(clpool_tune(context, &layer, &gpu, &tuning, &tuned, &failure));
    ck_assert_int_eq(seen[CLPOOL_TIMED], 1);
    ck_assert_int_ge(seen[CLPOOL_UNTRIED], 1);
}
END_TEST

START_TEST(the_plan_option_tunes_once)
{
    clpool_plan_params params = gpu;
    params.tuning = CLPOOL_TUNE;
    ck_assert_ptr_nonnull(strstr(planned(&layer, params).reason, TUNED));
    const char *entry = read_text() + strlen(HEADER);
    ck_assert_str_eq(strchr(entry, '\n'), "\n");
}
END_TEST

START_TEST(the_latest_winner_of_the_nearest_batch_counts_for_its_layer_alone)
{
    field f;
    list_field(&layer, &f);
    /* On a tiny device, all candidates may be tilings of one variant. */
    const char *other =
        strcmp(f.candidates[0].variant, "gpu_staged") == 0 ? "gpu_direct" : "gpu_staged";
    f.candidates[1] = (candidate_t){.variant = other};
    store(&f, 0, 4);
    store(&f, 1, 4);
    store(&f, 0, 100);
    clpool_desc desc = layer;
    ck_assert_str_eq(planned(&desc, gpu).variant, other);
    desc.shape[0] = 30;
    ck_assert_str_eq(planned(&desc, gpu).variant, f.candidates[0].variant);
    desc.shape[3]++;
    ck_assert_ptr_null(strstr(planned(&desc, gpu).reason, TUNED));

    clpool_profile updated = clpool_context_device(context)->profile;
    strcpy(updated.driver, "newer");
    clpool_plan_params params = gpu;
    params.profile = &updated;
    ck_assert_ptr_null(strstr(planned(&layer, params).reason, TUNED));
}
END_TEST

START_TEST(a_damaged_file_is_passed_over)
{
    field f;
    list_field(&layer, &f);
    store(&f, f.count - 1, 4);
    char whole[256];
    snprintf(whole, sizeof whole, "%s", read_text());
    const size_t batch = strlen(HEADER) + 33;
    const size_t end = strlen(whole) - 1;
    const size_t signature = end - 16;
    for (size_t step = 0; step < 2 * strlen(whole); step++) {
        const size_t at = step / 2;
        const bool is_cut = step % 2;
        char damaged[sizeof whole];
        memcpy(damaged, whole, sizeof whole);
        damaged[at] = (char)(is_cut ? '\0' : whole[at] ^ 1);
        write_text(damaged);
        const bool honoured = strstr(planned(&layer, gpu).reason, TUNED) != NULL;
        /* These leave a whole line: another batch size or signature, or no line end. */
        const bool is_whole =
            at == end || (!is_cut && (at == batch || (at >= signature && isxdigit(damaged[at]))));
        const bool names_another_tiling = !is_cut && at == signature - 2;
        ck_assert_msg(honoured == is_whole || names_another_tiling, "%s", damaged);
    }

    whole[strlen(whole) - 9] = '\0';
    write_text(whole);
    store(&f, f.count - 1, 4);
    ck_assert_ptr_nonnull(strstr(planned(&layer, gpu).reason, TUNED));
}
END_TEST

/* What comes before the header, between it and the winner, and after the winner. */
static const char *const edits[][3] = {
    {"\xef\xbb\xbf", "\r\n\r\n", "\r\n"},
    {"", "  \n", " \t\n"},
    {"\n# For the lab's GPU\n  ", "\r\t", "\r"},
    {"", "\xc2\xa0\n", " # pool1"},
    {"", "\n" HEADER, "\n\n\x1a"},
};

START_TEST(a_file_saved_by_another_editor_still_counts)
{
    field f;
    list_field(&layer, &f);
    store(&f, 0, 4);
    char saved[256];
    const char *entry = read_text() + strlen(HEADER);
    snprintf(saved, sizeof saved, "%sclpool-tuning 1%s%.*s%s", edits[_i][0], edits[_i][1],
             (int)strlen(entry) - 1, entry, edits[_i][2]);
    write_text(saved);
    ASSERT_OK(clpool_tuning_file_check(context, &failure));
    ck_assert_str_eq(planned(&layer, gpu).variant, f.candidates[0].variant);
    ck_assert_ptr_nonnull(strstr(planned(&layer, gpu).reason, TUNED));
    store(&f, f.count - 1, 4);
    ck_assert_str_eq(planned(&layer, gpu).variant, f.candidates[f.count - 1].variant);
}
END_TEST

START_TEST(what_plans_skip_is_named)
{
    ASSERT_OK(clpool_tuning_file_check(context, &failure));
    write_text(HEADER "\r\n0123 4 gpu_direct\n");
    ASSERT_FAILS(clpool_tuning_file_check(context, &failure), CLPOOL_IO_ERROR, "line 3 of");
    write_text("clpool-tuning 2\n");
    ASSERT_FAILS(clpool_tuning_file_check(context, &failure), CLPOOL_IO_ERROR, "starts with");
}
END_TEST

START_TEST(a_foreign_file_is_left_alone)
{
    const char *text = _i ? "clpool-tuning 2\nnewer things\n" : "my notes";
    write_text(text);
    clpool_tuned tuned;
    ASSERT_FAILS(clpool_tune(context, &layer, &gpu, &(clpool_tune_params){.seconds = 1e-9}, &tuned,
                             &failure),
                 CLPOOL_IO_ERROR, "left as it is");
    ck_assert_int_eq(tuned.winner.outcome, CLPOOL_TIMED);
    clpool_plan_params params = gpu;
    params.tuning = CLPOOL_TUNE;
    planned(&layer, params);
    ck_assert_str_eq(read_text(), text);
}
END_TEST

/* The wrong executable has a narrower window. */
START_TEST(the_check_catches_a_wrong_result)
{
    static const clpool_type types[] = {CLPOOL_FLOAT32, CLPOOL_FLOAT16, CLPOOL_INT8};
    clpool_desc desc = layer;
    desc.type = types[_i];
    field right;
    list_field(&desc, &right);
    executable_t executable = {0};
    fixture_t fixture;
    ASSERT_OK(fixture_create(&fixture, &context->programs, &right.request, NULL, &failure));
    ASSERT_OK(executable_build(&executable, &compiled_backend, &context->programs, &right.request,
                               "generic", &failure));
    ASSERT_OK(fixture_check(&fixture, &executable, &failure));
    executable_release(&executable);

    problem_t wrong = right.problem;
    wrong.geometry.w.window = 2;
    right.request.problem = &wrong;
    ASSERT_OK(executable_build(&executable, &compiled_backend, &context->programs, &right.request,
                               "generic", &failure));
    ASSERT_FAILS(fixture_check(&fixture, &executable, &failure), CLPOOL_UNSUPPORTED,
                 "where it should have");
    executable_release(&executable);
    fixture_destroy(&fixture);
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    clpool_tuned tuned;
    clpool_desc desc = layer;
    desc.shape[0] = 0;
    ASSERT_FAILS(clpool_tune(context, &desc, NULL, NULL, &tuned, &failure), CLPOOL_INVALID_ARGUMENT,
                 "empty tensor");
    desc.shape[0] = INT64_C(1) << 36;
    ASSERT_FAILS(clpool_tune(context, &desc, NULL, NULL, &tuned, &failure), CLPOOL_UNSUPPORTED,
                 "smaller batch");
    ASSERT_FAILS(
        clpool_tune(context, &layer, NULL, &(clpool_tune_params){.seconds = -1}, &tuned, &failure),
        CLPOOL_INVALID_ARGUMENT, "seconds");
    ASSERT_FAILS(clpool_tune(context, &layer, &(clpool_plan_params){.kernels = "fpga"}, NULL,
                             &tuned, &failure),
                 CLPOOL_UNSUPPORTED, "no tilings");
    ASSERT_FAILS(clpool_tune(NULL, &layer, NULL, NULL, &tuned, &failure), CLPOOL_INVALID_ARGUMENT,
                 "NULL");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, later_plans_take_the_winner, 0, 2);
    tcase_add_test(tests, each_tiling_of_a_cpu_variant_is_checked_and_timed);
    tcase_add_test(tests, a_winner_whose_variant_is_gone_is_passed_over);
    tcase_add_test(tests, the_untuned_choice_is_timed_however_little_time_there_is);
    tcase_add_test(tests, the_plan_option_tunes_once);
    tcase_add_test(tests, the_latest_winner_of_the_nearest_batch_counts_for_its_layer_alone);
    tcase_add_test(tests, a_damaged_file_is_passed_over);
    tcase_add_loop_test(tests, a_file_saved_by_another_editor_still_counts, 0,
                        sizeof edits / sizeof *edits);
    tcase_add_test(tests, what_plans_skip_is_named);
    tcase_add_loop_test(tests, a_foreign_file_is_left_alone, 0, 2);
    tcase_add_loop_test(tests, the_check_catches_a_wrong_result, 0, 3);
    tcase_add_test(tests, bad_arguments_are_refused);
}
