#include "cli/verify/tally.h"

#include "cli/fpga/simulator.h"
#include "cli/progress.h"
#include "cli/report.h"

#include <inttypes.h>
#include <stdlib.h>

tally tally_create(bool json)
{
    return (tally){.json = json,
                   .failures = allocated(json_array()),
                   .variants = allocated(json_object()),
                   .layers = allocated(json_array())};
}

void tally_failure(tally *counts, const char *name, const char *message)
{
    json_array_append_new(counts->failures, allocated(json_pack("{so so}", "case", json_text(name),
                                                                "message", json_text(message))));
    if (!counts->json)
        printf("FAILED %s: %s\n", name, message);
}

void tally_variant(tally *counts, const char *variant, int64_t passes)
{
    const json_int_t before = json_integer_value(json_object_get(counts->variants, variant));
    json_object_set_new(counts->variants, variant, json_integer(before + passes));
}

void tally_trial(tally *counts, clpool_context *context, const clpool_fpga_layer *layer,
                 const char *kernels, rng *r)
{
    fprintf(stderr, "%s: ", layer->name);
    activity_begin("checking", layer->name);
    const clpool_plan_params params = {.kernels = kernels, .bits = layer->bits};
    clpool_error error;
    const bool passed = trial_run(context, &layer->desc, &params, r, &error);
    const simulated_cycles cycles = simulator_take_cycles();
    fputs(passed ? "passed" : "failed", stderr);
    print_cycles(stderr, ", ", cycles, "");
    fputc('\n', stderr);
    json_array_append_new(
        counts->layers,
        with_cycles(json_pack("{so sb}", "name", json_text(layer->name), "passed", passed),
                    cycles));
    if (!passed)
        tally_failure(counts, layer->name, error.message);
    counts->passed += passed;
}

static void print_totals(const tally *counts, const clpool_profile *device, size_t failed)
{
    printf("On %s (%s):\n", device->name, device->platform);
    const char *variant;
    json_t *passes;
    json_object_foreach (counts->variants, variant, passes)
        printf("  %-24s ran %" JSON_INTEGER_FORMAT "\n", variant, json_integer_value(passes));
    print_cycles(stdout, "Simulated ", simulator_take_cycles(), "\n");
    if (counts->ran > 0)
        printf("%" PRId64 " of the %" PRId64 " cases that ran (%.1f%%) went to generic\n",
               counts->on_generic, counts->ran,
               100.0 * (double)counts->on_generic / (double)counts->ran);
    printf("%" PRId64 " passed, %zu failed, %" PRId64 " skipped\n", counts->passed, failed,
           counts->skipped);
}

int tally_finish(tally *counts, const clpool_profile *device)
{
    const size_t failed = json_array_size(counts->failures);
    if (counts->json)
        print_json(with_cycles(
            json_pack("{so sI sI sI sI sI sO sO sO}", "device", json_text(device->name), "passed",
                      (json_int_t)counts->passed, "failed", (json_int_t)failed, "skipped",
                      (json_int_t)counts->skipped, "ran", (json_int_t)counts->ran, "on_generic",
                      (json_int_t)counts->on_generic, "variants", counts->variants, "failures",
                      counts->failures, "layers", counts->layers),
            simulator_take_cycles()));
    else
        print_totals(counts, device, failed);
    json_decref(counts->failures);
    json_decref(counts->variants);
    json_decref(counts->layers);
    if (failed == 0 && counts->passed == 0) {
        fflush(stdout);
        fputs("clpool: nothing was checked: each case records a framework's bug, or is one that "
              "this device or these kernels do not take\n",
              stderr);
        return EXIT_FAILURE;
    }
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
