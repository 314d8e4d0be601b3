#include "report.h"

#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void exit_with(int status, const char *format, ...)
{
    fflush(stdout);
    fputs("clpool: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(status);
}

void require(clpool_status status, const clpool_error *error)
{
    if (status != CLPOOL_OK)
        fail("%s", error->message);
}

void *allocated(void *memory)
{
    if (!memory)
        fail("out of memory");
    return memory;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Equal texts share one copy, so a loop that makes the same few does not grow. */
static const char *interned(char *text)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *texts;
    pthread_mutex_lock(&lock);
    const char *kept = *(char **)allocated(tsearch(text, &texts, compare_texts));
    pthread_mutex_unlock(&lock);
    if (kept != text)
        free(text);
    return kept;
}

const char *formatted(const char *format, ...)
{
    char *text = NULL;
    size_t length;
    FILE *stream = allocated(open_memstream(&text, &length));
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stream, format, arguments);
    va_end(arguments);
    fclose(stream);
    return interned(allocated(text));
}

void print_json(json_t *value)
{
    json_dumpf(allocated(value), stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(value);
}

json_t *json_integers(const int64_t *values, int count)
{
    json_t *array = allocated(json_array());
    for (int i = 0; i < count; i++)
        json_array_append_new(array, json_integer(values[i]));
    return array;
}

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    char *ascii = allocated(strdup(text));
    for (char *c = ascii; *c; c++)
        if ((unsigned char)*c > 127)
            *c = '?';
    string = json_string(ascii);
    free(ascii);
    return allocated(string);
}
