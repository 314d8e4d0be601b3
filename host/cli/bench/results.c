#include "cli/bench/results.h"

#include "cli/device_options.h"
#include "cli/layer_options.h"
#include "cli/report.h"

#include <inttypes.h>
#include <math.h>

static const char *direction_name(const fixture *f)
{
    return f->params.direction == CLPOOL_BACKWARD ? "backward" : "forward";
}

/* It need not be the one that was asked for: an image or a blob may have only the other. */
static const char *timed_binding(const bench_entry *entries)
{
    return binding_name(clpool_plan_choice(entries[BENCH_CLPOOL].benchmark.plan)->binding);
}

static size_t bytes_moved(const fixture *f)
{
    return f->source.bytes + f->target.bytes;
}

/* These two are NaN on an FPGA image, which has no floor or empty kernel. JSON gives null. */
static double over_floor(const bench_entry *entries, int kind)
{
    const bench_entry *floor = &entries[BENCH_FLOOR];
    return !floor->why_not ? entries[kind].seconds / floor->seconds : NAN;
}

static double enqueue_overhead(const bench_entry *entries)
{
    const bench_entry *empty = &entries[BENCH_EMPTY];
    return !empty->why_not ? entries[BENCH_CLPOOL].enqueue_seconds - empty->enqueue_seconds : NAN;
}

static void print_row(const fixture *f, const bench_entry *entries, int kind)
{
    const bench_entry *entry = &entries[kind];
    printf("%-8s", benchmark_names[kind]);
    if (entry->why_not) {
        printf(" not timed: %s\n", entry->why_not);
        return;
    }
    printf(" %12.1f", entry->seconds * 1e6);
    if (isnan(over_floor(entries, kind)))
        printf(" %8s", "");
    else
        printf(" %8.2f", over_floor(entries, kind));
    if (kind == BENCH_EMPTY)
        printf(" %8s", "");
    else
        printf(" %8.1f", (double)bytes_moved(f) / entry->seconds / 1e9);
    printf("  %s", entry->benchmark.method);
    if (kind == BENCH_ENQUEUE)
        printf(", through the queue");
    if (kind == BENCH_HOST)
        printf(", through host pointers");
    if (entry->benchmark.batch < f->layer.desc.shape[0])
        printf(", scaled up from a batch of %" PRId64, entry->benchmark.batch);
    printf("\n");
}

void print_bench_table(const fixture *f, const clpool_array_layer *layer,
                       const bench_entry *entries)
{
    const clpool_profile *device = &clpool_context_device(f->context)->profile;
    const clpool_desc *desc = &f->layer.desc;
    printf("%s (%s)\n", device->name, device->platform);
    printf("%s to %s, %s, %s, %s, %s; results match the reference\n\n",
           format_shape(layer->input.size, layer->input.ndim),
           format_shape(layer->output.size, layer->output.ndim), format_types(desc),
           layout_name(desc->layout), direction_name(f), timed_binding(entries));
    printf("%-8s %12s %8s %8s  %s\n", "", "us", "x floor", "GB/s", "kernel");
    for (int kind = 0; kind < BENCH_KINDS; kind++)
        print_row(f, entries, kind);
    printf("\nAn enqueue takes the host %.2f us", entries[BENCH_CLPOOL].enqueue_seconds * 1e6);
    if (!isnan(enqueue_overhead(entries)))
        printf(", %+.2f us beside a bare launch", enqueue_overhead(entries) * 1e6);
    printf(".\n");
}

static json_t *entry_to_json(const bench_entry *entries, int kind)
{
    const bench_entry *entry = &entries[kind];
    if (entry->why_not)
        return json_pack("{ss}", "not_timed", entry->why_not);
    return json_pack("{ss sf so? sI}", "kernel", entry->benchmark.method, "seconds", entry->seconds,
                     "over_floor", json_real(over_floor(entries, kind)), "timed_batch",
                     (json_int_t)entry->benchmark.batch);
}

json_t *bench_json(const fixture *f, const clpool_array_layer *layer, const bench_entry *entries)
{
    const clpool_profile *device = &clpool_context_device(f->context)->profile;
    const clpool_desc *desc = &f->layer.desc;
    json_t *results = allocated(json_object());
    for (int kind = 0; kind < BENCH_KINDS; kind++)
        json_object_set_new(results, benchmark_names[kind], entry_to_json(entries, kind));
    return allocated(json_pack(
        "{si so so so so ss ss ss ss ss sI so sf so?}", "version", 1, "device",
        json_text(device->name), "platform", json_text(device->platform), "shape",
        json_integers(layer->input.size, layer->input.ndim), "output_shape",
        json_integers(layer->output.size, layer->output.ndim), "dtype",
        clpool_type_name(desc->type), "output_dtype", clpool_type_name(clpool_output_type(desc)),
        "layout", layout_name(desc->layout), "direction", direction_name(f), "binding",
        timed_binding(entries), "bytes", (json_int_t)bytes_moved(f), "results", results,
        "enqueue_seconds", entries[BENCH_CLPOOL].enqueue_seconds,
        "enqueue_over_bare_launch_seconds", json_real(enqueue_overhead(entries))));
}
