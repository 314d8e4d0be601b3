#include "tune/tune.h"

#include "base/error.h"
#include "host/timing.h"
#include "tune/candidates.h"
#include "tune/fixture.h"

#include <unistd.h>

#define DEFAULT_SECONDS 10
/* A candidate must take less than this share of the untuned time, so that noise picks no winner. */
#define CLEARLY_FASTER 0.97
#define CONFIRMATIONS 3

typedef struct {
    const tuner_t *tuner;
    const request_t *request;
    const char *kernels;
    selection_t untuned;
    candidate_t candidates[MAX_CANDIDATES];
    fixture_t fixture;
} search_t;

/* Candidates come from the variant that is forced, or else from the untuned choice's family. */
static const char *scope_of(const search_t *search)
{
    const bool is_forced = search->kernels && variant_named(search->kernels);
    return is_forced ? search->kernels : search->untuned.choice.family;
}

static clpool_status build_tiling(executable_t *executable, const search_t *search,
                                  const char *kernels, int alternative, clpool_error *error)
{
    request_t request = *search->request;
    request.alternative = alternative;
    return executable_build(executable, &compiled_backend, search->tuner->programs, &request,
                            kernels, error);
}

static bool check_and_time(search_t *search, const executable_t *executable,
                           clpool_candidate *result, clpool_error *error)
{
    if (executable->choice.binding != search->untuned.choice.binding) {
        error_set(error, CLPOOL_UNSUPPORTED, "it needs a compile, which the context forbids");
        return false;
    }
    result->choice = executable->choice;
    if (fixture_check(&search->fixture, executable, error) != CLPOOL_OK)
        return false;
    result->seconds = fixture_time(&search->fixture, executable, error);
    return result->seconds >= 0;
}

static clpool_candidate try_candidate(search_t *search, int index, bool in_time)
{
    const candidate_t *candidate = &search->candidates[index];
    clpool_candidate result = {
        .choice = {.variant = candidate->variant, .family = search->untuned.choice.family},
        .tiling = candidate->alternative,
        .outcome = CLPOOL_UNTRIED};
    if (!in_time)
        return result;
    executable_t executable;
    clpool_error error;
    const bool timed = build_tiling(&executable, search, candidate->variant, candidate->alternative,
                                    &error) == CLPOOL_OK &&
                       check_and_time(search, &executable, &result, &error);
    executable_release(&executable);
    result.outcome = timed ? CLPOOL_TIMED : CLPOOL_REJECTED;
    APPEND(result.why_not, "%s", timed ? "" : error.message);
    return result;
}

static void time_again(search_t *search, int index, clpool_candidate *result)
{
    const clpool_candidate again = try_candidate(search, index, true);
    if (again.outcome == CLPOOL_TIMED && again.seconds < result->seconds)
        result->seconds = again.seconds;
}

/* Returns the winner's index, or -1 if no candidate works. */
static int time_candidates(search_t *search, const clpool_tune_params *params, double start,
                           clpool_tuned *tuned)
{
    const int count =
        list_candidates(search->request, scope_of(search), &search->untuned, search->candidates);
    const double deadline = start + (params->seconds > 0 ? params->seconds : DEFAULT_SECONDS);
    int best = -1;
    for (int i = 0; i < count; i++) {
        const clpool_candidate result =
            try_candidate(search, i, best < 0 || clock_seconds() < deadline);
        if (i == 0)
            tuned->untuned = result;
        if (result.outcome == CLPOOL_TIMED &&
            (best < 0 || result.seconds < tuned->winner.seconds)) {
            tuned->winner = result;
            best = i;
        }
        if (params->progress)
            params->progress(params->user, &result, i, count);
    }
    if (best <= 0 || tuned->untuned.outcome != CLPOOL_TIMED)
        return best;
    /* The untuned choice ran first, while the device's clocks were low, so both are timed again. */
    for (int i = 0; i < CONFIRMATIONS; i++) {
        time_again(search, 0, &tuned->untuned);
        time_again(search, best, &tuned->winner);
    }
    if (tuned->winner.seconds < CLEARLY_FASTER * tuned->untuned.seconds)
        return best;
    tuned->winner = tuned->untuned;
    return 0;
}

