/* Translation is a search. Candidates are written from a framework's tables, parsed back by its
 * preset and compared with the layer, so nothing here knows any framework's rules. */
#include "base/numbers.h"
#include "base/type.h"
#include "describe/lookup.h"
#include "describe/parse.h"
#include "describe/quirks.h"
#include "describe/translate/compare.h"
#include "describe/translate/write.h"
#include "resolve/steps.h"
#include "resolve/view.h"

#include <string.h>

typedef struct {
    const framework_t *framework;
    clpool_resolved layer;
    bool was_adaptive;
    /* The steps that candidates may have at the moment. */
    pads_t pads;
    bool may_multiply, may_round_differently;
    /* Among candidates with no other step. */
    clpool_difference by_default, nearest;
    clpool_resolved plain;
    clpool_translation best;
} search_t;

static const parameter_t *find_role(const function_t *function, role_t role, int rank)
{
    for (const parameter_t *p = function->parameters; p->name; p++)
        if (p->role == role && parameter_exists(p, rank) && !(p->form & NOT_WRITTEN))
            return p;
    return NULL;
}

static bool offers(const framework_t *framework, int rank, role_t role)
{
    for (const function_t *f = framework->functions; f->names; f++)
        if (function_takes_rank(f, rank) && find_role(f, role, rank))
            return true;
    return false;
}

static bool has_pad_layer(const pads_t *pads)
{
    return any_set(pads->begin, CLPOOL_MAX_RANK) || any_set(pads->end, CLPOOL_MAX_RANK);
}

/* The same layer on a dense tensor, in a layout, with `added` new axes of size 1 in front. */
static clpool_desc rearranged(const clpool_desc *from, clpool_layout layout, int added)
{
    clpool_desc to = *from;
    to.layout = layout;
    to.ndim += added;
    to.shape[shape_index_of_channels(&to)] = from->shape[shape_index_of_channels(from)];
    for (int i = 0; i < to.ndim - 2; i++)
        to.shape[shape_index_of_axis(&to, i)] = i < added ? 1 : input_size(from, i - added);
    int64_t *const fields[] = {to.pad_begin, to.pad_end,     to.kernel,         to.stride,
                               to.dilation,  to.output_size, to.adaptive_output};
    for (size_t i = 0; i < COUNT_OF(fields) && added > 0; i++) {
        memmove(fields[i] + 1, fields[i], (CLPOOL_MAX_RANK - 1) * sizeof *fields[i]);
        const bool is_pad = i < 2;
        const bool is_used = (fields[i] == to.adaptive_output) == (from->adaptive_output[0] != 0);
        fields[i][0] = !is_pad && is_used;
    }
    memset(to.input_strides, 0, sizeof to.input_strides);
    memset(to.output_strides, 0, sizeof to.output_strides);
    return to;
}

/* The end pad at which the last window ends exactly; negative where inputs are left over. */
static int64_t exact_end(const clpool_desc *desc, int axis)
{
    return (desc->output_size[axis] - 1) * desc->stride[axis] + window_span(desc, axis) -
           input_size(desc, axis) - desc->pad_begin[axis];
}

static bool meets_certain_quirk(const clpool_quirks *quirks)
{
    for (int i = 0; i < quirks->count; i++)
        if (!quirks->at[i].backward_only && !quirks->at[i].conditional)
            return true;
    return false;
}

