/* clpool bench */
#include "cli/bench/results.h"
#include "cli/each_layer.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "reference/elements.h"
#include "reference/random.h"
#include "reference/reference.h"
#include "timing.h"

#include <stdlib.h>
#include <string.h>

#define ROUNDS 7
#define PAGE 4096
#define DISTINCT_VALUES 100003 /* a prime, so that planes do not repeat */
#define SLOW_CALL_SECONDS 0.03
#define MAX_BASELINE_TAPS 4e9 /* in one image, for each compute unit: a few seconds */

static const option rows[] = {
    {"--backward", NULL, OPTION_FLAG, offsetof(timing_settings, backward), "time the gradient"},
    {"--no-baselines", NULL, OPTION_FLAG, offsetof(timing_settings, no_baselines),
     "leave out the generic and plain kernels"},
    {"--seconds", "S", OPTION_REAL, offsetof(timing_settings, seconds),
     "how long to time each row (default 0.2)"},
    JSON_OPTION(timing_settings, json),
    {0},
};

static void *random_tensor(clpool_type type, size_t bytes)
{
    char *tensor = allocated(aligned_alloc(PAGE, (bytes / PAGE + 1) * PAGE));
    const size_t size = clpool_type_size(type);
    const size_t period = DISTINCT_VALUES * size;
    rng r = 1;
    for (size_t i = 0; i < DISTINCT_VALUES && i < bytes / size; i++)
        element_set(type, tensor, (int64_t)i, random_value(&r, type));
    for (size_t at = period; at < bytes; at += period)
        memcpy(tensor + at, tensor, bytes - at < period ? bytes - at : period);
    return tensor;
}

static bool is_baseline(benchmark_kind kind)
{
    return kind == BENCH_GENERIC || kind == BENCH_PLAIN;
}

/* A baseline can be a thousand times slower than the rest, so its batch grows only until a call is
 * slow. */
static bool limit_batch(benchmark *b)
{
    const int64_t batch = b->batch;
    b->batch = 1;
    double call = batch == 1 ? 0 : benchmark_time(b, 0); /* it may compile */
    while (call >= 0 && b->batch < batch) {
        call = benchmark_time(b, 0);
        if (call > SLOW_CALL_SECONDS)
            break;
        b->batch = b->batch > batch / 4 ? batch : 4 * b->batch;
    }
    return call >= 0;
}

static const char *reason_to_leave_out(const fixture *f, benchmark_kind kind,
                                       const timing_settings *s)
{
    const int64_t units = clpool_context_device(f->context)->profile.compute_units;
    if (is_baseline(kind) && s->no_baselines)
        return "--no-baselines";
    if (!clpool_context_capabilities(f->context).compiles && kind > BENCH_HOST)
        return "it is not in the image";
    if (is_baseline(kind) &&
        reference_cost(&f->layer) / (double)(f->layer.desc.shape[0] * units) > MAX_BASELINE_TAPS)
        return "summing each of these windows by itself would take too long";
    return NULL;
}

static void prepare(fixture *f, benchmark_kind kind, const timing_settings *s, bench_entry *entry)
{
    benchmark *b = &entry->benchmark;
    entry->why_not = reason_to_leave_out(f, kind, s);
    if (entry->why_not)
        return;
    activity_begin("building and checking", benchmark_names[kind]);
    const bool pools = kind != BENCH_FLOOR && kind != BENCH_EMPTY;
    if (benchmark_create(b, f, kind) && (!is_baseline(kind) || limit_batch(b)) &&
        (!pools || benchmark_check(b)))
        return;
    if (kind == BENCH_CLPOOL)
        fail("%s", b->error.message);
    if (kind != BENCH_PLAIN)
        fail("%s: %s", benchmark_names[kind], b->error.message);
    entry->why_not = b->error.message;
}

static double require_time(double seconds, const benchmark *b)
{
    if (seconds < 0)
        fail("%s", b->error.message);
    return seconds;
}

/* A machine's speed can halve between two samples, and plain medians may then fall on different
 * sides of the change. So this takes the median of each round's ratio to clpool's sample. */
static double paired_median(const double *samples, const double *clpool, size_t rounds)
{
    double ratios[ROUNDS];
    double sorted[ROUNDS];
    for (size_t i = 0; i < rounds; i++) {
        ratios[i] = samples[i] / clpool[i];
        sorted[i] = clpool[i];
    }
    return median_of(ratios, rounds) * median_of(sorted, rounds);
}

