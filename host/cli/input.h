/* Reading files. Each call fails with a message that names the file. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include <jansson.h>
#include <stdbool.h>

typedef struct {
    char *bytes; /* aligned as by malloc(); writing to them never changes the file */
    size_t size;
    bool mapped;
} input_file;

/* Maps a file, or reads what cannot be mapped, such as a pipe. */
input_file input_open(const char *path);
void input_close(input_file *input);

/* A text file, less any byte order mark, for the caller to free(). */
char *read_text_file(const char *path);

/* For the caller to json_decref(). */
json_t *read_json_file(const char *path);

#endif
