/* Blocks of bytes that may be larger than memory. */
#ifndef CLI_BLOCK_H
#define CLI_BLOCK_H

#include <stdbool.h>
#include <stddef.h>

/* A block of more bytes than this is never kept in the process's own memory. */
#define LARGE_BLOCK_BYTES (64 << 20)

typedef struct {
    char *bytes; /* aligned as by malloc() */
    size_t size;
    bool mapped; /* from a file */
} block;

/* A large one lies in a nameless file in $TMPDIR or /var/tmp. */
block block_create(size_t size);

/* All that can be read from a pipe or the like, kept likewise. */
block block_read(int descriptor, const char *path);

/* Lets the system take back the pages of a mapped block. Its contents stay as they are. */
void block_page_out(const block *b);

void block_release(block *b);

#endif
