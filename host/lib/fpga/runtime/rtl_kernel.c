/* The back end of an image of RTL cores. It runs them through their memory-mapped kernel, on a
 * board or in the caller's simulator. */
#include "base/error.h"
#include "base/numbers.h"
#include "fpga/rtl_arguments.h"
#include "fpga/runtime/image.h"
#include "fpga/runtime/manifest.h"
#include "fpga/runtime/simulation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define VARIANT "fpga_rtl"

typedef struct {
    backend_t backend;
    manifest_t manifest;
    cl_program program; /* NULL if it is simulated */
    clpool_fpga_simulator simulator;
} rtl_image_t;

/* An executable's state. */
typedef struct {
    const listed_layer_t *layer;
    problem_t problem;
    cl_kernel kernel; /* NULL if it is simulated */
} planned_layer_t;

static const rtl_image_t *image_of(const backend_t *backend)
{
    return (const rtl_image_t *)backend;
}

static variant_source_t variant(size_t index)
{
    return (variant_source_t){.name = index == 0 ? VARIANT : NULL};
}

/* ---- Choosing ---- */

static bool axes_pool_alike(axis_t a, axis_t b)
{
    for (int o = 0; o < a.outputs; o++) {
        const span_t x = axis_taps(a, o);
        const span_t y = axis_taps(b, o);
        if (x.count != y.count || axis_divisor(a, o) != axis_divisor(b, o) ||
            (x.count > 0 && a.crop_begin + x.first != b.crop_begin + y.first) ||
            (x.count > 1 && x.step != y.step))
            return false;
    }
    const bool reads_padding = (axis_has_real_padding(a) && !axis_stays_within(a, 0, a.size)) ||
                               (axis_has_real_padding(b) && !axis_stays_within(b, 0, b.size));
    return !reads_padding ||
           (a.padding_mode == b.padding_mode && a.size == b.size && a.crop_begin == b.crop_begin);
}

static bool rounds_alike(const problem_t *a, const problem_t *b)
{
    const scaling_t *scaling = &a->geometry.scaling;
    return memcmp(scaling, &b->geometry.scaling, sizeof *scaling) == 0 &&
           a->target_type == b->target_type && a->clamps == b->clamps &&
           a->integer_rounding == b->integer_rounding &&
           (a->tie_even == b->tie_even || a->integer_rounding != CLPOOL_TO_NEAREST) &&
           (a->tie_centered == b->tie_centered || scaling->output_zero_point == 0);
}

static bool same_sizes(const view_t *a, const view_t *b)
{
    return memcmp(a->size + DIM_C, b->size + DIM_C, (DIM_COUNT - DIM_C) * sizeof *a->size) == 0;
}

static bool has_same_image(const problem_t *a, const problem_t *b)
{
    return a->type == b->type && same_sizes(&a->source, &b->source);
}

/* Whether two layers give the same results, however they were described. */
static bool problems_pool_alike(const problem_t *a, const problem_t *b)
{
    bool alike = has_same_image(a, b) && same_sizes(&a->target, &b->target) && rounds_alike(a, b);
    for (int dim = DIM_D; dim <= DIM_W && alike; dim++)
        alike = axes_pool_alike(problem_axis(a, dim), problem_axis(b, dim));
    return alike;
}

static void explain_refusal(const manifest_t *manifest, const problem_t *problem, int bits,
                            clpool_error *error)
{
    const listed_layer_t *alike = NULL;
    for (const listed_layer_t *l = manifest->layers; l < manifest->layers + manifest->count; l++) {
        if (problems_pool_alike(&l->problem, problem)) {
            error_set(error, CLPOOL_UNSUPPORTED,
                      "the image's core for this layer takes values of %d bits, and the input's "
                      "may have %d. A plan promises fewer with `bits`",
                      l->given.bits, bits);
            return;
        }
        alike = !alike && has_same_image(&l->problem, problem) ? l : alike;
    }
    error_set(error, CLPOOL_UNSUPPORTED,
              "an RTL image runs only the layers that it was generated for, and this is "
              "none of its %zu. %s%s",
              manifest->count,
              alike ? "One with this input is " : "None has an input of this type and shape",
              alike ? alike->given.name : "");
}

