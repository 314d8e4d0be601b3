#include "describe/read.h"

#include "resolve/steps.h"
#include "resolve/view.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define LONGEST_QUOTE 80

/* An argument while it is read. */
typedef struct {
    call_t *call;
    const parameter_t *parameter;
    slice_t value;
    clpool_error *error;
} reading_t;

static clpool_status bad_value(const reading_t *r, const char *why)
{
    return INVALID(r->error, "%s=%.*s: %s", r->parameter->name,
                   r->value.length < LONGEST_QUOTE ? r->value.length : LONGEST_QUOTE, r->value.text,
                   why);
}

bool choice_fits_rank(const parameter_t *parameter, const choice_t *choice, int rank)
{
    return parameter->choices != layout_letters || (int)strlen(choice->word) == rank + 2;
}

static clpool_status wrong_form(const reading_t *r)
{
    const int rank = r->call->rank;
    const struct {
        unsigned form;
        int count;
        const char *text;
    } forms[] = {
        {ANY_NUMBERS, 1, "whole number"},
        {rank > 1 ? PER_AXIS : 0, rank, "numbers (one for each spatial axis)"},
        {PER_DIM, rank + 2, "numbers (1 for the batch and the channels)"},
        {PAIRS, rank, "[begin,end] pair(s) in a list"},
        {DIM_PAIRS, rank + 2, "[begin,end] pairs (zeros for the batch and the channels)"},
        {FLAT_PAIRS, 2 * rank, "numbers (begin and end of each axis in turn)"},
        {BEGINS_ENDS, 2 * rank, "numbers (all begins, then all ends)"},
    };
    char why[512] = "";
    const char *before = "it must be ";
    for (const choice_t *c = r->parameter->choices; c && c->word; c++)
        if (choice_fits_rank(r->parameter, c, rank)) {
            APPEND(why, "%s%s", before, c->word);
            before = " or ";
        }
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (r->parameter->form & forms[i].form) {
            APPEND(why, "%s%d %s", before, forms[i].count, forms[i].text);
            before = " or ";
        }
    if (r->parameter->role > ROLE_PAD || !(r->parameter->form & ANY_NUMBERS))
        return bad_value(r, why);
    if (r->call->function->batching == ANY_BATCH_AXES)
        APPEND(why,
               "; all lists must be of one length, which is at most %d and below the number of the "
               "input's dimensions",
               CLPOOL_MAX_RANK);
    else
        APPEND(why, "; the input is %dD, besides its batch and channels", rank);
    return bad_value(r, why);
}

/* Records who set an axis of a role, since two names may stand for one thing. */
static clpool_status claim(const reading_t *r, role_t role, int axis)
{
    const char **owner = &r->call->given[role][axis];
    if (*owner && !(r->parameter->form & OVERRIDES))
        return INVALID(r->error, "%s and %s set the same thing: give one", *owner,
                       r->parameter->name);
    *owner = r->parameter->name;
    return CLPOOL_OK;
}

static clpool_status check_range(const reading_t *r, int64_t number, int64_t lowest,
                                 int64_t highest)
{
    if (number >= lowest && number <= highest)
        return CLPOOL_OK;
    char why[96] = "";
    APPEND(why, "it must be %" PRId64 " to %" PRId64, lowest, highest);
    return bad_value(r, why);
}

static int64_t *per_axis_field(clpool_desc *desc, role_t role)
{
    int64_t *const fields[] = {
        [ROLE_KERNEL] = desc->kernel,           [ROLE_STRIDE] = desc->stride,
        [ROLE_DILATION] = desc->dilation,       [ROLE_GAPS] = desc->dilation,
        [ROLE_OUTPUT_SIZE] = desc->output_size, [ROLE_ADAPTIVE] = desc->adaptive_output,
        [ROLE_PAD_BEGIN] = desc->pad_begin,     [ROLE_PAD_END] = desc->pad_end,
    };
    return fields[role];
}

