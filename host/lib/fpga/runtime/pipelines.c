/* The back end of the pipelines in C. A launch is one tile of the layer's schedule. */
#include "base/error.h"
#include "base/numbers.h"
#include "base/type.h"
#include "fpga/runtime/image.h"
#include "fpga/runtime/movers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    backend_t backend;
    cl_program program;
    size_t count;
    spec_t *specs;
    movers_t **movers; /* one for each spec; NULL unless its movers are kernels */
} pipeline_image_t;

/* An executable's state. */
typedef struct {
    cl_kernel kernel;
    movers_t *movers; /* the image's, or NULL if the kernel reaches memory by itself */
    job_list_t list;
} tiles_t;

static const pipeline_image_t *image_of(const backend_t *backend)
{
    return backend == &pipelines_backend ? NULL : (const pipeline_image_t *)backend;
}

static variant_source_t source_of(size_t index)
{
    return index < PIPELINE_COUNT
               ? (variant_source_t){pipelines[index].variant, pipelines[index].file}
               : (variant_source_t){0};
}

/* Every mode is chosen at run time, so a type needs four programs in all. The buffers are on a
 * CPU's stack, and take under 1 MiB. */
static spec_t general_spec(const problem_t *problem, int pipeline)
{
    const int slots = pipeline == PIPELINE_WINDOW ? MAX_SLOTS : 6;
    spec_t spec = {.version = INTERFACE_VERSION,
                   .pipeline = pipeline,
                   .column_lanes = prefers_column_lanes(problem),
                   .type = (int)problem->type,
                   .padding_mode = pipeline == PIPELINE_WINDOW ? MODE_ANY : PADDING_ZEROS,
                   .divisor_mode = MODE_ANY,
                   .lane_bits = 2,
                   .slots = {slots, slots, slots},
                   .words = {[STAGE_D] = 1024, [STAGE_H] = 512, [STAGE_W] = 32},
                   .float_clamp = !type_info(problem->type)->is_integer};
    spec_add_optional_parts(&spec, default_safe_distance(pipeline, problem->type),
                            most_divisor_bits(problem->type));
    return spec;
}

static clpool_status schedule_request(const pipeline_image_t *image, const request_t *request,
                                      const char *kernels, schedule_t *schedule,
                                      clpool_error *error)
{
    int forced = 0;
    while (forced < ANY_PIPELINE && !(kernels && strcmp(kernels, pipelines[forced].variant) == 0))
        forced++;
    const spec_t general[] = {general_spec(request->problem, PIPELINE_WINDOW),
                              general_spec(request->problem, PIPELINE_BINS)};
    return schedule_best(request->problem, image ? image->specs : general,
                         image ? image->count : COUNT_OF(general), forced,
                         ends_of(request->input_stream, request->output_stream), schedule, error);
}

static void describe_choice(const schedule_t *schedule, bool from_image, clpool_choice *choice)
{
    const spec_t *spec = &schedule->spec;
    *choice = (clpool_choice){.variant = pipelines[spec->pipeline].variant,
                              .family = FPGA_FAMILY,
                              .binding = CLPOOL_RUNTIME,
                              .launches = (int)schedule->model.tiles,
                              .work_items = 1,
                              .group_size = 1};
    spec_defines(spec, spec_name(spec).text, VENDOR_ROLLED, choice->defines,
                 sizeof choice->defines);
    APPEND(choice->reason, "%s; %s %s (", pipelines[spec->pipeline].summary,
           from_image ? "the image's" : "with no image, the general-purpose", spec_name(spec).text);
    spec_describe(spec, choice->reason, sizeof choice->reason);
    APPEND(choice->reason, "); modelled at %" PRId64 " cycles",
           saturating_product(schedule->model.cycles, schedule->problem.target.size[DIM_N]));
    if (schedule->lanes < 1 << spec->lane_bits)
        APPEND(choice->reason, ", on one lane, since the channels are not adjacent");
}

static clpool_status choose(const backend_t *backend, const request_t *request, const char *kernels,
                            clpool_choice *choice, clpool_error *error)
{
    schedule_t schedule;
    TRY(schedule_request(image_of(backend), request, kernels, &schedule, error));
    describe_choice(&schedule, image_of(backend) != NULL, choice);
    return CLPOOL_OK;
}

static clpool_status launch_tile(const executable_t *executable, int tile, const launch_t *launch,
                                 clpool_error *error)
{
    const tiles_t *tiles = executable->state;
    if (tiles->movers)
        return movers_enqueue(tiles->movers, &tiles->list, tile, launch, error);
    TRY(set_job_arguments(tiles->kernel, ROLE_PIPELINE, &tiles->list, tile, launch, error));
    return CALL_CL(error, clEnqueueTask, launch->queue, tiles->kernel, launch->wait_count,
                   launch->wait_list, launch->event);
}