static clpool_difference judge(const search_t *s, const clpool_desc *tensor, clpool_translation *t)
{
    char api[sizeof t->function + 4] = "";
    const char *texts[CLPOOL_MAX_ARGUMENTS + 2] = {api};
    APPEND(api, "api=%s", t->function);
    for (int i = 0; i < t->argument_count; i++)
        texts[i + 1] = t->arguments[i];
    call_t call;
    clpool_resolved comparable;
    if (parse_call(tensor, s->framework->like, texts, &call, NULL) != CLPOOL_OK ||
        clpool_resolve(&call.desc, &t->pool, NULL) != CLPOOL_OK ||
        resolve_for_comparing(&call.desc, &comparable, NULL) != CLPOOL_OK)
        return CLPOOL_NO_RESULT;
    t->quirks = quirks_of(&call);
    const clpool_difference difference = compare_layers(&s->layer, &s->pads, &comparable);
    return difference == CLPOOL_NO_DIFFERENCE && meets_certain_quirk(&t->quirks)
               ? CLPOOL_MEETS_QUIRK
               : difference;
}

static bool product_mends(const clpool_translation *t, clpool_difference difference)
{
    const clpool_desc *pool = &t->pool.desc;
    return (difference == CLPOOL_OTHER_DIVISORS || difference == CLPOOL_OTHER_EMPTY) &&
           !type_info(pool->type)->is_integer && !meets_certain_quirk(&t->quirks) &&
           !(pool->empty == CLPOOL_NAN && has_empty_window(pool));
}

static bool is_accepted(const search_t *s, const clpool_translation *t,
                        clpool_difference difference)
{
    if (s->may_round_differently)
        return difference == CLPOOL_OTHER_ROUNDING && !meets_certain_quirk(&t->quirks);
    return s->may_multiply ? product_mends(t, difference) : difference == CLPOOL_NO_DIFFERENCE;
}

static bool is_better(const clpool_translation *t, const clpool_translation *best)
{
    if (!best->possible)
        return true;
    if (t->quirks.count != best->quirks.count)
        return t->quirks.count < best->quirks.count;
    return t->argument_count < best->argument_count;
}

/* With `sets_default`, the spellings that keep the function's defaults count as plain ports. */
static void try_spellings(search_t *s, const function_t *function, const clpool_desc *wanted,
                          bool sets_default)
{
    spelling_t spelling = {.function = function};
    clpool_translation t = {.possible = true, .multiplies_after = s->may_multiply};
    do {
        write_spelling(&spelling, wanted, &t);
        const clpool_difference difference = judge(s, wanted, &t);
        if (is_accepted(s, &t, difference) && is_better(&t, &s->best))
            s->best = t;
        if (!has_pad_layer(&s->pads) && difference < s->nearest)
            s->nearest = difference;
        if (sets_default && keeps_defaults(&spelling) && difference < s->by_default) {
            s->by_default = difference;
            s->plain = t.pool;
        }
    } while (next_spelling(&spelling));
}

/* What is left of the layer for a function to do after the padding layer. */
static clpool_desc remainder_for(const search_t *s, const function_t *function)
{
    const clpool_desc *layer = &s->layer.desc;
    const bool any_layout =
        !function->layout || find_role(function, ROLE_LAYOUT, layer->ndim - 2) ||
        (function->rounding_depends_on_strides && type_info(layer->type)->is_integer);
    clpool_desc rest = rearranged(layer, any_layout ? layer->layout : function->layout, 0);
    for (int i = 0; i < rest.ndim - 2; i++) {
        rest.shape[shape_index_of_axis(&rest, i)] += s->pads.begin[i] + s->pads.end[i];
        rest.pad_begin[i] -= s->pads.begin[i];
        rest.pad_end[i] = s->pads.end[i] != 0 ? 0 : rest.pad_end[i];
    }
    return rest;
}

/* An end pad can stand in for a rounding rule, and the other way round. */
typedef enum {
    END_AS_GIVEN,
    END_AS_BEGIN,
    END_EXACT,
    END_ENOUGH,
    END_COUNT
} end_pad_t;

