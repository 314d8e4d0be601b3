/* The back end of the variants that Select chooses between, and that the device compiles. */
#include "backend/backend.h"
#include "base/error.h"
#include "base/numbers.h"
#include "resolve/packing.h"
#include "select/limits.h"
#include "select/select.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* PoCL compiles a kernel once more for a range of this size or above. */
#define LARGE_RANGE 65536

/* What a fast core copies within its own cache. */
#define CACHED_BYTES_PER_SECOND 200e9

/* The arguments that are not memory. */
typedef struct {
    cl_long source_offset, target_offset, batch;
    geometry_t geometry;
} numbers_t;

typedef struct {
    selection_t selection;
    cl_kernel kernels[MAX_PASSES];
    numbers_t numbers[MAX_PASSES]; /* that each kernel holds, or zeros, which no geometry is */
    bool lacks_int64;
} compiled_t;

_Static_assert(sizeof(geometry_t) == offsetof(geometry_t, tiling) + sizeof(int[TILING_SLOTS]),
               "change TILING_SLOTS by one, so that geometry_t ends in no padding");

/* Rewrites a geometry for a device whose index_t is an int, and returns its size there. */
static size_t pack_for_32_bits(geometry_t *g)
{
    index_t pitches[2 * sizeof(pitches_t) / sizeof(index_t)];
    int32_t narrow[COUNT_OF(pitches)];
    memcpy(pitches, g, sizeof pitches);
    for (size_t i = 0; i < COUNT_OF(pitches); i++)
        narrow[i] = (int32_t)pitches[i];
    memcpy(g, narrow, sizeof narrow);
    memmove((char *)g + sizeof narrow, (char *)g + sizeof pitches, sizeof *g - sizeof pitches);
    return sizeof *g - sizeof pitches + sizeof narrow;
}

/* In the order of POOL_PARAMETERS. A 32-bit index is the first half of a little-endian cl_long.
 *
 * Numbers that the kernel already holds are not set again, which shows in a small layer's time.
 * Memory always is, since a new buffer may get the handle of one that was released. */
static clpool_status set_arguments(compiled_t *compiled, int index, const launch_t *launch,
                                   clpool_error *error)
{
    numbers_t numbers = {launch->source_offset, launch->target_offset, launch->batch,
                         compiled->selection.geometry};
    if (launch->part)
        memcpy(numbers.geometry.tiling, launch->part, sizeof *launch->part);
    const size_t index_bytes = compiled->lacks_int64 ? sizeof(cl_int) : sizeof(cl_long);
    const size_t geometry_bytes =
        compiled->lacks_int64 ? pack_for_32_bits(&numbers.geometry) : sizeof numbers.geometry;
    const bool are_held = memcmp(&numbers, &compiled->numbers[index], sizeof numbers) == 0;
    const struct {
        size_t size;
        const void *value, *address;
        bool is_held;
    } arguments[] = {
        {sizeof(cl_mem), &launch->source, launch->source_address, false},
        {index_bytes, &numbers.source_offset, NULL, are_held},
        {sizeof(cl_mem), &launch->target, launch->target_address, false},
        {index_bytes, &numbers.target_offset, NULL, are_held},
        {sizeof(cl_mem), &launch->scratch, NULL, false},
        {index_bytes, &numbers.batch, NULL, are_held},
        {geometry_bytes, &numbers.geometry, NULL, are_held},
    };
    cl_kernel kernel = compiled->kernels[index];
    compiled->numbers[index] = (numbers_t){0}; /* in case only some are set */
    for (cl_uint i = 0; i < COUNT_OF(arguments); i++) {
        if (arguments[i].address)
            TRY(check_cl(launch->set_pointer(kernel, i, arguments[i].address),
                         "clSetKernelArgMemPointerINTEL", error));
        else if (!arguments[i].is_held)
            TRY(CALL_CL(error, clSetKernelArg, kernel, i, arguments[i].size, arguments[i].value));
    }
    compiled->numbers[index] = numbers;
    return CLPOOL_OK;
}

static clpool_status enqueue_pass(compiled_t *compiled, int index, int64_t work_items,
                                  const launch_t *launch, clpool_error *error)
{
    if ((uint64_t)work_items > (compiled->lacks_int64 ? UINT32_MAX : SIZE_MAX))
        return UNSUPPORTED(error, "%" PRId64 " work-items do not fit 32 bits; use smaller batches",
                           work_items);
    cl_kernel kernel = compiled->kernels[index];
    const size_t group_size = (size_t)compiled->selection.recipe.passes[index].group_size;
    TRY(set_arguments(compiled, index, launch, error));
    return CALL_CL(error, clEnqueueNDRangeKernel, launch->queue, kernel, 1, NULL,
                   &(size_t){(size_t)work_items}, &group_size, launch->wait_count,
                   launch->wait_list, launch->event);
}

