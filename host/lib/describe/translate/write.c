#include "describe/translate/write.h"

#include "base/type.h"
#include "describe/lookup.h"
#include "describe/read.h"
#include "resolve/steps.h"
#include "resolve/view.h"

#include <inttypes.h>
#include <string.h>

#define VALUE_CAPACITY 160

static bool is_rule(role_t role)
{
    return role == ROLE_ROUNDING || role == ROLE_DIVISOR || role == ROLE_SUM ||
           role == ROLE_FIXED_DIVISOR || role == ROLE_OPSET;
}

static int count_options(const function_t *function, const parameter_t *p)
{
    if (p->role == ROLE_OPSET)
        return function->other_opset ? 2 : 1;
    if (p->role == ROLE_FIXED_DIVISOR)
        return 2;
    int count = 1;
    if (is_rule(p->role) || p->role == ROLE_PAD || p->role == ROLE_PADDING)
        while (p->choices && p->choices[count - 1].word)
            count++;
    return count;
}

bool next_spelling(spelling_t *spelling)
{
    const parameter_t *parameters = spelling->function->parameters;
    for (int i = 0; parameters[i].name; i++) {
        if (++spelling->option[i] < count_options(spelling->function, &parameters[i]))
            return true;
        spelling->option[i] = 0;
    }
    return false;
}

bool keeps_defaults(const spelling_t *spelling)
{
    const parameter_t *parameters = spelling->function->parameters;
    for (int i = 0; parameters[i].name; i++)
        if (spelling->option[i] > 0 && is_rule(parameters[i].role) &&
            !(parameters[i].form & REQUIRED))
            return false;
    return true;
}

static void write_list(char *text, const int64_t *numbers, int count)
{
    for (int i = 0; i < count; i++)
        text_append(text, VALUE_CAPACITY, "%c%" PRId64, i == 0 ? '[' : ',', numbers[i]);
    text_append(text, VALUE_CAPACITY, "]");
}

/* Writes nothing where the form cannot hold the numbers. */
static void write_per_axis(char *text, unsigned form, const int64_t *numbers, int rank)
{
    if (form & ONE_AXIS)
        text_append(text, VALUE_CAPACITY, "%" PRId64, numbers[axis_of_form(form, rank)]);
    else if (form & NUMBER && all_equal(numbers, rank, numbers[0]))
        text_append(text, VALUE_CAPACITY, "%" PRId64, numbers[0]);
    else if (form & PER_AXIS)
        write_list(text, numbers, rank);
}

static void write_pairs(char *text, const clpool_desc *desc, bool all_dims)
{
    const int first = shape_index_of_axis(desc, 0);
    for (int dim = 0; dim < desc->ndim; dim++) {
        const int axis = dim - first;
        const bool spatial = axis >= 0 && axis < desc->ndim - 2;
        if (!spatial && !all_dims)
            continue;
        text_append(text, VALUE_CAPACITY, "%c[%" PRId64 ",%" PRId64 "]", text[0] ? ',' : '[',
                    spatial ? desc->pad_begin[axis] : 0, spatial ? desc->pad_end[axis] : 0);
    }
    text_append(text, VALUE_CAPACITY, "]");
}

static void write_pads(char *text, unsigned form, const clpool_desc *desc)
{
    const int rank = desc->ndim - 2;
    bool symmetric = true;
    int64_t flat[2 * CLPOOL_MAX_RANK] = {0};
    for (int i = 0; i < rank; i++) {
        symmetric &= desc->pad_begin[i] == desc->pad_end[i];
        flat[form & BEGINS_ENDS ? i : 2 * i] = desc->pad_begin[i];
        flat[form & BEGINS_ENDS ? rank + i : 2 * i + 1] = desc->pad_end[i];
    }
    if (symmetric)
        write_per_axis(text, form, desc->pad_begin, rank);
    if (!text[0] && form & (BEGINS_ENDS | FLAT_PAIRS))
        write_list(text, flat, 2 * rank);
    if (!text[0] && form & (PAIRS | DIM_PAIRS))
        write_pairs(text, desc, form & DIM_PAIRS);
}

