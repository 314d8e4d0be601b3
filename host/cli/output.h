/* Writing a file whole or not at all. It is written beside its place, and renamed into it; a
 * failure or a signal before then leaves what was there. A symbolic link is followed, and an
 * existing file keeps its permissions. A descriptor, a pipe or a device is written to in
 * place, once the contents are complete. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "block.h"

typedef struct {
    block content; /* for the caller to fill */
    const char *path;
    char *draft;        /* NULL for what is written to in place */
    const char *target; /* what the draft replaces: `path`, with links followed */
    int descriptor;
} output_file;

/* Reserves the space, so that a full disk fails here. It calls keep_printing_out_of(). */
output_file output_open(const char *path, size_t size);
void output_commit(output_file *output);

/* If `path` is where standard output goes, what is printed from now on goes to stderr. */
void keep_printing_out_of(const char *path);

/* For a command whose output is of another kind than its input. */
void refuse_same_file(const char *input, const char *output);

typedef struct {
    const char *path;
    const void *bytes;
    size_t size;
} file_contents;

/* None takes its place until all have been written. */
void write_files(const file_contents *files, size_t count);

#endif
