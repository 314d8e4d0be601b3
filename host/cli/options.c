#include "options.h"

#include "help.h"
#include "report.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A row, and the field that it sets. */
typedef struct {
    const option *row;
    void *field;
} binding;

static const char *long_name(const option *row)
{
    const char *comma = strchr(row->name, ',');
    return comma ? comma + 2 : row->name;
}

/* --pad_begin is --pad-begin, since the parameter is spelt that way everywhere else. */
static bool is_named(const option *row, const char *word)
{
    const size_t length = strcspn(word, "=");
    const char *name = word[1] == '-' ? long_name(row) : row->name;
    if (strcspn(name, ",") != length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (name[i] != (word[i] == '_' ? '-' : word[i]))
            return false;
    return true;
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] != '\0';
}

static bool is_setting(const char *word)
{
    const char *end = word;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    return end > word && *end == '=';
}

static binding find_binding(const option_group *groups, const char *word)
{
    for (const option_group *group = groups; group->options; group++)
        for (const option *row = group->options; row->name; row++)
            if (row->kind == OPTION_SETTINGS ? is_setting(word)
                                             : is_option(word) && is_named(row, word))
                return (binding){row, (char *)group->target + row->field};
    return (binding){0};
}

static void append(word_list *list, const option *row, const char *word)
{
    if (list->count == MAX_LISTED_WORDS)
        fail_usage("%s can be given at most %d times", long_name(row), MAX_LISTED_WORDS);
    list->words[list->count++] = word;
}

static int64_t parse_number(const option *row, const char *text)
{
    char *end;
    errno = 0;
    const int64_t number = strtoll(text, &end, 10);
    if (errno || *end || number < 1)
        fail_usage("%s takes a whole number from 1 up, not '%s'", long_name(row), text);
    return number;
}

static double parse_real(const option *row, const char *text)
{
    char *end;
    const double number = strtod(text, &end);
    if (*end || !isfinite(number) || number <= 0)
        fail_usage("%s takes a number above 0, not '%s'", long_name(row), text);
    return number;
}

static void store(binding to, const char *value)
{
    if (to.row->kind == OPTION_TEXT)
        *(const char **)to.field = value;
    else if (to.row->kind == OPTION_NUMBER)
        *(int64_t *)to.field = parse_number(to.row, value);
    else if (to.row->kind == OPTION_REAL)
        *(double *)to.field = parse_real(to.row, value);
    else
        append(to.field, to.row, value);
}

/* Returns how many words the option took. */
static int take_option(binding to, char **words)
{
    const char *equals = strchr(words[0], '=');
    if (to.row->kind == OPTION_FLAG) {
        if (equals)
            fail_usage("%s takes no value", long_name(to.row));
        *(bool *)to.field = true;
        return 1;
    }
    if (!equals && (!words[1] || strncmp(words[1], "--", 2) == 0))
        fail_usage("%s needs a value: %s", long_name(to.row), to.row->value);
    store(to, equals ? equals + 1 : words[1]);
    return equals ? 1 : 2;
}

static void refuse_repeat(word_list *seen, const option *row)
{
    if (row->kind == OPTION_FLAG || row->kind == OPTION_LIST)
        return;
    for (int i = 0; i < seen->count; i++)
        if (seen->words[i] == row->name)
            fail_usage("%s is given twice", long_name(row));
    append(seen, row, row->name);
}

static bool asks_for_help(char **words)
{
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0)
            return true;
    return false;
}

int parse_options(const command *self, const option_group *groups, char **words, int max_operands)
{
    if (asks_for_help(words)) {
        print_help(self, groups);
        exit(EXIT_SUCCESS);
    }
    word_list seen = {0};
    int operands = 0;
    char **next = words;
    while (*next && strcmp(*next, "--") != 0) {
        const binding to = find_binding(groups, *next);
        if (!to.row && is_option(*next))
            fail_usage("unknown option '%.*s'; see `clpool %s --help`", (int)strcspn(*next, "="),
                       *next, self->name);
        if (!to.row) {
            words[operands++] = *next++;
        } else if (to.row->kind == OPTION_SETTINGS) {
            append(to.field, to.row, *next++);
        } else {
            refuse_repeat(&seen, to.row);
            next += take_option(to, next);
        }
    }
    while (*next && *++next)
        words[operands++] = *next;
    words[operands] = NULL;
    if (max_operands != ANY_OPERANDS && operands > max_operands)
        fail_usage("unexpected '%s'; a value with several numbers is one word, such as 3x3. See "
                   "`clpool %s --help`",
                   words[max_operands], self->name);
    return operands;
}

int parse_choice(const char *option_name, const char *value, const char *const *choices)
{
    char listed[256] = "";
    for (int i = 0; choices[i]; i++) {
        if (strcmp(choices[i], value) == 0)
            return i;
        const size_t used = strlen(listed);
        snprintf(listed + used, sizeof listed - used, "%s%s", i ? ", " : "", choices[i]);
    }
    fail_usage("%s takes one of %s, not '%s'", option_name, listed, value);
}
