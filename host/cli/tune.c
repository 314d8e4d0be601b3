/* clpool tune */
#include "each_layer.h"
#include "output.h"
#include "progress.h"
#include "report.h"

static const option rows[] = {
    {"--backward", NULL, OPTION_FLAG, offsetof(timing_settings, backward), "tune the gradient"},
    {"--seconds", "S", OPTION_REAL, offsetof(timing_settings, seconds),
     "start no candidate after this long (default 10)"},
    JSON_OPTION(timing_settings, json),
    {0},
};

static json_t *candidate_json(const clpool_candidate *c)
{
    static const char *const outcomes[] = {
        [CLPOOL_TIMED] = "timed", [CLPOOL_REJECTED] = "rejected", [CLPOOL_UNTRIED] = "untried"};
    json_t *object =
        allocated(json_pack("{ss si ss ss}", "variant", c->choice.variant, "tiling", c->tiling,
                            "outcome", outcomes[c->outcome], "defines", c->choice.defines));
    if (c->outcome == CLPOOL_TIMED)
        json_object_set_new(object, "seconds", json_real(c->seconds));
    if (c->outcome == CLPOOL_REJECTED)
        json_object_set_new(object, "why_not", json_text(c->why_not));
    return object;
}

static void print_candidate(FILE *stream, const clpool_candidate *c)
{
    fprintf(stream, "%-14s tiling %d  ", c->choice.variant, c->tiling);
    if (c->outcome == CLPOOL_TIMED)
        fprintf(stream, "%10.1f us\n", c->seconds * 1e6);
    else if (c->outcome == CLPOOL_REJECTED)
        fprintf(stream, "rejected: %s\n", c->why_not);
    else
        fputs("not tried: --seconds ran out\n", stream);
}

static void show_progress(void *candidates, const clpool_candidate *candidate, int index, int count)
{
    json_array_append_new(candidates, candidate_json(candidate));
    fprintf(stderr, "[%2d/%2d]  ", index + 1, count);
    print_candidate(stderr, candidate);
    activity_begin("trying", "the candidates");
}

static void print_result(const clpool_tuned *tuned)
{
    fputs("untuned  ", stdout);
    print_candidate(stdout, &tuned->untuned);
    fputs("winner   ", stdout);
    print_candidate(stdout, &tuned->winner);
    printf("stored   %s\n",
           tuned->file ? tuned->file : "nowhere: give --tuning-file or --cache-dir");
}

static json_t *tune_layer(const clpool_array_layer *layer, const timing_settings *s)
{
    json_t *candidates = allocated(json_array());
    const clpool_tune_params tuning = {
        .seconds = s->seconds, .progress = show_progress, .user = candidates};
    clpool_tuned tuned;
    clpool_error error;
    activity_begin("trying", "the candidates");
    require(clpool_tune(s->context, &layer->desc, &s->params, &tuning, &tuned, &error), &error);
    activity_end();
    if (tuned.file)
        keep_printing_out_of(tuned.file);
    json_t *result = NULL;
    if (s->json)
        result =
            allocated(json_pack("{so so sO so}", "untuned", candidate_json(&tuned.untuned),
                                "winner", candidate_json(&tuned.winner), "candidates", candidates,
                                "file", tuned.file ? json_text(tuned.file) : json_null()));
    else
        print_result(&tuned);
    json_decref(candidates);
    return result;
}

static int run_tune(char **words)
{
    return time_each_layer(&tune_command, rows, (timing_settings){.act = tune_layer}, words);
}

const command tune_command = {
    .name = "tune",
    .summary = "Time a layer's kernels, and store the fastest for later plans.",
    .usage = "(--shape SHAPE [--like FRAMEWORK NAME=VALUE...] | LAYERS.json) [OPTIONS]",
    .details =
        "Each candidate is checked against the generic kernel first. Progress goes to stderr.\n",
    .examples =
        "  clpool tune --shape 16x288x35x35 --like pytorch kernel_size=3 stride=1 padding=1\n"
        "  clpool tune --shape 8x56x56x64 --channels-last --kernel 2 --tuning-file net.txt\n"
        "  clpool tune layers.json --tuning-file net.txt\n",
    .run = run_tune,
};