static void write_geometry(char *text, const parameter_t *p, const clpool_desc *desc)
{
    const int rank = desc->ndim - 2;
    int64_t numbers[CLPOOL_MAX_RANK] = {0};
    bool at_default = true;
    for (int i = 0; i < rank; i++) {
        const axis_t a = axis_of(desc, i);
        const int64_t by_role[] = {[ROLE_KERNEL] = a.window,
                                   [ROLE_STRIDE] = a.stride,
                                   [ROLE_DILATION] = a.dilation,
                                   [ROLE_GAPS] = a.dilation - 1,
                                   [ROLE_OUTPUT_SIZE] = a.outputs,
                                   [ROLE_ADAPTIVE] = a.outputs,
                                   [ROLE_PAD_BEGIN] = desc->pad_begin[i],
                                   [ROLE_PAD_END] = desc->pad_end[i],
                                   [ROLE_PAD] = desc->pad_begin[i] | desc->pad_end[i]};
        numbers[i] = by_role[p->role];
        at_default &= numbers[i] == (p->role == ROLE_DILATION);
    }
    if (at_default && !(p->form & (REQUIRED | IMPLIED)) && !(p->fallback && *p->fallback == '='))
        return;
    if (p->role == ROLE_PAD)
        write_pads(text, p->form, desc);
    else
        write_per_axis(text, p->form, numbers, rank);
}

static const char *layout_word(const function_t *function, const parameter_t *p,
                               const clpool_desc *desc)
{
    for (const choice_t *c = p->choices; c->word && desc->layout != function->layout; c++)
        if (c->value == (int)desc->layout && choice_fits_rank(p, c, desc->ndim - 2))
            return c->word;
    return "";
}

static void write_encoding(char *text, role_t role, const clpool_desc *desc)
{
    if (role == ROLE_SCALE || role == ROLE_OUTPUT_SCALE)
        append_real(text, VALUE_CAPACITY, role == ROLE_SCALE ? desc->scale : desc->output_scale);
    else
        text_append(text, VALUE_CAPACITY, "%" PRId32,
                    role == ROLE_ZERO_POINT ? desc->zero_point : desc->output_zero_point);
}

static void write_value(char *text, const function_t *function, const parameter_t *p, int option,
                        const clpool_desc *desc)
{
    if (option > 0 && p->choices)
        text_append(text, VALUE_CAPACITY, "%s", p->choices[option - 1].word);
    else if (option > 0 && p->role == ROLE_OPSET)
        text_append(text, VALUE_CAPACITY, "%d", function->other_opset);
    else if (option > 0)
        text_append(text, VALUE_CAPACITY, "%" PRId64,
                    desc->divisor == CLPOOL_FIXED ? desc->fixed_divisor : window_taps(desc));
    else if (p->role <= ROLE_PAD)
        write_geometry(text, p, desc);
    else if (p->form & POOLED_AXES)
        write_list(text, (const int64_t[]){1, 2, 3, 4} + shape_index_of_axis(desc, 0) - 1,
                   lesser(desc->ndim - 2, CLPOOL_MAX_RANK));
    else if (p->role == ROLE_LAYOUT)
        text_append(text, VALUE_CAPACITY, "%s", layout_word(function, p, desc));
    else if (p->form & IMPLIED)
        text_append(text, VALUE_CAPACITY, "%s", p->choices ? p->choices[0].word : p->fallback);
    else if (p->role >= ROLE_ZERO_POINT && p->role <= ROLE_OUTPUT_SCALE &&
             type_info(desc->type)->is_integer)
        write_encoding(text, p->role, desc);
}

/* A parent that is left out has no parent itself, and is a pad of 0. */
static bool is_inherited(const function_t *function, const parameter_t *p, const char *value,
                         const clpool_desc *desc)
{
    const parameter_t *parent = parent_of(function, p);
    char inherited[VALUE_CAPACITY] = "";
    if (parent)
        write_geometry(inherited, parent, desc);
    return parent && strcmp(value, inherited[0] ? inherited : "0") == 0;
}

void write_spelling(const spelling_t *spelling, const clpool_desc *wanted, clpool_translation *to)
{
    const function_t *function = spelling->function;
    const int rank = wanted->ndim - 2;
    bool whole[ROLE_COUNT] = {0}; /* written for all axes, so that kernel_h is not needed */
    to->function[0] = '\0';
    append_function_name(to->function, sizeof to->function, function, rank);
    to->argument_count = 0;
    for (int i = 0; function->parameters[i].name && to->argument_count < CLPOOL_MAX_ARGUMENTS;
         i++) {
        const parameter_t *p = &function->parameters[i];
        char value[VALUE_CAPACITY] = "";
        if (parameter_exists(p, rank) && !(p->form & NOT_WRITTEN) && !whole[p->role])
            write_value(value, function, p, spelling->option[i], wanted);
        if (!value[0] || is_inherited(function, p, value, wanted))
            continue;
        whole[p->role] = p->role <= ROLE_PAD && !(p->form & ONE_AXIS);
        to->arguments[to->argument_count][0] = '\0';
        APPEND(to->arguments[to->argument_count], "%s=%s", p->name, value);
        to->argument_count++;
    }
}
