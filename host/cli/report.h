/* Failures and JSON output. A failure prints "clpool: ..." on stderr and ends the process. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <clpool.h>
#include <jansson.h>
#include <stdlib.h>

#define EXIT_USAGE 2

__attribute__((format(printf, 2, 3), noreturn)) void exit_with(int status, const char *format, ...);

/* The command was understood, and could not be done. */
#define fail(...) exit_with(EXIT_FAILURE, __VA_ARGS__)

/* The command line itself is wrong. */
#define fail_usage(...) exit_with(EXIT_USAGE, __VA_ARGS__)

/* Fails with the library's message unless `status` is CLPOOL_OK. */
void require(clpool_status status, const clpool_error *error);

/* Returns what an allocation returned, and fails if that is NULL. */
__attribute__((returns_nonnull)) void *allocated(void *memory);

/* A string that lasts as long as the process, and is never freed. */
__attribute__((format(printf, 1, 2), returns_nonnull)) const char *formatted(const char *format,
                                                                             ...);

/* Prints a value on stdout, and releases it. */
void print_json(json_t *value);

/* An array of integers, such as a shape. */
json_t *json_integers(const int64_t *values, int count);

/* A string, with '?' for each byte past ASCII if `text` is not UTF-8, as a path need not be. */
json_t *json_text(const char *text);

#endif