static clpool_status set_axis(const reading_t *r, role_t role, int axis, int64_t number)
{
    clpool_desc *desc = &r->call->desc;
    if (role == ROLE_ADAPTIVE && number == NO_NUMBER)
        number = input_size(desc, axis);
    int64_t lowest = role == ROLE_GAPS || role == ROLE_OUTPUT_SIZE ? 0 : 1;
    if (role == ROLE_ADAPTIVE && r->call->function->allows_no_output)
        lowest = 0;
    if (role == ROLE_PAD_BEGIN || role == ROLE_PAD_END)
        lowest = -CLPOOL_MAX_EXTENT;
    TRY(check_range(r, number, lowest, CLPOOL_MAX_EXTENT));
    per_axis_field(desc, role)[axis] = number + (role == ROLE_GAPS);
    return claim(r, role, axis);
}

/* In a list, axis i begins at first + i * step, and ends `to_end` entries later. */
typedef struct {
    int first, step, to_end;
} spacing_t;

/* A list of `width` entries for each dimension, where the batch and the channels are `neutral`. */
static bool per_dim_spacing(const call_t *call, const numbers_t *list, int width, int64_t neutral,
                            spacing_t *spacing)
{
    const clpool_desc *desc = &call->desc;
    const int channels = shape_index_of_channels(desc);
    *spacing = (spacing_t){width * shape_index_of_axis(desc, 0), width, width - 1};
    return list->count == width * desc->ndim && all_equal(list->at, width, neutral) &&
           all_equal(list->at + width * channels, width, neutral);
}

static bool find_spacing(const call_t *call, unsigned form, const numbers_t *list,
                         spacing_t *spacing)
{
    const int rank = call->rank;
    const struct {
        unsigned form;
        bool fits;
        spacing_t spacing;
    } forms[] = {
        {list->bare || rank == 1 ? ~0U : NUMBER | ONE_AXIS, list->count == 1, {0, 0, 0}},
        {NUMBER, list->count == rank && all_equal(list->at, rank, list->at[0]), {0, 0, 0}},
        {THREE_ZEROS, list->count == 3 && all_equal(list->at, 3, 0), {0, 0, 0}},
        {PER_AXIS, list->count == rank, {0, 1, 0}},
        {FLAT_PAIRS, list->count == 2 * rank, {0, 2, 1}},
        {BEGINS_ENDS, list->count == 2 * rank, {0, 1, rank}},
    };
    if (list->paired) {
        *spacing = (spacing_t){0, 2, 1};
        return (form & PAIRS && list->count == 2 * rank) ||
               (form & DIM_PAIRS && per_dim_spacing(call, list, 2, 0, spacing));
    }
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (form & forms[i].form && forms[i].fits) {
            *spacing = forms[i].spacing;
            return true;
        }
    return form & PER_DIM && per_dim_spacing(call, list, 1, 1, spacing);
}

static clpool_status read_per_axis(const reading_t *r, const numbers_t *list)
{
    const parameter_t *p = r->parameter;
    spacing_t spacing;
    if (!find_spacing(r->call, p->form, list, &spacing))
        return wrong_form(r);
    if (p->role == ROLE_PAD)
        r->call->pad_entries = list->count;
    for (int axis = 0; axis < r->call->rank; axis++) {
        if (p->form & ONE_AXIS && axis != axis_of_form(p->form, r->call->rank))
            continue;
        const int64_t *entry = list->at + spacing.first + axis * spacing.step;
        TRY(set_axis(r, p->role == ROLE_PAD ? ROLE_PAD_BEGIN : p->role, axis, entry[0]));
        if (p->role == ROLE_PAD)
            TRY(set_axis(r, ROLE_PAD_END, axis, entry[spacing.to_end]));
    }
    return CLPOOL_OK;
}

static clpool_status read_integer(const reading_t *r, int64_t number)
{
    clpool_desc *desc = &r->call->desc;
    const role_t role = r->parameter->role;
    TRY(check_range(r, number, role == ROLE_OPSET ? 1 : -INT32_MAX, INT32_MAX));
    if (role == ROLE_OPSET) {
        r->call->opset = number;
    } else if (role == ROLE_ZERO_POINT) {
        desc->zero_point = (int32_t)number;
    } else if (role == ROLE_OUTPUT_ZERO_POINT) {
        desc->output_zero_point = (int32_t)number;
    } else if (role == ROLE_CHANNEL_BLOCK) {
        TRY(check_channel_block(number, r->error));
        desc->channel_block = (int)number;
    } else {
        desc->fixed_divisor = number;
        /* A preset may ignore the divisor, so there a 0 is refused after its rule. */
        return number == 0 && !r->call->framework ? bad_value(r, "a divisor must not be 0")
                                                  : claim(r, ROLE_FIXED_DIVISOR, 0);
    }
    return claim(r, role, 0);
}

