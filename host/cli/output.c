#include "output.h"

#include "cleanup.h"
#include "path.h"
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void check(bool succeeded, const output_file *output)
{
    if (!succeeded)
        fail("cannot write %s: %s", output->path, strerror(errno));
}

/* Only root can give a file away, and some file systems have no permissions, so both may fail. */
static void set_permissions(int descriptor, const struct stat *existing)
{
    const mode_t mask = umask(0);
    umask(mask);
    const int refused = existing ? fchown(descriptor, existing->st_uid, existing->st_gid) : 0;
    (void)refused;
    fchmod(descriptor, existing ? existing->st_mode & 0777 : 0666 & ~mask);
}

/* `existing` is NULL for a new file. */
static void open_draft(output_file *output, const struct stat *existing)
{
    output->target = follow_links(output->path);
    const char *pattern =
        formatted("%.*s.clpool-XXXXXX", folder_length(output->target), output->target);
    output->draft = allocated(strdup(pattern));
    cleanup_remove(output->draft);
    output->descriptor = mkstemp(output->draft);
    check(output->descriptor >= 0, output);
    set_permissions(output->descriptor, existing);
    if (output->content.size == 0)
        return;
    errno = posix_fallocate(output->descriptor, 0, (off_t)output->content.size);
    check(errno == 0, output);
    output->content.bytes =
        mmap(NULL, output->content.size, PROT_READ | PROT_WRITE, MAP_SHARED, output->descriptor, 0);
    check(output->content.bytes != MAP_FAILED, output);
    output->content.mapped = true;
}

/* As stat(), where "-" is the descriptor `standard`. */
static bool look_up(const char *path, int standard, struct stat *file)
{
    return (strcmp(path, "-") == 0 ? fstat(standard, file) : stat(path, file)) == 0;
}

void refuse_same_file(const char *input, const char *output)
{
    struct stat read;
    struct stat written;
    if (look_up(input, STDIN_FILENO, &read) && look_up(output, STDOUT_FILENO, &written) &&
        S_ISREG(read.st_mode) && is_same_file(&read, &written))
        fail("the output, %s, would replace the input", output);
}

void keep_printing_out_of(const char *path)
{
    struct stat file;
    struct stat printed;
    if (look_up(path, STDOUT_FILENO, &file) && fstat(STDOUT_FILENO, &printed) == 0 &&
        is_same_file(&file, &printed))
        dup2(STDERR_FILENO, STDOUT_FILENO);
}

output_file output_open(const char *path, size_t size)
{
    output_file output = {.path = path, .content.size = size};
    struct stat existing;
    const bool exists = look_up(path, STDOUT_FILENO, &existing);
    check(exists || (errno == ENOENT && *path), &output);
    if (names_descriptor(path) || (exists && !S_ISREG(existing.st_mode))) {
        output.descriptor = path_open(path, O_WRONLY);
        check(output.descriptor >= 0, &output);
        output.content = block_create(size);
    } else {
        check(!exists || access(path, W_OK) == 0, &output);
        open_draft(&output, exists ? &existing : NULL);
    }
    keep_printing_out_of(path);
    return output;
}

static void write_stream(output_file *output)
{
    const block *content = &output->content;
    for (size_t at = 0; at < content->size;) {
        const size_t left = content->size - at;
        const ssize_t count = write(output->descriptor, content->bytes + at,
                                    left < LARGE_BLOCK_BYTES ? left : LARGE_BLOCK_BYTES);
        check(count >= 0 || wait_if_busy(output->descriptor, POLLOUT), output);
        at += count > 0 ? (size_t)count : 0;
        block_page_out(content);
    }
}

/* After this only a draft's renaming is left. */
static void finish(output_file *output)
{
    if (!output->draft)
        write_stream(output);
    else if (output->content.mapped)
        check(msync(output->content.bytes, output->content.size, MS_SYNC) == 0, output);
    check(close(output->descriptor) == 0, output);
    block_release(&output->content);
}

static void put_in_place(const output_file *output)
{
    check(!output->draft || rename(output->draft, output->target) == 0, output);
}

void output_commit(output_file *output)
{
    finish(output);
    put_in_place(output);
}

void write_files(const file_contents *files, size_t count)
{
    output_file *outputs = allocated(calloc(count, sizeof *outputs));
    for (size_t i = 0; i < count; i++) {
        outputs[i] = output_open(files[i].path, files[i].size);
        if (files[i].size > 0)
            memcpy(outputs[i].content.bytes, files[i].bytes, files[i].size);
        finish(&outputs[i]);
    }
    /* A signal waits, so that it cannot leave some files old and some new. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    for (size_t i = 0; i < count; i++)
        put_in_place(&outputs[i]);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(outputs);
}