static clpool_status launch_pass(const executable_t *executable, int index, const launch_t *launch,
                                 clpool_error *error)
{
    compiled_t *compiled = executable->state;
    const recipe_t *recipe = &compiled->selection.recipe;
    const int64_t work_items = pass_work_items(&recipe->passes[index], launch->batch);
    if (!recipe->needs_zeroed_scratch || launch->scratch_is_reused)
        return enqueue_pass(compiled, index, work_items, launch, error);
    cl_event zeroed;
    launch_t zeroing = *launch;
    zeroing.batch = recipe->scratch_bytes / (int64_t)sizeof(cl_uint);
    zeroing.event = &zeroed;
    TRY(enqueue_pass(compiled, PASS_ZERO_SCRATCH,
                     pass_work_items(&recipe->passes[PASS_ZERO_SCRATCH], zeroing.batch), &zeroing,
                     error));
    launch_t after = *launch;
    after.wait_count = 1;
    after.wait_list = &zeroed;
    const clpool_status status = enqueue_pass(compiled, index, work_items, &after, error);
    if (status != CLPOOL_OK)
        clWaitForEvents(1, &zeroed); /* the caller gets no event to wait on */
    clReleaseEvent(zeroed);
    return status;
}

static clpool_status launch_idle(compiled_t *compiled, const launch_t *idle, int64_t batch,
                                 clpool_error *error)
{
    for (int i = 0; i < MAX_PASSES && compiled->selection.recipe.passes[i].kernel; i++) {
        const pass_t *pass = &compiled->selection.recipe.passes[i];
        const int64_t work_items = clamp64(pass_work_items(pass, batch), pass->group_size,
                                           round_up(LARGE_RANGE, pass->group_size));
        TRY(enqueue_pass(compiled, i, work_items, idle, error));
    }
    return CALL_CL(error, clFinish, idle->queue);
}

/* A kernel's buffer may be NULL, but its image2d may not. */
static clpool_status create_stand_in(const programs_t *programs, clpool_packing packing,
                                     clpool_type type, cl_mem *memory, clpool_error *error)
{
    const cl_image_format format = image2d_format(type);
    const cl_image_desc pixel = {CL_MEM_OBJECT_IMAGE2D, .image_width = 1, .image_height = 1};
    if (packing != CLPOOL_BUFFER)
        TRY_CREATE(error, *memory, clCreateImage, programs->context, CL_MEM_READ_WRITE, &format,
                   &pixel, NULL);
    return CLPOOL_OK;
}

/* Some drivers finish compiling at a kernel's first launch, so that is made here, on no data. */
static clpool_status warm_up(compiled_t *compiled, const programs_t *programs,
                             const problem_t *problem, clpool_error *error)
{
    launch_t idle = {.queue = programs->private_queue};
    clpool_status status =
        create_stand_in(programs, problem->source_packing, problem->type, &idle.source, error);
    if (status == CLPOOL_OK)
        status = create_stand_in(programs, problem->target_packing, problem->target_type,
                                 &idle.target, error);
    if (status == CLPOOL_OK)
        status = launch_idle(compiled, &idle, problem->target.size[DIM_N], error);
    if (idle.source)
        clReleaseMemObject(idle.source);
    if (idle.target)
        clReleaseMemObject(idle.target);
    return status;
}

/* A kernel that needs many registers may allow smaller groups than its device does. If a pass asks
 * for more, this lowers `group_limit` to what is allowed. */
static clpool_status create_kernels(compiled_t *compiled, cl_program program, cl_device_id device,
                                    int64_t *group_limit, clpool_error *error)
{
    for (int i = 0; i < MAX_PASSES && compiled->selection.recipe.passes[i].kernel; i++) {
        const pass_t *pass = &compiled->selection.recipe.passes[i];
        TRY_CREATE(error, compiled->kernels[i], clCreateKernel, program, pass->kernel);
        size_t allowed;
        TRY(CALL_CL(error, clGetKernelWorkGroupInfo, compiled->kernels[i], device,
                    CL_KERNEL_WORK_GROUP_SIZE, sizeof allowed, &allowed, NULL));
        if (allowed < (size_t)pass->group_size)
            *group_limit = min64(*group_limit - 1, (int64_t)allowed);
    }
    return CLPOOL_OK;
}

static void release_kernels(compiled_t *compiled)
{
    for (int i = 0; i < MAX_PASSES; i++) {
        if (compiled->kernels[i])
            clReleaseKernel(compiled->kernels[i]);
        compiled->kernels[i] = NULL;
        compiled->numbers[i] = (numbers_t){0};
    }
}

