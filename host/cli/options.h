/* Table-driven options. A table's rows name fields of one struct, which starts with its defaults:
 *
 *     static const option own[] = {
 *         {"--repeat", "N", OPTION_NUMBER, offsetof(settings, repeat), "how many runs"},
 *         JSON_OPTION(settings, json),
 *         {0},
 *     };
 *     const option_group groups[] = {{"Options", own, &s}, device_group(&device), {0}};
 *     const int count = parse_options(&my_command, groups, words, 1);
 */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "command.h"

#include <stddef.h>

#define MAX_LISTED_WORDS 64

typedef struct {
    int count;
    const char *words[MAX_LISTED_WORDS + 1]; /* NULL-terminated */
} word_list;

/* What an option takes, and so the type of its field. */
typedef enum {
    OPTION_FLAG,     /* bool; takes no value */
    OPTION_TEXT,     /* const char * */
    OPTION_PATH,     /* const char *: a file or folder for which no stream can stand, so not "-" */
    OPTION_NUMBER,   /* int64_t, at least 1 */
    OPTION_REAL,     /* double, finite and above 0 */
    OPTION_LIST,     /* word_list; the only kind that may be repeated */
    OPTION_NAMED,    /* word_list that several rows share, of each one's name and then its value */
    OPTION_SETTINGS, /* word_list of the bare words that have the form name=value */
} option_kind;

typedef struct {
    const char *name;  /* "--output", or "-o, --output" to give it a short form */
    const char *value; /* the value's name in the help; NULL for a flag */
    option_kind kind;
    size_t field; /* its offsetof() */
    const char *help;
} option;

#define JSON_OPTION(type, field)                                         \
    {                                                                    \
        "--json", NULL, OPTION_FLAG, offsetof(type, field), "print JSON" \
    }

typedef struct {
    const char *title;     /* its heading in the help; NULL continues the group before */
    const option *options; /* ends with {0} */
    void *target;
} option_group;

#define ANY_OPERANDS (-1)
#define LAYER_FILE_OPERAND (-2) /* for refuse_operand() alone */

/* Reads `--name value` and `--name=value` into the groups, which end with {0}. The other words, the
 * operands, move to the front of `words`, which stays NULL-terminated, and their count is returned.
 * It exits after --help, and on a wrong option or more than `max_operands`. */
int parse_options(const command *self, const option_group *groups, char **words, int max_operands);

/* A usage error that guesses what an operand too many was meant to be. */
__attribute__((noreturn)) void refuse_operand(const command *self, const char *word,
                                              int max_operands);

void print_help(const command *self, const option_group *groups);

/* If `word` names a model file, such as model.onnx, a usage error says what to do with it. */
void refuse_model_file(const char *word);

/* The index of `value` among `names`, which may have gaps, or else a usage error that lists them.
 * It is 0 for an option that was not given. */
int parse_choice(const char *option_name, const char *value, const char *const *names,
                 size_t count);
#define PARSE_CHOICE(option_name, value, names) \
    parse_choice(option_name, value, names, sizeof(names) / sizeof *(names))

#endif
