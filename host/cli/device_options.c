#include "device_options.h"

#include "fpga/simulator.h"
#include "profile.h"
#include "report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const option device_rows[] = {
    {"--device", "DEVICE", OPTION_TEXT, offsetof(device_options, device),
     "an index from `clpool devices`, gpu, cpu, fpga, or part of a name; default: $CLPOOL_DEVICE, "
     "or the best one present"},
    {"--cache-dir", "DIR", OPTION_PATH, offsetof(device_options, cache_dir),
     "where compiled programs are kept, or off; default: $CLPOOL_CACHE_DIR, or ~/.cache/clpool"},
    {"--tuning-file", "FILE", OPTION_PATH, offsetof(device_options, tuning_file),
     "where `clpool tune` keeps its winners, or off; default: $CLPOOL_TUNING_FILE, or in the "
     "cache"},
    {"--image", "PATH", OPTION_PATH, offsetof(device_options, image),
     "run on an FPGA image: an .aocx or an .xclbin, its .cl source on a device with a compiler, or "
     "a folder of RTL to simulate"},
    {"--blob", "FILE", OPTION_PATH, offsetof(device_options, blob),
     "take programs from this file of `clpool precompile`"},
    {"--no-compile", NULL, OPTION_FLAG, offsetof(device_options, no_compile),
     "never compile: use a program of the blob or the cache, or fail"},
    {0},
};

static const option plan_rows[] = {
    {"--kernels", "NAME", OPTION_TEXT, offsetof(plan_options, kernels),
     "force a family (generic, cpu, gpu, fpga), or one variant by name"},
    {"--binding", "WHEN", OPTION_TEXT, offsetof(plan_options, binding),
     "specialised compiles the sizes in; runtime shares programs between shapes"},
    {"--profile", "FILE", OPTION_TEXT, offsetof(plan_options, profile_path),
     "choose kernels as if for this device, saved by `clpool devices --json`"},
    {0},
};

static const char *const binding_names[] = {
    [CLPOOL_SPECIALISED] = "specialised", [CLPOOL_RUNTIME] = "runtime"};

option_group device_group(device_options *options)
{
    return (option_group){"Device", device_rows, options};
}

static clpool_context_params context_params(const device_options *options)
{
    const bool simulated = is_simulated(options->image);
    return (clpool_context_params){.selector = options->device,
                                   .cache_dir = options->cache_dir,
                                   .tuning_file = options->tuning_file,
                                   .image = simulated ? NULL : options->image,
                                   .simulator = simulated ? simulator_open(options->image) : NULL,
                                   .blob = options->blob,
                                   .no_compile = options->no_compile};
}

static void warn_of_lost_winners(const clpool_context *context)
{
    clpool_error error;
    if (clpool_tuning_file_check(context, &error) != CLPOOL_OK)
        fprintf(stderr, "clpool: %s\n", error.message);
}

clpool_context *open_context(const device_options *options)
{
    /* Otherwise a mistyped folder is taken for a bitstream, and the error is about a board. */
    if (options->image && *options->image && access(options->image, F_OK) != 0)
        fail("cannot read the image %s: %s", options->image, strerror(errno));
    const clpool_context_params params = context_params(options);
    clpool_context *context;
    clpool_error error;
    require(clpool_context_create(&params, &context, &error), &error);
    warn_of_lost_winners(context);
    return context;
}

static bool has_accelerator(const clpool_group *group)
{
    for (size_t i = 0; clpool_group_context(group, i); i++)
        if (clpool_context_device(clpool_group_context(group, i))->profile.type &
            CL_DEVICE_TYPE_ACCELERATOR)
            return true;
    return false;
}

clpool_group *open_group(const device_options *options, const char *list)
{
    if (list && options->device)
        fail_usage("give --device or --devices, not both");
    if (list && is_simulated(options->image))
        fail_usage("a folder of RTL is simulated on one device: leave out --devices");
    if (!list && !options->device && !is_simulated(options->image))
        list = getenv("CLPOOL_DEVICES");
    clpool_context *only = list && *list ? NULL : open_context(options);
    const clpool_group_params params = {.contexts = &only,
                                        .context_count = only ? 1 : 0,
                                        .devices = list,
                                        .each = only ? (clpool_context_params){0}
                                                     : context_params(options)};
    clpool_group *group;
    clpool_error error;
    require(clpool_group_create(&params, &group, &error), &error);
    if (!only)
        warn_of_lost_winners(clpool_group_context(group, 0));
    if (options->image && !only && !has_accelerator(group))
        fprintf(stderr, "clpool: none of the devices is an FPGA, so %s is not used\n",
                options->image);
    clpool_context_destroy(&only);
    return group;
}

option_group plan_group(plan_options *options)
{
    return (option_group){NULL, plan_rows, options};
}

clpool_plan_params plan_params(plan_options *options)
{
    clpool_plan_params params = {
        .kernels = options->kernels,
        .binding = (clpool_binding)PARSE_CHOICE("--binding", options->binding, binding_names)};
    if (options->profile_path) {
        options->profile = profile_load(options->profile_path);
        params.profile = &options->profile;
    }
    return params;
}

const char *binding_name(clpool_binding binding)
{
    return binding_names[binding];
}
