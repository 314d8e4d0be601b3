#include "options.h"

#include "report.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* A row, and the field that it sets. */
typedef struct {
    const option *row;
    void *field;
} destination;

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

static bool has_extension(const char *word, const char *const *extensions)
{
    const char *dot = strrchr(word, '.');
    while (dot && *extensions && strcasecmp(dot, *extensions) != 0)
        extensions++;
    return dot && *extensions;
}

static bool is_model_file(const char *word)
{
    return has_extension(word, (const char *[]){".onnx", ".tflite", ".prototxt", ".caffemodel",
                                                ".pt", ".pth", ".pb", ".h5", ".keras", NULL});
}

void refuse_model_file(const char *word)
{
    static const char *const tools[][2] = {
        {".onnx", "onnx"}, {".tflite", "tflite"}, {".prototxt", "caffe"}};
    for (size_t i = 0; i < sizeof tools / sizeof *tools; i++)
        if (has_extension(word, (const char *[]){tools[i][0], NULL}))
            fail_usage("%s is a model; `python -m clpool.%s %s` lists and explains its pools, and "
                       "with -o writes a layer file",
                       word, tools[i][1], word);
    if (has_extension(word, (const char *[]){".caffemodel", NULL}))
        fail_usage("%s holds a model's weights; give its .prototxt to `python -m clpool.caffe`",
                   word);
    if (is_model_file(word))
        fail_usage("%s is a model, which this command cannot read; export it to ONNX for `python "
                   "-m clpool.onnx`, or describe one of its layers with --like",
                   word);
}

/* No argument's value ends like a file's name, so epoch=3.npy is a file. */
static bool is_setting(const char *word)
{
    const char *end = word;
    while (isalnum((unsigned char)*end) || *end == '_' || (*end == '-' && end > word))
        end++;
    return end > word && *end == '=' && !is_model_file(word) &&
           !has_extension(word, (const char *[]){".npy", ".npz", ".json", NULL});
}

static destination find_destination(const option_group *groups, const char *word)
{
    for (const option_group *group = groups; group->options; group++)
        for (const option *row = group->options; row->name; row++)
            if (row->kind == OPTION_SETTINGS ? is_setting(word)
                                             : is_option(word) && is_named(row, word))
                return (destination){row, (char *)group->target + row->field};
    return (destination){0};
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

static void store(destination to, const char *value)
{
    if (to.row->kind == OPTION_PATH && strcmp(value, "-") == 0)
        fail_usage("%s needs a path, and cannot use standard input or output; write ./- for the "
                   "name '-'",
                   long_name(to.row));
    if (to.row->kind == OPTION_NAMED)
        append(to.field, to.row, to.row->name);
    if (to.row->kind == OPTION_TEXT || to.row->kind == OPTION_PATH)
        *(const char **)to.field = value;
    else if (to.row->kind == OPTION_NUMBER)
        *(int64_t *)to.field = parse_number(to.row, value);
    else if (to.row->kind == OPTION_REAL)
        *(double *)to.field = parse_real(to.row, value);
    else
        append(to.field, to.row, value);
}

/* Returns how many words the option took. */
static int take_option(destination to, char **words)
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

/* Removes and returns the setting that names a file, such as epoch=3/x; NULL if none does. */
static const char *take_file(word_list *settings)
{
    const char *file = NULL;
    int kept = 0;
    for (int i = 0; i < settings->count; i++) {
        const char *word = settings->words[i];
        if (access(word, F_OK) != 0)
            settings->words[kept++] = word;
        else if (file)
            fail_usage("either %s or %s could be the input; write ./ before it", file, word);
        else
            file = word;
    }
    settings->words[settings->count = kept] = NULL;
    return file;
}

void refuse_operand(const command *self, const char *word, int max_operands)
{
    const char *hint = max_operands > 0 ? "it reads one file" : "it reads no file";
    if (max_operands == LAYER_FILE_OPERAND)
        hint = "give one layer file or a layer's options, not both, and no tensor";
    if (strpbrk(word, "0123456789") && word[strspn(word, "0123456789-x,()[] ")] == '\0')
        hint = "a value with several numbers is one word, such as 3x3";
    else if (!strpbrk(word, "./") && strcmp(word, "-") != 0 && access(word, F_OK) != 0)
        hint = "an argument is one word, NAME=VALUE, and an option starts with --";
    fail_usage("unexpected '%s' for `clpool %s`: %s. See `clpool %s --help`", word, self->name,
               hint, self->name);
}

int parse_options(const command *self, const option_group *groups, char **words, int max_operands)
{
    if (asks_for_help(words)) {
        print_help(self, groups);
        exit(EXIT_SUCCESS);
    }
    word_list seen = {0};
    word_list *settings = &(word_list){0};
    int operands = 0;
    char **next = words;
    while (*next && strcmp(*next, "--") != 0) {
        const destination to = find_destination(groups, *next);
        if (!to.row && is_option(*next))
            fail_usage("unknown option '%.*s'; see `clpool %s --help`", (int)strcspn(*next, "="),
                       *next, self->name);
        if (!to.row) {
            words[operands++] = *next++;
        } else if (to.row->kind == OPTION_SETTINGS) {
            settings = to.field;
            append(settings, to.row, *next++);
        } else {
            refuse_repeat(&seen, to.row);
            next += take_option(to, next);
        }
    }
    while (*next && *++next)
        words[operands++] = *next;
    const char *file = operands == 0 && max_operands != 0 ? take_file(settings) : NULL;
    if (file)
        words[operands++] = (char *)file;
    words[operands] = NULL;
    for (int i = 0; i < operands; i++)
        refuse_model_file(words[i]);
    if (max_operands != ANY_OPERANDS && operands > max_operands)
        refuse_operand(self, words[max_operands], max_operands);
    return operands;
}

int parse_choice(const char *option_name, const char *value, const char *const *names, size_t count)
{
    const char *listed = "";
    for (size_t i = 0; i < count && value; i++) {
        if (names[i] && strcmp(names[i], value) == 0)
            return (int)i;
        if (names[i])
            listed = formatted("%s%s%s", listed, *listed ? ", " : "", names[i]);
    }
    if (value)
        fail_usage("%s takes one of %s, not '%s'", option_name, listed, value);
    return 0;
}
