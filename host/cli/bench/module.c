/* One benchmark behind flat functions, for tests/bench/adapters/opencl.py to call through ctypes.
 * After one has returned false or a negative time, bench_error() says why. */
#include "cli/bench/benchmark.h"
#include "reference/reference.h"

#include <math.h>
#include <string.h>

#define SAMPLED_TAPS 5e5 /* a few milliseconds of the reference's time */
#define LEAST_SAMPLES 4
#define MOST_SAMPLES 2000

const char *bench_error(void);
bool bench_open(const char *selector);
bool bench_set_layer(const char *type, bool channels_last, int ndim, const int64_t *shape,
                     const char *const *arguments, bool backward, bool runtime);
bool bench_load(void *source, void *target, bool hurry);
bool bench_create(const char *kind);
bool bench_fetch(void);
bool bench_check_sample(void);
double bench_time(double seconds);
const char *bench_method(void);
void bench_handles(void *handles[4]);

static fixture tensors;
static benchmark current;

const char *bench_error(void)
{
    return current.error.message;
}

bool bench_open(const char *selector)
{
    const clpool_context_params params = {.selector = selector};
    return clpool_context_create(&params, &tensors.context, &current.error) == CLPOOL_OK;
}

bool bench_set_layer(const char *type, bool channels_last, int ndim, const int64_t *shape,
                     const char *const *arguments, bool backward, bool runtime)
{
    clpool_desc desc = {.layout = channels_last ? CLPOOL_CHANNELS_LAST : CLPOOL_CHANNELS_FIRST,
                        .ndim = ndim};
    memcpy(desc.shape, shape, (size_t)ndim * sizeof *shape);
    const clpool_plan_params params = {.direction = backward ? CLPOOL_BACKWARD : CLPOOL_FORWARD,
                                       .binding = runtime ? CLPOOL_RUNTIME : CLPOOL_SPECIALISED};
    benchmark_release(&current);
    return clpool_type_parse(type, &desc.type, &current.error) == CLPOOL_OK &&
           clpool_desc_parse(&desc, NULL, arguments, &current.error) == CLPOOL_OK &&
           fixture_set_layer(&tensors, &desc, &params, &current.error);
}

bool bench_load(void *source, void *target, bool hurry)
{
    /* Where it can, the device works on the same kind of memory as the peers do. */
    const bool lend = clpool_context_device(tensors.context)->profile.shares_host_memory;
    tensors.hurry = hurry;
    return fixture_load(&tensors, source, target, lend, &current.error);
}

bool bench_create(const char *kind)
{
    for (benchmark_kind k = 0; k < BENCH_KINDS; k++)
        if (strcmp(kind, benchmark_names[k]) == 0)
            return benchmark_create(&current, &tensors, k);
    return check_failed(&current.error, "there is no such benchmark");
}

bool bench_fetch(void)
{
    return fixture_fetch(&tensors, &current.error);
}

bool bench_check_sample(void)
{
    const clpool_resolved *layer = &tensors.layer;
    const double affordable = SAMPLED_TAPS * (double)layer->output_elements / reference_cost(layer);
    const int64_t count = (int64_t)fmin(fmax(affordable, LEAST_SAMPLES), MOST_SAMPLES);
    return bench_fetch() &&
           reference_check_sample(layer, tensors.params.direction, tensors.source.host,
                                  tensors.target.host, count, &current.error);
}

double bench_time(double seconds)
{
    return benchmark_time(&current, seconds);
}

const char *bench_method(void)
{
    return current.method;
}

/* For another OpenCL library to run on: the context, the queue, the source and the target. */
void bench_handles(void *handles[4])
{
    handles[0] = clpool_context_cl(tensors.context);
    handles[1] = clpool_context_queue(tensors.context);
    handles[2] = tensors.source.buffer;
    handles[3] = tensors.target.buffer;
}