/* Selects and builds, again with a lower limit for as long as the work-groups are too large. */
static clpool_status build_variant(compiled_t *compiled, programs_t *programs, request_t request,
                                   const char *kernels, clpool_error *error)
{
    clpool_profile device = profile_on(request.device, &programs->device->profile);
    compiled->lacks_int64 = device.lacks_int64;
    request.device = &device;
    selection_t *selection = &compiled->selection;
    for (;;) {
        release_kernels(compiled);
        TRY(select_variant(&request, kernels, selection, error));
        program_t program;
        TRY(programs_get(programs, selection->recipe.variant->file, selection->choice.defines,
                         &program, error));
        const int64_t assumed_limit = device.max_group_size;
        clpool_status status = create_kernels(compiled, program.handle, programs->device->id,
                                              &device.max_group_size, error);
        const bool fits = device.max_group_size == assumed_limit;
        if (status == CLPOOL_OK && fits && program.origin != FROM_MEMORY)
            status = warm_up(compiled, programs, request.problem, error);
        if (status == CLPOOL_OK)
            programs_keep(programs, &program);
        clReleaseProgram(program.handle);
        if (status != CLPOOL_OK || fits)
            return status;
    }
}

/* Looks for a program with run-time binding that needs no compile: the variant that would have been
 * chosen, then the rest of its family, then the generic one. */
static clpool_status build_fallback(compiled_t *compiled, programs_t *programs, request_t request,
                                    const char *kernels, clpool_error *error)
{
    const char *family = compiled->selection.choice.family;
    request.specialised = false;
    request.alternative = 0;
    clpool_status status = build_variant(compiled, programs, request, kernels, error);
    if (kernels && variant_named(kernels))
        return status;
    for (size_t i = 0; status == CLPOOL_UNSUPPORTED && variant_at(i); i++)
        if (strcmp(variant_at(i)->family, family) == 0)
            status = build_variant(compiled, programs, request, variant_at(i)->name, error);
    if (status == CLPOOL_UNSUPPORTED)
        status = build_variant(compiled, programs, request, GENERIC_FAMILY, error);
    return status;
}

static double least_image_seconds(const problem_t *problem, const recipe_t *recipe)
{
    const double bytes =
        (double)view_image_elements(&problem->source) * (double)problem_source_size(problem) +
        (double)view_image_elements(&problem->target) * (double)problem_target_size(problem);
    return recipe->cost * bytes / CACHED_BYTES_PER_SECOND;
}

static clpool_status build(executable_t *executable, programs_t *programs, const request_t *request,
                           const char *kernels, clpool_error *error)
{
    compiled_t *compiled = executable->state = calloc(1, sizeof *compiled);
    if (!compiled)
        return OUT_OF_MEMORY(error);
    clpool_choice *choice = &compiled->selection.choice;
    clpool_error failure;
    clpool_status status = build_variant(compiled, programs, *request, kernels, &failure);
    if (status == CLPOOL_UNSUPPORTED && programs->no_compile && choice->family) {
        status = build_fallback(compiled, programs, *request, kernels, &failure);
        choice->reason[0] = '\0';
        APPEND(choice->reason, "it stands in, since the first choice would need a compile");
    }
    executable->choice = *choice;
    executable->needs_alignment = compiled->selection.recipe.needs_alignment;
    if (is_native_cpu(&programs->device->profile))
        executable->least_image_seconds =
            least_image_seconds(request->problem, &compiled->selection.recipe);
    executable->image_units = compiled->selection.recipe.passes[0].units_per_image;
    executable->needs_scratch = choice->scratch_bytes > 0;
    executable->images_at_once = compiled->selection.recipe.images_at_once;
    executable->source_pitch = request->problem->geometry.source.n;
    executable->target_pitch = request->problem->geometry.target.n;
    return status == CLPOOL_OK ? status : FAIL(error, status, "%s", failure.message);
}

static void release(void *state)
{
    release_kernels(state);
    free(state);
}

static clpool_status choose(const backend_t *backend, const request_t *request, const char *kernels,
                            clpool_choice *choice, clpool_error *error)
{
    (void)backend;
    selection_t selection;
    TRY(select_variant(request, kernels, &selection, error));
    *choice = selection.choice;
    return CLPOOL_OK;
}

static variant_source_t source_of(size_t index)
{
    const variant_t *variant = variant_at(index);
    return variant ? (variant_source_t){variant->name, variant->file} : (variant_source_t){0};
}

const backend_t compiled_backend = {
    {.compiles = true, .tunes = true}, source_of, choose, build, launch_pass, release};