static void try_function(search_t *s, const function_t *function)
{
    const clpool_desc rest = remainder_for(s, function);
    const bool plain = !has_pad_layer(&s->pads) && !s->may_multiply;
    const bool sets_default = plain && s->by_default == CLPOOL_NO_RESULT;
    for (end_pad_t end = 0; end < (rest.adaptive_output[0] ? 1 : END_COUNT); end++) {
        clpool_desc wanted = rest;
        for (int i = 0; i < rest.ndim - 2; i++) {
            const int64_t ends[] = {rest.pad_end[i], rest.pad_begin[i], exact_end(&rest, i),
                                    max64(exact_end(&rest, i), 0)};
            wanted.pad_end[i] = ends[end];
        }
        if (end > END_AS_GIVEN && memcmp(wanted.pad_end, rest.pad_end, sizeof rest.pad_end) == 0)
            continue;
        try_spellings(s, function, &wanted, sets_default && end <= END_AS_BEGIN);
    }
}

static bool has_one_output(const clpool_desc *layer)
{
    for (int i = 0; i < layer->ndim - 2; i++)
        if (axis_of(layer, i).outputs != 1)
            return false;
    return true;
}

/* An adaptive layer stays one if it can. */
static bool try_functions(search_t *s)
{
    const clpool_desc *layer = &s->layer.desc;
    const int rank = layer->ndim - 2;
    for (int with_kernel = !s->was_adaptive; with_kernel <= !layer->adaptive_output[0];
         with_kernel++)
        for (const function_t *f = s->framework->functions; f->names && !s->best.possible; f++) {
            if (function_takes_rank(f, rank) && (!f->is_global || has_one_output(layer)) &&
                (find_role(f, ROLE_KERNEL, rank) != NULL) == with_kernel &&
                (f->has_integers || !type_info(layer->type)->is_integer))
                try_function(s, f);
        }
    return s->best.possible;
}

static bool is_usable(const pads_t *pads, const clpool_desc *layer)
{
    for (int i = 0; i < layer->ndim - 2; i++) {
        const int64_t size = input_size(layer, i);
        if (size + min64(pads->begin[i], 0) + min64(pads->end[i], 0) < 1 ||
            size + pads->begin[i] + pads->end[i] > CLPOOL_MAX_EXTENT)
            return false;
    }
    return has_pad_layer(pads);
}

/* Crops come first, since they leave the function its own edge rules. */
static bool try_pad_layers(search_t *s)
{
    const clpool_desc *layer = &s->layer.desc;
    pads_t choices[5] = {[2] = {.mode = layer->padding_mode}};
    for (int i = 0; i < layer->ndim - 2; i++) {
        if (layer->adaptive_output[i] != 0)
            return false;
        const int64_t exact = exact_end(layer, i);
        const int64_t ends[] = {min64(layer->pad_end[i], 0), min64(exact, 0), layer->pad_end[i],
                                max64(exact, min64(layer->pad_end[i], 0)), exact};
        for (size_t c = 0; c < COUNT_OF(choices); c++) {
            choices[c].begin[i] = c < 2 ? min64(layer->pad_begin[i], 0) : layer->pad_begin[i];
            choices[c].end[i] = ends[c];
        }
    }
    for (size_t c = 0; c < COUNT_OF(choices); c++) {
        s->pads = choices[c];
        if (is_usable(&s->pads, layer) && try_functions(s))
            return true;
    }
    s->pads = (pads_t){0};
    return false;
}

