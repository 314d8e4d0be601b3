#include "path.h"

#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_LINKS 40

int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* The descriptor that this very path stands for, in any process, or -1. */
static int descriptor_number(const char *path)
{
    const char *name = path + folder_length(path);
    const char *folder = formatted("%.*s.", folder_length(path), path);
    char real[PATH_MAX];
    const bool is_listing = realpath(folder, real) && fnmatch("/proc/[0-9]*/fd", real, 0) == 0;
    char *end;
    const long number = strtol(name, &end, 10);
    return is_listing && end > name && !*end && number >= 0 && number <= INT_MAX ? (int)number : -1;
}

const char *follow_links(const char *path)
{
    for (int i = 0; i < MAX_LINKS && descriptor_number(path) < 0; i++) {
        char link[PATH_MAX] = "";
        if (readlink(path, link, sizeof link - 1) < 0)
            break;
        path = formatted("%.*s%s", link[0] == '/' ? 0 : folder_length(path), path, link);
    }
    return path;
}

bool names_descriptor(const char *path)
{
    return strcmp(path, "-") == 0 || descriptor_number(follow_links(path)) >= 0;
}

bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* A descriptor that closes on exec was not inherited: it is ours or a driver's. */
static int share(int descriptor, int access)
{
    const int mode = fcntl(descriptor, F_GETFL) & O_ACCMODE;
    if (fcntl(descriptor, F_GETFD) == 0 && (mode == access || mode == O_RDWR))
        return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    errno = EBADF;
    return -1;
}

int path_open(const char *path, int access)
{
    if (strcmp(path, "-") == 0)
        return share(access == O_RDONLY ? STDIN_FILENO : STDOUT_FILENO, access);
    const int number = descriptor_number(follow_links(path));
    struct stat named;
    struct stat own;
    if (stat(path, &named) == 0 && fstat(number, &own) == 0 && is_same_file(&named, &own))
        return share(number, access);
    /* Another process's descriptor cannot be shared, but appending destroys nothing. */
    return open(path, access | O_CLOEXEC | (number >= 0 ? O_APPEND : 0));
}

bool wait_if_busy(int descriptor, short event)
{
    return errno == EAGAIN && poll(&(struct pollfd){.fd = descriptor, .events = event}, 1, -1) > 0;
}