/* Where cores of several widths have the layer, the narrowest that holds its values takes it. */
static clpool_status find_layer(const manifest_t *manifest, const request_t *request,
                                const listed_layer_t **found, clpool_error *error)
{
    const problem_t *problem = request->problem;
    const int type_bits = 8 * (int)clpool_type_size(problem->type);
    const int bits = request->bits ? request->bits : type_bits;
    if (bits < 0 || bits > type_bits)
        return INVALID(error, "bits is %d; %s has %d", bits, clpool_type_name(problem->type),
                       type_bits);
    *found = NULL;
    for (const listed_layer_t *l = manifest->layers; l < manifest->layers + manifest->count; l++)
        if (l->given.bits >= bits && (!*found || l->given.bits < (*found)->given.bits) &&
            problems_pool_alike(&l->problem, problem))
            *found = l;
    if (*found)
        return CLPOOL_OK;
    explain_refusal(manifest, problem, bits, error);
    return CLPOOL_UNSUPPORTED;
}

/* A core is sent the whole input, the cropped part too. */
static clpool_status fill_scalars(const planned_layer_t *planned, const launch_t *launch,
                                  uint32_t scalars[SCALAR_COUNT], clpool_error *error)
{
    const problem_t *problem = &planned->problem;
    const int lanes = planned->layer->lanes;
    view_t source = problem->source;
    view_t target = problem->target;
    source.size[DIM_N] = target.size[DIM_N] = launch->batch;
    scalars[SCALAR_CORE] = (uint32_t)planned->layer->core;
    scalars[SCALAR_LAYER] = (uint32_t)planned->layer->index;
    TRY(rtl_tensor_scalars("input", &source, launch->source_offset - problem->crop_offset,
                           problem->type, lanes, scalars + SCALAR_SOURCE, error));
    return rtl_tensor_scalars("output", &target, launch->target_offset, problem->type, lanes,
                              scalars + SCALAR_TARGET, error);
}

static clpool_status plan_layer(const rtl_image_t *image, const request_t *request,
                                planned_layer_t *planned, clpool_choice *choice,
                                clpool_error *error)
{
    const int64_t batch = request->problem->target.size[DIM_N];
    uint32_t scalars[SCALAR_COUNT];
    planned->problem = *request->problem;
    TRY(find_layer(&image->manifest, request, &planned->layer, error));
    TRY(fill_scalars(planned, &(launch_t){.batch = max64(batch, 1)}, scalars, error));
    *choice = (clpool_choice){.variant = VARIANT,
                              .family = FPGA_FAMILY,
                              .binding = CLPOOL_RUNTIME,
                              .launches = 1,
                              .work_items = 1,
                              .group_size = 1};
    APPEND(choice->reason, "layer %d of the image's clpool_core_%d; modelled at %" PRId64 " cycles",
           planned->layer->index, planned->layer->core,
           saturating_product(planned->layer->cycles, batch));
    return CLPOOL_OK;
}

static clpool_status choose(const backend_t *backend, const request_t *request, const char *kernels,
                            clpool_choice *choice, clpool_error *error)
{
    (void)kernels;
    return plan_layer(image_of(backend), request, &(planned_layer_t){0}, choice, error);
}

static clpool_status build(executable_t *executable, programs_t *programs, const request_t *request,
                           const char *kernels, clpool_error *error)
{
    (void)programs, (void)kernels;
    const rtl_image_t *image = image_of(executable->backend);
    planned_layer_t *planned = executable->state = calloc(1, sizeof *planned);
    if (!planned)
        return OUT_OF_MEMORY(error);
    TRY(plan_layer(image, request, planned, &executable->choice, error));
    if (image->program)
        TRY_CREATE(error, planned->kernel, clCreateKernel, image->program, RTL_KERNEL_NAME);
    return CLPOOL_OK;
}

static void release(void *state)
{
    const planned_layer_t *planned = state;
    if (planned->kernel)
        clReleaseKernel(planned->kernel);
    free(state);
}

/* ---- Launching ---- */

