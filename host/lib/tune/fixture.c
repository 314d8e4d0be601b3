#include "tune/fixture.h"

#include "base/error.h"
#include "base/numbers.h"
#include "host/timing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define CHECKED_TAPS (INT64_C(1) << 24)
#define MAX_GENERIC_TAPS (INT64_C(1) << 30) /* in one image: about a second on a core */
#define PATTERN_ELEMENTS 1000003            /* a prime, so that planes do not repeat */
#define POISON 0xff                         /* NaN in every float type */
#define SAMPLE_SECONDS 0.02
#define BURST_SECONDS 0.002
#define LONGEST_BURST 250

/* Results are compared by their bits. For floats of one sign, those are in order. */
typedef struct {
    uint64_t one, fraction, infinity;
    uint64_t tolerance; /* in units of the last place */
} encoding_t;

static encoding_t encoding_of(clpool_type type)
{
    switch (type) {
    case CLPOOL_FLOAT32:
        return (encoding_t){0x3f800000, 0x7fffff, 0x7f800000, 400};
    case CLPOOL_FLOAT16:
        return (encoding_t){0x3c00, 0x3ff, 0x7c00, 1};
    case CLPOOL_BFLOAT16:
        return (encoding_t){0x3f80, 0x7f, 0x7f80, 1};
    case CLPOOL_FLOAT64:
        return (encoding_t){UINT64_C(0x3ff) << 52, (UINT64_C(1) << 52) - 1, UINT64_C(0x7ff) << 52,
                            400};
    default:
        return (encoding_t){.fraction = 0xffff};
    }
}

static bool agree(const problem_t *problem, uint64_t a, uint64_t b)
{
    const encoding_t encoding = encoding_of(problem->target_type);
    if (encoding.infinity == 0) {
        /* A float sum depends on its order, and so may round to a neighbouring integer. */
        const uint64_t slack = encoding_of(problem->type).infinity != 0;
        const uint64_t mask = (UINT64_C(1) << 8 * problem_target_size(problem)) - 1;
        return ((a - b + slack) & mask) <= 2 * slack;
    }
    const uint64_t magnitude = encoding.infinity | encoding.fraction;
    const bool both_nan =
        (a & magnitude) > encoding.infinity && (b & magnitude) > encoding.infinity;
    return both_nan || ((a | b) & magnitude) == 0 || (a > b ? a - b : b - a) <= encoding.tolerance;
}

/* A buffer that holds a view, aligned, at `offset`. */
static clpool_status allocate(const fixture_t *f, const view_t *view, clpool_type type,
                              cl_mem *buffer, cl_long *offset, size_t *bytes, clpool_error *error)
{
    const extent_t extent = view_extent(view);
    const int64_t limit = f->programs->device->profile.max_buffer;
    *offset = round_up(-extent.begin, TENSOR_ALIGNMENT);
    *bytes = (size_t)max64(*offset + extent.end, 1) * clpool_type_size(type);
    if (*bytes > (size_t)limit)
        return FAIL(error, CLPOOL_UNSUPPORTED,
                    "a tensor of %zu bytes is past the device's limit of %" PRId64
                    " for a buffer: tune with a smaller batch",
                    *bytes, limit);
    TRY_CREATE(error, *buffer, clCreateBuffer, f->programs->context, CL_MEM_READ_WRITE, *bytes,
               NULL);
    return CLPOOL_OK;
}

/* Floats lie between 1 and 2, so that no sum cancels and errors are relative to the result. */
static clpool_status fill_source(const fixture_t *f, size_t bytes, clpool_error *error)
{
    const encoding_t encoding = encoding_of(f->problem->type);
    const size_t size = clpool_type_size(f->problem->type);
    const size_t period = (size_t)min64(PATTERN_ELEMENTS * (int64_t)size, (int64_t)bytes);
    unsigned char *pattern = malloc(period);
    if (!pattern)
        return OUT_OF_MEMORY(error);
    for (size_t at = 0; at < period; at += size) {
        const uint64_t bits = encoding.one | (hash_bytes(&at, sizeof at).low & encoding.fraction);
        memcpy(pattern + at, &bits, size);
    }
    clpool_status status = CLPOOL_OK;
    for (size_t at = 0; at < bytes && status == CLPOOL_OK; at += period)
        status = CALL_CL(error, clEnqueueWriteBuffer, f->launch.queue, f->launch.source, CL_TRUE,
                         at, bytes - at < period ? bytes - at : period, pattern, 0, NULL, NULL);
    free(pattern);
    return status;
}

static clpool_status reserve_scratch(fixture_t *f, size_t bytes, clpool_error *error)
{
    if (bytes <= f->scratch_bytes)
        return CLPOOL_OK;
    cl_mem scratch;
    TRY_CREATE(error, scratch, clCreateBuffer, f->programs->context, CL_MEM_READ_WRITE, bytes,
               NULL);
    if (f->launch.scratch)
        clReleaseMemObject(f->launch.scratch);
    f->launch.scratch = scratch;
    f->scratch_bytes = bytes;
    return CLPOOL_OK;
}

