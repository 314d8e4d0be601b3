#include "cli/verify/recorded.h"

#include "cli/layer_options.h"
#include "cli/report.h"
#include "reference/elements.h"
#include "reference/reference.h"
#include "shape.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TOLERANCE 1e-5 /* absolute, and relative */

/* A recorded tensor seen in a shape whose channels may repeat its own. */
typedef struct {
    const recorded_tensor *recorded;
    tensor_layout layout;
} repeated_tensor;

static double repeated_value(const repeated_tensor *tensor, int64_t index)
{
    const int64_t *recorded_shape = tensor->recorded->shape;
    int64_t recorded_index = 0;
    int64_t stride = 1;
    for (int i = tensor->layout.ndim - 1; i >= 0; i--) {
        recorded_index += index % tensor->layout.shape[i] % recorded_shape[i] * stride;
        index /= tensor->layout.shape[i];
        stride *= recorded_shape[i];
    }
    return recorded_value(tensor->recorded, recorded_index);
}

static bool matches(clpool_type type, double got, double want)
{
    if (isnan(want))
        return isnan(got);
    if (type_is_integer(type) || isinf(want))
        return got == want;
    return fabs(got - want) <= TOLERANCE + TOLERANCE * fabs(want);
}

static bool run_and_compare(clpool_plan *plan, const repeated_tensor *given,
                            const repeated_tensor *wanted, const char *name, clpool_error *error)
{
    const clpool_type type = given->layout.type;
    void *source = allocated(calloc((size_t)given->layout.elements + 1, clpool_type_size(type)));
    const clpool_type written = wanted->layout.type;
    void *target =
        allocated(calloc((size_t)wanted->layout.elements + 1, clpool_type_size(written)));
    for (int64_t i = 0; i < given->layout.elements; i++)
        element_set(type, source, i, repeated_value(given, i));
    /* Each result starts wrong, so that one that is never written shows. */
    for (int64_t i = 0; i < wanted->layout.elements; i++)
        element_set(written, target, i, repeated_value(wanted, i) > 50 ? 0 : 100);

    bool right = clpool_run(plan, source, target, 0, error) == CLPOOL_OK;
    for (int64_t i = 0; right && i < wanted->layout.elements; i++) {
        const double got = element_get(written, target, i);
        const double want = repeated_value(wanted, i);
        if (!matches(written, got, want))
            right = check_failed(error, "%s[%" PRId64 "] is %.9g, and %s gave %.9g", name, i, want,
                                 clpool_plan_choice(plan)->variant, got);
    }
    free(source);
    free(target);
    return right;
}

static verdict replay_pass(const replayer *r, const recorded_case *c, const clpool_desc *desc,
                           clpool_direction direction, bool *on_generic, clpool_error *error)
{
    clpool_plan_params params = r->params;
    params.direction = direction;
    clpool_plan *plan;
    if (clpool_plan_create(r->context, desc, &params, &plan, error) != CLPOOL_OK)
        return error->status == CLPOOL_UNSUPPORTED ? CASE_SKIPPED : CASE_FAILED;
    tally_variant(r->counts, clpool_plan_choice(plan)->variant, 1);
    *on_generic |= strcmp(clpool_plan_choice(plan)->family, "generic") == 0;

    const bool forward = direction == CLPOOL_FORWARD;
    const clpool_resolved *layer = clpool_plan_resolved(plan);
    const repeated_tensor given = {forward ? &c->input : &c->output_gradient,
                                   layout_read(layer, direction)};
    const repeated_tensor wanted = {forward ? &c->output : &c->input_gradient,
                                    layout_written(layer, direction)};
    const bool right =
        run_and_compare(plan, &given, &wanted, forward ? "expected" : "grad_input", error);
    clpool_plan_destroy(&plan);
    return right ? CASE_PASSED : CASE_FAILED;
}

static verdict replay_passes(const replayer *r, const recorded_case *c, const clpool_desc *desc,
                             clpool_error *error)
{
    bool on_generic = false;
    verdict outcome = replay_pass(r, c, desc, CLPOOL_FORWARD, &on_generic, error);
    if (outcome == CASE_PASSED && c->backward)
        outcome = replay_pass(r, c, desc, CLPOOL_BACKWARD, &on_generic, error);
    r->counts->ran += outcome != CASE_SKIPPED;
    r->counts->on_generic += outcome != CASE_SKIPPED && on_generic;
    return outcome;
}

static bool has_recorded_shape(const recorded_case *c, const clpool_resolved *layer,
                               clpool_error *error)
{
    const char *got = format_shape(layer->output_shape, layer->desc.ndim);
    const char *want = format_shape(c->output.shape, c->output.ndim);
    if (c->refused)
        return check_failed(error, "the framework refuses this, and clpool gave a %s output", got);
    return strcmp(got, want) == 0 ||
           check_failed(error, "output_shape is %s, and clpool gave %s", want, got);
}

verdict replay(const replayer *r, const recorded_case *recorded, clpool_error *error)
{
    clpool_desc desc;
    clpool_resolved layer;
    if (recorded_layer(recorded, &desc, error) != CLPOOL_OK ||
        clpool_resolve(&desc, &layer, error) != CLPOOL_OK)
        return recorded->refused && error->status == CLPOOL_INVALID_ARGUMENT ? CASE_PASSED
                                                                             : CASE_FAILED;
    if (!has_recorded_shape(recorded, &layer, error))
        return CASE_FAILED;
    /* Only now, since a framework's rules can depend on the channels: quantized PyTorch's do. */
    if (r->channels)
        desc.shape[shape_index_of_channels(&desc)] = r->channels;
    return replay_passes(r, recorded, &desc, error);
}