/* Each round takes a sample of each benchmark, so that a machine's drift affects all alike. A
 * baseline whose call takes longer than `seconds` gets one sample. */
static void time_rounds(const fixture *f, bench_entry *entries, double seconds)
{
    double samples[BENCH_KINDS][ROUNDS] = {0};
    size_t counts[BENCH_KINDS] = {0};
    for (int round = 0; round < ROUNDS; round++)
        for (benchmark_kind i = 0; i < BENCH_KINDS; i++) {
            benchmark *b = &entries[i].benchmark;
            if (!entries[i].why_not && !(is_baseline(i) && samples[i][0] > seconds))
                samples[i][counts[i]++] = require_time(benchmark_time(b, seconds / ROUNDS), b);
        }
    for (int i = 0; i < BENCH_KINDS; i++)
        if (!entries[i].why_not)
            entries[i].seconds = paired_median(samples[i], samples[BENCH_CLPOOL], counts[i]) *
                                 (double)f->layer.desc.shape[0] /
                                 (double)entries[i].benchmark.batch;
}

/* The first time warms the runtime's pools of commands. */
static void time_enqueue(bench_entry *entry)
{
    for (int i = 0; i < 2 && !entry->why_not; i++)
        entry->enqueue_seconds =
            require_time(benchmark_time_enqueue(&entry->benchmark), &entry->benchmark);
}

static json_t *measure(fixture *f, const clpool_array_layer *layer, const timing_settings *s)
{
    bench_entry entries[BENCH_KINDS] = {0};
    for (benchmark_kind kind = 0; kind < BENCH_KINDS; kind++)
        prepare(f, kind, s, &entries[kind]);
    activity_begin("timing", "the layer");
    time_rounds(f, entries, s->seconds);
    time_enqueue(&entries[BENCH_CLPOOL]);
    time_enqueue(&entries[BENCH_EMPTY]);
    activity_end();
    json_t *result = s->json ? bench_json(f, layer, entries) : NULL;
    if (!s->json)
        print_bench_table(f, layer, entries);
    for (int kind = 0; kind < BENCH_KINDS; kind++)
        benchmark_release(&entries[kind].benchmark);
    return result;
}

static json_t *bench_layer(const clpool_array_layer *layer, const timing_settings *s)
{
    clpool_error error;
    fixture f = {.context = s->context};
    if (!fixture_set_layer(&f, &layer->desc, &s->params, &error))
        fail("%s", error.message);
    void *source = random_tensor(layout_read(&f.layer, f.params.direction).type, f.source.bytes);
    void *target = random_tensor(layout_written(&f.layer, f.params.direction).type, f.target.bytes);
    if (!fixture_load(&f, source, target, false, &error))
        fail("%s", error.message);
    json_t *result = measure(&f, layer, s);
    fixture_release(&f);
    free(source);
    free(target);
    return result;
}

static int run_bench(char **words)
{
    return time_each_layer(&bench_command, rows,
                           (timing_settings){.act = bench_layer, .seconds = 0.2}, words);
}

const command bench_command = {
    .name = "bench",
    .summary = "Time a layer beside the device's memory floor.",
    .usage = "(--shape SHAPE [--like FRAMEWORK NAME=VALUE...] | LAYERS.json) [OPTIONS]",
    .details = "Results are checked first. Times are medians, from the call to its completion:\n"
               "  clpool   the chosen kernel, on buffers that are on the device\n"
               "  enqueue  the same, through clpool_enqueue() and clFinish()\n"
               "  host     the same, through host pointers\n"
               "  generic  clpool's kernel of last resort\n"
               "  plain    the usual kernel, in which a work-item sums each window\n"
               "  floor    a launch that only reads the input's bytes and writes the output's\n"
               "  empty    a launch that does nothing\n",
    .examples = "  clpool bench --shape 16x288x35x35 --like pytorch kernel_size=3 stride=1 "
                "padding=1\n"
                "  clpool bench --shape 64x7x7x2048 --channels-last --adaptive-output 1 "
                "--dtype float16\n"
                "  clpool bench --shape 8x64x56x56 --kernel 2 --backward --binding runtime "
                "--json\n",
    .run = run_bench,
};
