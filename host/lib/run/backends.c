/* Which back end serves a request, and the variants that the back ends have. */
#include "base/error.h"
#include "build/source.h"
#include "fpga/runtime/image.h"
#include "run/context.h"
#include "select/select.h"

#include <string.h>

/* Those that need no image. */
static const backend_t *const backends[] = {&compiled_backend, &pipelines_backend};

static variant_source_t listed_variant(size_t index)
{
    for (size_t b = 0; b < COUNT_OF(backends); b++)
        for (size_t i = 0; backends[b]->variant(i).name; i++)
            if (index-- == 0)
                return backends[b]->variant(i);
    return (variant_source_t){0};
}

const char *clpool_variant_name(size_t index)
{
    return listed_variant(index).name;
}

clpool_status clpool_variant_source(const char *variant, char **source, clpool_error *error)
{
    if (!variant || !source)
        return INVALID(error, "clpool_variant_source: variant and source must not be NULL");
    for (size_t i = 0; clpool_variant_name(i); i++)
        if (strcmp(clpool_variant_name(i), variant) == 0)
            return source_expand(listed_variant(i).file, source, error);
    return INVALID(error, "there is no variant '%s'", variant);
}

/* A variant's name is its family's, an underscore, and more. */
static size_t family_length(const char *variant)
{
    return strcspn(variant, "_");
}

static bool has_kernels(const backend_t *backend, const char *kernels)
{
    const char *name;
    for (size_t i = 0; (name = backend->variant(i).name); i++)
        if (strncmp(name, kernels, strlen(kernels)) == 0 &&
            (strlen(kernels) == strlen(name) || strlen(kernels) == family_length(name)))
            return true;
    return false;
}

static clpool_status refuse_unknown(const char *kernels, clpool_error *error)
{
    char families[128] = "";
    char variants[1024] = "";
    const char *name;
    for (size_t i = 0; (name = clpool_variant_name(i)); i++) {
        if (i == 0 || strncmp(name, clpool_variant_name(i - 1), family_length(name)) != 0)
            APPEND(families, "%s%.*s", i ? ", " : "", (int)family_length(name), name);
        APPEND(variants, ", %s", name);
    }
    return INVALID(error, "kernels is '%s'; the families and variants are %s%s", kernels, families,
                   variants);
}

clpool_status backend_for(const backend_t *usual, const clpool_plan_params *params,
                          const backend_t **backend, clpool_error *error)
{
    const clpool_capabilities can = usual->capabilities;
    if ((params->input_stream || params->output_stream) && !can.streams)
        return UNSUPPORTED(error, "a stream needs a context with an image that has it");
    const bool has_image2d = params->input_packing || params->output_packing;
    if (has_image2d &&
        (!can.compiles || (params->kernels && has_kernels(&pipelines_backend, params->kernels))))
        return UNSUPPORTED(error, "the fpga kernels take buffers and streams, but no image2d");
    *backend = usual;
    if (!params->kernels || has_kernels(usual, params->kernels))
        return CLPOOL_OK;
    if (!can.compiles)
        return UNSUPPORTED(error, "kernels is '%s', but a context with an image runs only '%s'",
                           params->kernels, can.only_family);
    for (size_t b = 0; b < COUNT_OF(backends); b++) {
        *backend = backends[b];
        if (has_kernels(*backend, params->kernels))
            return CLPOOL_OK;
    }
    return refuse_unknown(params->kernels, error);
}

clpool_status clpool_choose(const clpool_desc *desc, const clpool_plan_params *params,
                            clpool_choice *choice, clpool_error *error)
{
    if (!params || !params->profile || !choice)
        return INVALID(error, "clpool_choose needs params->profile and a result to write");
    clpool_resolved layer;
    problem_t problem;
    const backend_t *backend;
    TRY(resolve_request(desc, params, &layer, &problem, error));
    TRY(backend_for(&compiled_backend, params, &backend, error));
    const request_t request = request_of(&problem, params->profile, params);
    return backend->choose(backend, &request, params->kernels, choice, error);
}