/* `search` has its first four fields set. */
static clpool_status find_winner(search_t *search, const clpool_tune_params *params,
                                 clpool_tuned *tuned, winner_t *winner, clpool_error *error)
{
    const problem_t *problem = search->request->problem;
    if (view_elements(&problem->target) == 0)
        return INVALID(error, "an empty tensor cannot be tuned");
    const double start = clock_seconds();
    const clpool_status status = fixture_create(&search->fixture, search->tuner->programs,
                                                search->request, search->kernels, error);
    const int best = status == CLPOOL_OK ? time_candidates(search, params, start, tuned) : -1;
    fixture_destroy(&search->fixture);
    TRY(status);
    if (best < 0)
        return FAIL(error, CLPOOL_UNSUPPORTED, "no candidate works on this device; %s: %s",
                    tuned->untuned.choice.variant, tuned->untuned.why_not);
    const candidate_t *candidate = &search->candidates[best];
    *winner = (winner_t){.layer = tuning_key(search->request, scope_of(search)),
                         .batch = problem->target.size[DIM_N],
                         .alternative = candidate->alternative,
                         .signature = candidate->signature};
    APPEND(winner->variant, "%s", candidate->variant);
    return CLPOOL_OK;
}

clpool_status tune_and_store(const tuner_t *tuner, const request_t *request, const char *kernels,
                             const clpool_tune_params *params, clpool_tuned *tuned,
                             clpool_error *error)
{
    search_t search = {.tuner = tuner, .request = request, .kernels = kernels};
    TRY(select_variant(request, kernels, &search.untuned, error));
    *tuned = (clpool_tuned){0};
    winner_t winner;
    TRY(find_winner(&search, params, tuned, &winner, error));
    if (!tuner->file[0])
        return CLPOOL_OK;
    TRY(tuning_file_add(tuner->file, &winner, error));
    tuned->file = tuner->file;
    return CLPOOL_OK;
}

static bool recall_winner(const search_t *search, winner_t *winner)
{
    const request_t *request = search->request;
    return tuning_file_find(search->tuner->file, tuning_key(request, scope_of(search)),
                            request->problem->target.size[DIM_N], winner) &&
           winner_is_offered(request, scope_of(search), winner);
}

/* Whether the user has tuned or precompiled the request's specialised form. The program caches play
 * no part, since what they hold must not change a result. */
static bool is_prepared(search_t search, bool may_recall)
{
    request_t request = *search.request;
    request.specialised = true;
    search.request = &request;
    const programs_t *programs = search.tuner->programs;
    if ((!may_recall && !programs->blob.entries) ||
        select_variant(&request, search.kernels, &search.untuned, NULL) != CLPOOL_OK)
        return false;
    return (may_recall && recall_winner(&search, &(winner_t){0})) ||
           programs_blob_holds(programs, search.untuned.recipe.variant->file,
                               search.untuned.choice.defines);
}

clpool_status build_tuned(executable_t *executable, const tuner_t *tuner, request_t *request,
                          const clpool_plan_params *params, clpool_error *error)
{
    const bool may_measure =
        params->tuning == CLPOOL_TUNE && view_elements(&request->problem->target) > 0;
    const bool may_recall = params->tuning != CLPOOL_UNTUNED && access(tuner->file, R_OK) == 0;
    search_t search = {.tuner = tuner, .request = request, .kernels = params->kernels};
    if (params->binding == CLPOOL_ONE_SHOT)
        request->specialised = params->tuning == CLPOOL_TUNE || is_prepared(search, may_recall);
    if (may_measure || may_recall)
        TRY(select_variant(request, params->kernels, &search.untuned, error));
    winner_t winner;
    const bool recalled = may_recall && recall_winner(&search, &winner);
    if (may_measure && !recalled) {
        TRY(find_winner(&search, &(clpool_tune_params){0}, &(clpool_tuned){0}, &winner, error));
        tuning_file_add(tuner->file, &winner, NULL); /* the plan is made even if this fails */
    }
    if (!(recalled || may_measure) ||
        build_tiling(executable, &search, winner.variant, winner.alternative, NULL) != CLPOOL_OK)
        return build_tiling(executable, &search, params->kernels, 0, error);
    clpool_choice *choice = &executable->choice;
    choice->reason[0] = '\0';
    APPEND(choice->reason, "%s; its tiling %d won when the layer was tuned",
           variant_named(choice->variant)->summary, winner.alternative);
    return CLPOOL_OK;
}