static clpool_status enqueue_task(cl_kernel kernel, const uint32_t *scalars, const launch_t *launch,
                                  clpool_error *error)
{
    TRY(CALL_CL(error, clSetKernelArg, kernel, 0, sizeof(cl_mem), &launch->source));
    TRY(CALL_CL(error, clSetKernelArg, kernel, 1, sizeof(cl_mem), &launch->target));
    for (cl_uint i = 0; i < SCALAR_COUNT; i++)
        TRY(CALL_CL(error, clSetKernelArg, kernel, RTL_BUFFER_COUNT + i, sizeof *scalars,
                    &scalars[i]));
    return CALL_CL(error, clEnqueueTask, launch->queue, kernel, launch->wait_count,
                   launch->wait_list, launch->event);
}

static clpool_status launch_layer(const executable_t *executable, int index, const launch_t *launch,
                                  clpool_error *error)
{
    (void)index;
    const planned_layer_t *planned = executable->state;
    uint32_t scalars[SCALAR_COUNT];
    TRY(fill_scalars(planned, launch, scalars, error));
    return planned->kernel
               ? enqueue_task(planned->kernel, scalars, launch, error)
               : simulation_enqueue(&image_of(executable->backend)->simulator, scalars,
                                    saturating_product(planned->layer->cycles, launch->batch),
                                    launch, error);
}

/* ---- Opening ---- */

static clpool_status check_belongs(cl_program program, const char *manifest, clpool_error *error)
{
    cl_kernel kernel;
    TRY_CREATE(error, kernel, clCreateKernel, program, RTL_KERNEL_NAME);
    argument_name_t name = {""};
    const clpool_status status =
        CALL_CL(error, clGetKernelArgInfo, kernel, RTL_BUFFER_COUNT + SCALAR_LAYER,
                CL_KERNEL_ARG_NAME, sizeof name.text - 1, name.text, NULL);
    clReleaseKernel(kernel);
    if (status == CLPOOL_OK && strcmp(name.text, rtl_scalar_name(SCALAR_LAYER, manifest).text) != 0)
        return INVALID(error, "the .xclbin's image.txt was not generated with its " RTL_KERNEL_NAME
                              ": build the image again from one folder");
    return status;
}

static clpool_status read_stored_manifest(rtl_image_t *image, clpool_error *error)
{
    char *text = NULL;
    clpool_status status = manifest_of_xclbin(image->program, &text, error);
    if (status == CLPOOL_OK && !text)
        return INVALID(error,
                       "the .xclbin does not list the layers of its " RTL_KERNEL_NAME ": add them "
                       "with `xclbinutil --add-section USER_METADATA:RAW:image.txt`, as the "
                       "generated Makefile does");
    if (status == CLPOOL_OK)
        status = manifest_read(text, &image->manifest, error);
    if (status == CLPOOL_OK)
        status = check_belongs(image->program, text, error);
    free(text);
    return status;
}

static clpool_status open_image(const image_contents_t *contents, backend_t **backend,
                                clpool_error *error)
{
    rtl_image_t *image = calloc(1, sizeof *image);
    if (!image)
        return OUT_OF_MEMORY(error);
    image->backend = (backend_t){{.only_family = FPGA_FAMILY, .only_listed_layers = true},
                                 variant,
                                 choose,
                                 build,
                                 launch_layer,
                                 release};
    image->program = contents->program;
    *backend = &image->backend;
    if (!contents->simulator)
        return read_stored_manifest(image, error);
    image->simulator = *contents->simulator;
    TRY(simulation_check(&image->simulator, contents->programs->device, error));
    return manifest_read(image->simulator.manifest, &image->manifest, error);
}

static void close_image(backend_t *backend)
{
    manifest_release(&((rtl_image_t *)backend)->manifest);
    free(backend);
}

static bool is_rtl_kernel(const char *name)
{
    return strcmp(name, RTL_KERNEL_NAME) == 0;
}

static const clpool_fpga_layer *listed_layer(const backend_t *backend, size_t index)
{
    const manifest_t *manifest = &image_of(backend)->manifest;
    return index < manifest->count ? &manifest->layers[index].given : NULL;
}

const kernel_kind_t rtl_kernel = {is_rtl_kernel, open_image, close_image, listed_layer};
