#include "output.h"

#include "cleanup.h"
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40
};

/* The file being written. It is static, since a signal handler may read it at any time. */
static char draft[PATH_MAX];

static void check(bool succeeded, const output_file *output)
{
    if (!succeeded)
        fail("cannot write %s: %s", output->path, strerror(errno));
}

/* With its last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* Unlike realpath(), this follows a link to a file that does not exist yet. */
static char *follow_links(const char *path)
{
    char *current = allocated(strdup(path));
    for (int i = 0; i < MAX_LINKS; i++) {
        char link[PATH_MAX] = "";
        if (readlink(current, link, sizeof link - 1) < 0)
            break;
        char *next =
            formatted("%.*s%s", link[0] == '/' ? 0 : folder_length(current), current, link);
        free(current);
        current = next;
    }
    return current;
}

static mode_t new_file_mode(void)
{
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* Only root can give a file away, and some file systems have no permissions, so both may fail. */
static void copy_permissions(int descriptor, const struct stat *existing)
{
    const int refused = fchown(descriptor, existing->st_uid, existing->st_gid);
    (void)refused;
    fchmod(descriptor, existing->st_mode & 0777);
}

/* `existing` is NULL for a new file. */
static void open_draft(output_file *output, const struct stat *existing)
{
    output->target = follow_links(output->path);
    snprintf(draft, sizeof draft, "%.*s.clpool-XXXXXX", folder_length(output->target),
             output->target);
    cleanup_remove(draft);
    output->descriptor = mkstemp(draft);
    check(output->descriptor >= 0, output);
    if (existing)
        copy_permissions(output->descriptor, existing);
    else
        fchmod(output->descriptor, new_file_mode());
    if (output->content.size == 0)
        return;
    errno = posix_fallocate(output->descriptor, 0, (off_t)output->content.size);
    check(errno == 0, output);
    output->content.bytes =
        mmap(NULL, output->content.size, PROT_READ | PROT_WRITE, MAP_SHARED, output->descriptor, 0);
    check(output->content.bytes != MAP_FAILED, output);
    output->content.mapped = true;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void refuse_same_file(const char *input, const char *output)
{
    struct stat read;
    struct stat written;
    if (stat(input, &read) == 0 && stat(output, &written) == 0 && S_ISREG(read.st_mode) &&
        is_same_file(&read, &written))
        fail("the output, %s, would replace the input", output);
}

output_file output_open(const char *path, size_t size)
{
    output_file output = {.path = path, .content.size = size};
    struct stat existing;
    if (stat(path, &existing) != 0) {
        check(errno == ENOENT && *path, &output);
        open_draft(&output, NULL);
        return output;
    }
    if (S_ISREG(existing.st_mode)) {
        check(access(path, W_OK) == 0, &output);
        open_draft(&output, &existing);
    } else {
        output.descriptor = open(path, O_WRONLY | O_CLOEXEC);
        check(output.descriptor >= 0, &output);
        output.content = block_create(size);
    }
    struct stat stream;
    if (fstat(STDOUT_FILENO, &stream) == 0 && is_same_file(&existing, &stream))
        dup2(STDERR_FILENO, STDOUT_FILENO);
    return output;
}

static void commit_draft(output_file *output)
{
    if (output->content.mapped)
        check(msync(output->content.bytes, output->content.size, MS_SYNC) == 0, output);
    check(close(output->descriptor) == 0 && rename(draft, output->target) == 0, output);
    cleanup_remove(NULL);
    free(output->target);
}

static void commit_stream(output_file *output)
{
    FILE *stream = allocated(fdopen(output->descriptor, "wb"));
    const block *content = &output->content;
    for (size_t at = 0, count; at < content->size; at += count) {
        count = content->size - at < LARGE_BLOCK_BYTES ? content->size - at : LARGE_BLOCK_BYTES;
        check(fwrite(content->bytes + at, 1, count, stream) == count, output);
        block_page_out(content);
    }
    check(fclose(stream) == 0, output);
}

void output_commit(output_file *output)
{
    if (output->target)
        commit_draft(output);
    else
        commit_stream(output);
    block_release(&output->content);
    *output = (output_file){0};
}

void write_file(const char *path, const void *bytes, size_t size)
{
    output_file output = output_open(path, size);
    if (size > 0)
        memcpy(output.content.bytes, bytes, size);
    output_commit(&output);
}