static const char *reason_for(const search_t *s)
{
    const clpool_desc *layer = &s->layer.desc;
    const int rank = layer->ndim - 2;
    bool dilated = false;
    bool has_integers = false;
    for (int i = 0; i < rank; i++)
        dilated |= axis_of(layer, i).dilation > 1;
    for (const function_t *f = s->framework->functions; f->names; f++)
        has_integers |= f->has_integers;

    if (!offers(s->framework, rank, ROLE_KERNEL))
        return "has no 3D pooling that clpool knows of; pool the height and the width, then the "
               "depth";
    if (type_info(layer->type)->is_integer && !has_integers)
        return "has no integer pooling that clpool knows of; pool in float32 and round";
    if (s->nearest >= CLPOOL_OTHER_WINDOWS) {
        if (layer->adaptive_output[0] != 0)
            return "has no adaptive pooling for this tensor, and the bins are uneven; a product "
                   "with a constant matrix along each axis does it";
        if (dilated && !offers(s->framework, rank, ROLE_DILATION) &&
            !offers(s->framework, rank, ROLE_GAPS))
            return "has no dilation; a depthwise convolution with constant weights does it";
        if (layer->padding_mode != CLPOOL_ZEROS)
            return "pads only with zeros";
    }
    const char *const reasons[] = {
        [CLPOOL_MEETS_QUIRK] = "has the same rules for this layer, but would meet one of its bugs",
        [CLPOOL_OTHER_ROUNDING] =
            "rounds integer results differently (direction, ties, zero points or scales)",
        [CLPOOL_OTHER_EMPTY] = "gives another result for a window with nothing to count",
        [CLPOOL_OTHER_DIVISORS] = "has no rule that gives these windows these divisors",
        [CLPOOL_OTHER_WINDOWS] = "accepts no padding that places the windows like this",
        [CLPOOL_OTHER_SIZE] = "accepts no padding and rounding that give this output size",
        [CLPOOL_NO_RESULT] = "refuses this kernel, stride or padding on this input",
    };
    return reasons[s->nearest];
}

static void search(search_t *s)
{
    if (try_functions(s))
        return;
    const char *reason = reason_for(s);
    if (!try_pad_layers(s)) {
        s->may_round_differently = type_info(s->layer.desc.type)->is_integer;
        s->may_multiply = !s->may_round_differently;
        if (!try_functions(s))
            try_pad_layers(s);
    }
    APPEND(s->best.reason, "%s %s", s->framework->like, reason);
}

/* The layer without the elementwise steps around its pooling. */
static clpool_desc pooling_alone(clpool_desc desc)
{
    const clpool_type output = clpool_output_type(&desc);
    if (!type_info(output)->is_integer && type_info(desc.type)->is_integer)
        desc.type = output;
    if (!type_info(desc.type)->is_integer) {
        desc.zero_point = desc.output_zero_point = 0;
        desc.scale = desc.output_scale = 1;
        desc.output_dtype = CLPOOL_TO_INPUT_TYPE;
    }
    desc.clamps = false;
    desc.clamp_min = desc.clamp_max = 0;
    return desc;
}

clpool_status clpool_translate(const clpool_desc *desc, const char *like,
                               clpool_translation *translation, clpool_error *error)
{
    if (!like || !translation)
        return INVALID(error, "the framework's name and the result must not be NULL");
    search_t s = {.by_default = CLPOOL_NO_RESULT, .nearest = CLPOOL_NO_RESULT};
    TRY(find_framework(like, &s.framework, error));
    TRY(resolve_for_comparing(desc, &s.layer, error));
    const clpool_desc pooling = pooling_alone(s.layer.desc);
    TRY(clpool_resolve(&pooling, &s.layer, error));
    s.was_adaptive = desc->adaptive_output[0] != 0;
    if (desc->ndim == 3 && !offers(s.framework, 1, ROLE_KERNEL)) {
        const clpool_desc lifted = rearranged(&s.layer.desc, s.layer.desc.layout, 1);
        TRY(clpool_resolve(&lifted, &s.layer, error));
    }
    search(&s);

    *translation = s.best;
    translation->like = s.framework->like;
    translation->by_default = s.by_default;
    translation->plain = s.plain;
    translation->rounds_differently = s.best.possible && s.may_round_differently;
    translation->possible = s.best.possible && !s.may_round_differently;
    translation->pads_first = has_pad_layer(&s.pads);
    translation->padding_mode = s.pads.mode;
    memcpy(translation->pad_begin, s.pads.begin, sizeof s.pads.begin);
    memcpy(translation->pad_end, s.pads.end, sizeof s.pads.end);
    return CLPOOL_OK;
}
