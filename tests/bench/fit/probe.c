/* What probe.py needs of the library's insides: the cpu variants' tilings of a layer, with their
 * work, and their times. After a call has returned false or a negative time, probe_error() says
 * why. */
#include "base/text.h"
#include "cli/bench/benchmark.h"
#include "cli/profile.h"
#include "host/timing.h"
#include "run/context.h"
#include "select/select.h"

#include <string.h>

#define MOST_TILINGS 256

const char *probe_error(void);
void probe_use_profile(const char *path);
bool probe_describe(const char *type, bool channels_last, int ndim, const int64_t *shape,
                    const char *const *arguments, bool backward, bool runtime);
const char *probe_tilings(void);
bool probe_open(const char *selector);
bool probe_build(int tiling);
bool probe_load(void *source, void *target);
double probe_time(int tiling, double seconds);
double probe_time_floor(double seconds);

typedef struct {
    const char *variant;
    int alternative;
    executable_t executable;
    cl_mem scratch;
} tiling_t;

static clpool_error error;
static clpool_profile profile;
static clpool_desc desc;
static clpool_plan_params params;
static problem_t problem;
static tiling_t tilings[MOST_TILINGS];
static int tiling_count;
static fixture tensors;
static benchmark floor_launch;

const char *probe_error(void)
{
    return error.message;
}

void probe_use_profile(const char *path)
{
    profile = profile_load(path);
}

bool probe_describe(const char *type, bool channels_last, int ndim, const int64_t *shape,
                    const char *const *arguments, bool backward, bool runtime)
{
    for (; tiling_count > 0; tiling_count--) {
        tiling_t *old = &tilings[tiling_count - 1];
        executable_release(&old->executable);
        if (old->scratch)
            clReleaseMemObject(old->scratch);
    }
    desc = (clpool_desc){.layout = channels_last ? CLPOOL_CHANNELS_LAST : CLPOOL_CHANNELS_FIRST,
                         .ndim = ndim};
    memcpy(desc.shape, shape, (size_t)ndim * sizeof *shape);
    params = (clpool_plan_params){.direction = backward ? CLPOOL_BACKWARD : CLPOOL_FORWARD,
                                  .binding = runtime ? CLPOOL_RUNTIME : CLPOOL_SPECIALISED};
    clpool_resolved layer;
    return clpool_type_parse(type, &desc.type, &error) == CLPOOL_OK &&
           clpool_desc_parse(&desc, NULL, arguments, &error) == CLPOOL_OK &&
           resolve_request(&desc, &params, &layer, &problem, &error) == CLPOOL_OK;
}

static request_t request_for(int alternative)
{
    request_t request = request_of(&problem, &profile, &params);
    request.alternative = alternative;
    return request;
}

/* The name says what would run, so it outlives a change of the costs. */
static json_t *recipe_to_json(const recipe_t *recipe)
{
    char name[2 * sizeof recipe->defines] = "";
    APPEND(name, "%s lanes=%d%s slots", recipe->variant->name, recipe->lanes, recipe->defines);
    for (int i = 0; i < TILING_SLOTS; i++)
        APPEND(name, " %d", recipe->tiling[i]);
    json_t *work = json_object();
#define ADD_COUNT(kind) json_object_set_new(work, #kind, json_real(recipe->work.kind));
    CPU_WORK_KINDS(ADD_COUNT)
    return json_pack("{ss sf so}", "name", name, "cost", recipe->cost, "work", work);
}

/* A variant that has one tiling offers it as every alternative. */
static void list_tilings(const char *variant, json_t *list)
{
    for (int alternative = 0; tiling_count < MOST_TILINGS; alternative++) {
        const request_t request = request_for(alternative);
        selection_t selection;
        if (select_variant(&request, variant, &selection, NULL) != CLPOOL_OK)
            return;
        json_t *entry = recipe_to_json(&selection.recipe);
        if (json_equal(entry, json_array_get(list, json_array_size(list) - 1))) {
            json_decref(entry);
            return;
        }
        json_array_append_new(list, entry);
        tilings[tiling_count++] = (tiling_t){variant, alternative, {0}, NULL};
    }
}

/* Call it once for each layer. The functions below take an index into this JSON array. */
const char *probe_tilings(void)
{
    static char *text;
    json_t *list = json_array();
    for (size_t i = 0; variant_at(i); i++)
        if (strcmp(variant_at(i)->family, "cpu") == 0)
            list_tilings(variant_at(i)->name, list);
    free(text);
    text = json_dumps(list, JSON_COMPACT);
    json_decref(list);
    return text;
}

bool probe_open(const char *selector)
{
    const clpool_context_params wanted = {.selector = selector};
    return clpool_context_create(&wanted, &tensors.context, &error) == CLPOOL_OK;
}

bool probe_build(int tiling)
{
    tiling_t *t = &tilings[tiling];
    const request_t request = request_for(t->alternative);
    if (executable_build(&t->executable, &compiled_backend, &tensors.context->programs, &request,
                         t->variant, &error) != CLPOOL_OK)
        return false;
    cl_int code = CL_SUCCESS;
    if (t->executable.needs_scratch)
        t->scratch = clCreateBuffer(tensors.context->cl, CL_MEM_READ_WRITE,
                                    t->executable.choice.scratch_bytes, NULL, &code);
    return cl_succeeded(code, "clCreateBuffer", &error);
}

/* The device works on this memory itself. */
bool probe_load(void *source, void *target)
{
    benchmark_release(&floor_launch);
    if (!fixture_set_layer(&tensors, &desc, &params, &error) ||
        !fixture_load(&tensors, source, target, true, &error))
        return false;
    const bool created = benchmark_create(&floor_launch, &tensors, BENCH_FLOOR);
    error = floor_launch.error;
    return created;
}

static bool run(void *state)
{
    const tiling_t *t = state;
    const launch_t launch = {.queue = tensors.context->queue,
                             .source = tensors.source.buffer,
                             .target = tensors.target.buffer,
                             .scratch = t->scratch,
                             .source_offset = problem.crop_offset,
                             .batch = problem.target.size[DIM_N]};
    return executable_launch(&t->executable, &launch, &error) == CLPOOL_OK &&
           cl_succeeded(clFinish(launch.queue), "clFinish", &error);
}

double probe_time(int tiling, double seconds)
{
    return time_calls(run, &tilings[tiling], seconds);
}

double probe_time_floor(double seconds)
{
    const double median = benchmark_time(&floor_launch, seconds);
    error = floor_launch.error;
    return median;
}