static clpool_status run_checked(fixture_t *f, const executable_t *executable,
                                 unsigned char *results, clpool_error *error)
{
    TRY(reserve_scratch(f, executable->choice.scratch_bytes, error));
    launch_t launch = f->launch;
    launch.batch = f->checked_batch;
    memset(results, POISON, f->checked_bytes);
    TRY(CALL_CL(error, clEnqueueWriteBuffer, launch.queue, launch.target, CL_TRUE, f->checked_start,
                f->checked_bytes, results, 0, NULL, NULL));
    TRY(executable_launch(executable, &launch, error));
    return CALL_CL(error, clEnqueueReadBuffer, launch.queue, launch.target, CL_TRUE,
                   f->checked_start, f->checked_bytes, results, 0, NULL, NULL);
}

/* Where the generic kernel would take too long, the untuned choice gives the expected results. A
 * plan would use it unchecked anyway. */
static clpool_status record_expected(fixture_t *f, const request_t *request, const char *kernels,
                                     clpool_error *error)
{
    const size_t size = clpool_type_size(f->problem->target_type);
    view_t checked = f->problem->target;
    checked.size[DIM_N] = 1;
    const int64_t taps = saturating_product(view_elements(&checked), problem_taps(f->problem));
    checked.size[DIM_N] = f->checked_batch =
        clamp64(CHECKED_TAPS / max64(taps, 1), 1, f->launch.batch);
    const extent_t extent = view_extent(&checked);
    f->checked_start = (size_t)(f->launch.target_offset + extent.begin) * size;
    f->checked_bytes = (size_t)(extent.end - extent.begin) * size;
    f->expected = malloc(f->checked_bytes);
    f->found = malloc(f->checked_bytes);
    if (!f->expected || !f->found)
        return OUT_OF_MEMORY(error);
    const bool by_generic = taps <= MAX_GENERIC_TAPS;
    request_t trusted = *request;
    trusted.specialised = request->specialised && !by_generic;
    executable_t executable;
    clpool_status status = executable_build(&executable, &compiled_backend, f->programs, &trusted,
                                            by_generic ? GENERIC_FAMILY : kernels, error);
    if (status == CLPOOL_OK)
        status = run_checked(f, &executable, f->expected, error);
    executable_release(&executable);
    return status;
}

clpool_status fixture_create(fixture_t *f, programs_t *programs, const request_t *request,
                             const char *kernels, clpool_error *error)
{
    const problem_t *problem = request->problem;
    *f = (fixture_t){
        .programs = programs, .problem = problem, .launch.batch = problem->target.size[DIM_N]};
    launch_t *launch = &f->launch;
    TRY_CREATE(error, launch->queue, clCreateCommandQueue, programs->context, programs->device->id,
               0);
    size_t bytes;
    TRY(allocate(f, &problem->target, problem->target_type, &launch->target, &launch->target_offset,
                 &bytes, error));
    TRY(allocate(f, &problem->source, problem->type, &launch->source, &launch->source_offset,
                 &bytes, error));
    launch->source_offset += problem->crop_offset;
    TRY(fill_source(f, bytes, error));
    return record_expected(f, request, kernels, error);
}

void fixture_destroy(fixture_t *f)
{
    const cl_mem buffers[] = {f->launch.source, f->launch.target, f->launch.scratch};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        if (buffers[i])
            clReleaseMemObject(buffers[i]);
    if (f->launch.queue)
        clReleaseCommandQueue(f->launch.queue);
    free(f->expected);
    free(f->found);
}

clpool_status fixture_check(fixture_t *f, const executable_t *executable, clpool_error *error)
{
    TRY(run_checked(f, executable, f->found, error));
    const size_t size = clpool_type_size(f->problem->target_type);
    for (size_t at = 0; at < f->checked_bytes; at += size) {
        uint64_t expected = 0;
        uint64_t found = 0;
        memcpy(&expected, f->expected + at, size);
        memcpy(&found, f->found + at, size);
        if (!agree(f->problem, expected, found))
            return FAIL(error, CLPOOL_UNSUPPORTED,
                        "element %zu has the bits %#" PRIx64 ", where it should have %#" PRIx64,
                        at / size, found, expected);
    }
    return CLPOOL_OK;
}

/* Runs that are enqueued together and waited for once, so that the wait's own latency does not hide
 * the differences between short kernels. */
typedef struct {
    const executable_t *executable;
    const launch_t *launch;
    int64_t runs;
    clpool_error *error;
} burst_t;

static bool run_burst(void *state)
{
    const burst_t *burst = state;
    for (int64_t i = 0; i < burst->runs; i++)
        if (executable_launch(burst->executable, burst->launch, burst->error) != CLPOOL_OK)
            return false;
    return CALL_CL(burst->error, clFinish, burst->launch->queue) == CLPOOL_OK;
}

double fixture_time(const fixture_t *f, const executable_t *executable, clpool_error *error)
{
    launch_t launch = f->launch;
    burst_t burst = {executable, &launch, 1, error};
    const double first = time_calls(run_burst, &burst, 0);
    if (first < 0)
        return first;
    launch.scratch_is_reused = true;
    burst.runs = min64((int64_t)(BURST_SECONDS / (first + 1e-9)) + 1, LONGEST_BURST);
    return time_calls(run_burst, &burst, SAMPLE_SECONDS) / (double)burst.runs;
}
