#include "cli/bench/benchmark.h"

#include "timing.h"

#define HELD_LAUNCHES 15

const char *const benchmark_names[BENCH_KINDS] = {
    [BENCH_CLPOOL] = "clpool",   [BENCH_ENQUEUE] = "enqueue", [BENCH_HOST] = "host",
    [BENCH_GENERIC] = "generic", [BENCH_PLAIN] = "plain",     [BENCH_FLOOR] = "floor",
    [BENCH_EMPTY] = "empty"};

bool benchmark_create(benchmark *b, fixture *f, benchmark_kind kind)
{
    *b = (benchmark){.kind = kind, .fixture = f, .batch = f->layer.desc.shape[0]};
    if (kind >= BENCH_PLAIN)
        return baseline_create(b);
    clpool_plan_params params = f->params;
    params.aligned = true;
    if (kind == BENCH_GENERIC)
        params.kernels = "generic";
    if (clpool_plan_create(f->context, &f->layer.desc, &params, &b->plan, &b->error) != CLPOOL_OK)
        return false;
    b->method = clpool_plan_choice(b->plan)->variant;
    return true;
}

void benchmark_release(benchmark *b)
{
    clpool_plan_destroy(&b->plan);
    if (b->kernel)
        clReleaseKernel(b->kernel);
    b->kernel = NULL;
}

static clpool_enqueue_params buffers_of(const fixture *f, int64_t batch)
{
    return (clpool_enqueue_params){
        .input = f->source.buffer, .output = f->target.buffer, .batch = batch};
}

static bool launch(benchmark *b, int64_t batch)
{
    const fixture *f = b->fixture;
    if (b->plan) {
        const clpool_enqueue_params params = buffers_of(f, batch);
        return clpool_enqueue(b->plan, &params, &b->error) == CLPOOL_OK;
    }
    size_t items = b->items;
    if (b->kind == BENCH_PLAIN)
        items = items / (size_t)f->layer.desc.shape[0] * (size_t)batch;
    items = (items + b->group_size - 1) / b->group_size * b->group_size;
    return cl_succeeded(clEnqueueNDRangeKernel(clpool_context_queue(f->context), b->kernel, 1, NULL,
                                               &items, &b->group_size, 0, NULL, NULL),
                        "clEnqueueNDRangeKernel", &b->error);
}

static bool finish(benchmark *b)
{
    return cl_succeeded(clFinish(clpool_context_queue(b->fixture->context)), "clFinish", &b->error);
}

static bool run_to_completion(void *state)
{
    benchmark *b = state;
    const fixture *f = b->fixture;
    if (b->kind == BENCH_HOST)
        return clpool_run(b->plan, f->source.host, f->target.host, b->batch, &b->error) ==
               CLPOOL_OK;
    if (b->kind == BENCH_CLPOOL) {
        const clpool_enqueue_params params = buffers_of(f, b->batch);
        return clpool_execute(b->plan, &params, &b->error) == CLPOOL_OK;
    }
    return launch(b, b->batch) && finish(b);
}

double benchmark_time(benchmark *b, double seconds)
{
    return time_calls(run_to_completion, b, seconds);
}

/* A running kernel would take the host's cores and caches, so the queue waits on a user event. */
double benchmark_time_enqueue(benchmark *b)
{
    const clpool_context *context = b->fixture->context;
    cl_int code;
    cl_event hold = clCreateUserEvent(clpool_context_cl(context), &code);
    if (!cl_succeeded(code, "clCreateUserEvent", &b->error))
        return -1;
    code = clEnqueueBarrierWithWaitList(clpool_context_queue(context), 1, &hold, NULL);
    bool launched = cl_succeeded(code, "clEnqueueBarrierWithWaitList", &b->error);
    double enqueues[HELD_LAUNCHES];
    for (int i = 0; i < HELD_LAUNCHES && launched; i++) {
        const double before = clock_seconds();
        launched = launch(b, 1);
        enqueues[i] = clock_seconds() - before;
    }
    clSetUserEventStatus(hold, CL_COMPLETE);
    clReleaseEvent(hold);
    return launched && finish(b) ? median_of(enqueues, HELD_LAUNCHES) : -1;
}
