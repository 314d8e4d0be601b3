/* What a path on the command line names: a file, or an open descriptor. */
#ifndef CLI_PATH_H
#define CLI_PATH_H

#include <stdbool.h>
#include <sys/stat.h>

/* The length of the path's folder, with its last slash. */
int folder_length(const char *path);

/* Unlike realpath(), it follows a link to a file that does not exist yet, and stops at one that
 * stands for a descriptor. */
const char *follow_links(const char *path);

/* True for "-", /dev/stdout, /dev/fd/3, /proc/self/fd/3 and the like, and links to them. */
bool names_descriptor(const char *path);

/* As open() with O_RDONLY or O_WRONLY. A named descriptor is shared instead of opened again, so it
 * keeps its position and its append mode. "-" is standard input or output. */
int path_open(const char *path, int access);

/* After a failed read() or write(): if the descriptor was only busy, waits for `event` of poll()
 * and returns true. A shared descriptor may be non-blocking. */
bool wait_if_busy(int descriptor, short event);

bool is_same_file(const struct stat *a, const struct stat *b);

#endif