static clpool_status create_kernel(tiles_t *tiles, cl_program program, const spec_t *spec,
                                   clpool_error *error)
{
    TRY_CREATE(error, tiles->kernel, clCreateKernel, program, spec_name(spec).text);
    return CLPOOL_OK;
}

/* Some drivers finish compiling at a kernel's first launch, so that is made here, on no data. */
static clpool_status warm_up(const executable_t *executable, cl_command_queue queue,
                             clpool_error *error)
{
    TRY(launch_tile(executable, 0, &(launch_t){.queue = queue}, error));
    return CALL_CL(error, clFinish, queue);
}

static clpool_status compile_kernel(const executable_t *executable, programs_t *programs,
                                    const spec_t *spec, clpool_error *error)
{
    program_t program;
    TRY(programs_get(programs, pipelines[spec->pipeline].file, executable->choice.defines, &program,
                     error));
    clpool_status status = create_kernel(executable->state, program.handle, spec, error);
    if (status == CLPOOL_OK && program.origin != FROM_MEMORY)
        status = warm_up(executable, programs->private_queue, error);
    if (status == CLPOOL_OK)
        programs_keep(programs, &program);
    clReleaseProgram(program.handle);
    return status;
}

static clpool_status build(executable_t *executable, programs_t *programs, const request_t *request,
                           const char *kernels, clpool_error *error)
{
    const pipeline_image_t *image = image_of(executable->backend);
    schedule_t schedule;
    TRY(schedule_request(image, request, kernels, &schedule, error));
    describe_choice(&schedule, image != NULL, &executable->choice);
    executable->source_is_stream = schedule.spec.ends.reads;
    executable->target_is_stream = schedule.spec.ends.writes;
    tiles_t *tiles = executable->state = calloc(1, sizeof *tiles);
    if (!tiles)
        return OUT_OF_MEMORY(error);
    TRY(job_list_create(&tiles->list, &schedule, programs->context, error));
    if (!image)
        return compile_kernel(executable, programs, &schedule.spec, error);
    tiles->movers = image->movers[schedule.kernel];
    return create_kernel(tiles, image->program, &schedule.spec, error);
}

static void release(void *state)
{
    tiles_t *tiles = state;
    job_list_release(&tiles->list);
    if (tiles->kernel)
        clReleaseKernel(tiles->kernel);
    free(state);
}

const backend_t pipelines_backend = {
    {.only_family = FPGA_FAMILY, .compiles = true}, source_of, choose, build, launch_tile, release};

static clpool_status add_kernel(pipeline_image_t *image, const programs_t *programs,
                                const char *name, clpool_error *error)
{
    if (spec_is_newer(name))
        return UNSUPPORTED(
            error,
            "the image's kernel %s, of interface version %d, is from a newer clpool: use "
            "that library, or generate and build the image again",
            name, spec_version(name));
    spec_t *spec = &image->specs[image->count];
    if (!spec_parse(name, spec))
        return CLPOOL_OK;
    movers_t **movers = &image->movers[image->count++];
    return spec->movers == MOVERS_AS_KERNELS
               ? movers_create(programs, image->program, spec, movers, error)
               : CLPOOL_OK;
}

static bool is_pipeline(const char *name)
{
    return spec_is_newer(name) || spec_parse(name, &(spec_t){0});
}

static clpool_status open_image(const image_contents_t *contents, backend_t **backend,
                                clpool_error *error)
{
    pipeline_image_t *image = calloc(1, sizeof *image);
    if (!image)
        return OUT_OF_MEMORY(error);
    *backend = &image->backend;
    *image = (pipeline_image_t){.backend = pipelines_backend,
                                .program = contents->program,
                                .specs = calloc(contents->count, sizeof(spec_t)),
                                .movers = calloc(contents->count, sizeof(movers_t *))};
    image->backend.capabilities =
        (clpool_capabilities){.only_family = FPGA_FAMILY, .streams = true};
    if (!image->specs || !image->movers)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < contents->count; i++)
        TRY(add_kernel(image, contents->programs, contents->names[i].text, error));
    return CLPOOL_OK;
}

static void close_image(backend_t *backend)
{
    pipeline_image_t *image = (pipeline_image_t *)backend;
    for (size_t i = 0; i < image->count; i++)
        movers_destroy(image->movers[i]);
    free((void *)image->movers);
    free(image->specs);
    free(image);
}

const kernel_kind_t pipeline_kernels = {is_pipeline, open_image, close_image, NULL};