static clpool_status read_scale(const reading_t *r)
{
    clpool_desc *desc = &r->call->desc;
    double *scale = r->parameter->role == ROLE_SCALE ? &desc->scale : &desc->output_scale;
    if (!value_real(r->value, scale) || !(*scale > 0 && *scale <= DBL_MAX))
        return bad_value(r, "it must be a positive, finite number, such as 0.05");
    return claim(r, r->parameter->role, 0);
}

static clpool_status read_bound(const reading_t *r)
{
    clpool_desc *desc = &r->call->desc;
    double *bound = r->parameter->role == ROLE_CLAMP_MIN ? &desc->clamp_min : &desc->clamp_max;
    if (!value_real(r->value, bound) || isnan(*bound))
        return bad_value(r, "it must be a number, such as 6 or -0.5");
    return claim(r, r->parameter->role, 0);
}

static clpool_status read_output_type(const reading_t *r)
{
    char name[LONGEST_QUOTE] = "";
    APPEND(name, "%.*s", r->value.length, r->value.text);
    clpool_type type;
    clpool_error cause;
    if (clpool_type_parse(name, &type, &cause) != CLPOOL_OK)
        return bad_value(r, cause.message);
    r->call->desc.output_dtype = CLPOOL_TO_TYPE(type);
    return CLPOOL_OK;
}

/* The dimensions may come in any order, more than once, and count from the end. */
static clpool_status read_pooled_axes(const reading_t *r)
{
    const int ndim = r->call->desc.ndim;
    numbers_t list;
    const char *fault = value_numbers(r->value, &list);
    if (fault)
        return bad_value(r, fault);
    unsigned pooled = 0;
    for (int i = 0; i < list.count; i++) {
        TRY(check_range(r, list.at[i], -ndim, ndim - 1));
        pooled |= 1U << (list.at[i] + ndim) % ndim;
    }
    const unsigned spatial = (1U << r->call->rank) - 1;
    if (pooled != spatial << 1 && pooled != spatial << 2)
        return bad_value(r, "it must name all the spatial axes, and neither the batch nor the "
                            "channels");
    r->call->choice[ROLE_LAYOUT] =
        pooled == spatial << 1 ? CLPOOL_CHANNELS_LAST : CLPOOL_CHANNELS_FIRST;
    return claim(r, ROLE_LAYOUT, 0);
}

clpool_status read_argument(call_t *call, const parameter_t *parameter, slice_t value,
                            clpool_error *error)
{
    const reading_t r = {call, parameter, value, error};
    const role_t role = parameter->role;
    if (role == ROLE_SCALE || role == ROLE_OUTPUT_SCALE)
        return read_scale(&r);
    if (role == ROLE_CLAMP_MIN || role == ROLE_CLAMP_MAX)
        return read_bound(&r);
    if (role == ROLE_OUTPUT_TYPE)
        return read_output_type(&r);
    if (parameter->form & POOLED_AXES)
        return read_pooled_axes(&r);
    for (const choice_t *c = parameter->choices; c && c->word; c++)
        if (value_is_word(value, c->word) && choice_fits_rank(parameter, c, call->rank)) {
            const role_t chosen = role == ROLE_PAD ? ROLE_PADDING : role;
            call->choice[chosen] = c->value;
            return role == ROLE_NONE ? CLPOOL_OK : claim(&r, chosen, 0);
        }
    if (!(parameter->form & ANY_NUMBERS))
        return parameter->choices ? wrong_form(&r) : CLPOOL_OK;

    numbers_t list;
    const char *fault = value_numbers(value, &list);
    if (fault)
        return parameter->choices ? wrong_form(&r) : bad_value(&r, fault);
    if (role <= ROLE_PAD)
        return read_per_axis(&r, &list);
    return list.count == 1 ? read_integer(&r, list.at[0]) : wrong_form(&r);
}
