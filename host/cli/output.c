#include "output.h"

#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40
};

/* The file being written. Signal handlers read these, on any thread. */
static char draft[PATH_MAX];
static atomic_bool draft_exists;

static void remove_draft(void)
{
    if (draft_exists)
        unlink(draft);
}

static void die_of_signal(int number)
{
    remove_draft();
    signal(number, SIG_DFL);
    raise(number);
}

static void die_of_lost_page(int number)
{
    (void)number;
    static const char message[] =
        "clpool: a file shrank while in use, or its disk filled or failed\n";
    remove_draft();
    const ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    _exit(EXIT_FAILURE);
}

/* Done for each file, since an OpenCL compiler may have put in handlers of its own. */
static void guard_draft(void)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                SIGPIPE, SIGXCPU, SIGABRT, SIGSEGV};
    static bool registered;
    if (!registered)
        registered = atexit(remove_draft) == 0;
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction before;
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(fatal[i], &(struct sigaction){.sa_handler = die_of_signal}, NULL);
    }
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = die_of_lost_page}, NULL);
    signal(SIGXFSZ, SIG_IGN);
}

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

static void open_draft(output_file *output, mode_t mode)
{
    output->target = follow_links(output->path);
    snprintf(draft, sizeof draft, "%.*s.clpool-XXXXXX", folder_length(output->target),
             output->target);
    guard_draft();
    draft_exists = true;
    output->descriptor = mkstemp(draft);
    check(output->descriptor >= 0, output);
    /* Some file systems have no permissions, which is no reason to fail. */
    fchmod(output->descriptor, mode);
    if (output->size == 0)
        return;
    errno = posix_fallocate(output->descriptor, 0, (off_t)output->size);
    check(errno == 0, output);
    output->bytes =
        mmap(NULL, output->size, PROT_READ | PROT_WRITE, MAP_SHARED, output->descriptor, 0);
    check(output->bytes != MAP_FAILED, output);
}

output_file output_open(const char *path, size_t size)
{
    output_file output = {.path = path, .size = size};
    struct stat existing;
    if (stat(path, &existing) != 0) {
        check(errno == ENOENT && *path, &output);
        open_draft(&output, new_file_mode());
    } else if (S_ISREG(existing.st_mode)) {
        check(access(path, W_OK) == 0, &output);
        open_draft(&output, existing.st_mode & 0777);
    } else {
        output.descriptor = open(path, O_WRONLY | O_CLOEXEC);
        check(output.descriptor >= 0, &output);
        output.bytes = allocated(malloc(size + 1));
    }
    return output;
}

static void commit_draft(output_file *output)
{
    if (output->size > 0) {
        check(msync(output->bytes, output->size, MS_SYNC) == 0, output);
        munmap(output->bytes, output->size);
    }
    check(close(output->descriptor) == 0 && rename(draft, output->target) == 0, output);
    draft_exists = false;
    free(output->target);
}

static void commit_stream(output_file *output)
{
    FILE *stream = allocated(fdopen(output->descriptor, "wb"));
    check(fwrite(output->bytes, 1, output->size, stream) == output->size, output);
    check(fclose(stream) == 0, output);
    free(output->bytes);
}

void output_commit(output_file *output)
{
    if (output->target)
        commit_draft(output);
    else
        commit_stream(output);
    *output = (output_file){0};
}

void write_file(const char *path, const void *bytes, size_t size)
{
    output_file output = output_open(path, size);
    if (size > 0)
        memcpy(output.bytes, bytes, size);
    output_commit(&output);
}

void write_json_file(const char *path, const json_t *value)
{
    char *text = allocated(json_dumps(value, JSON_INDENT(2)));
    const size_t length = strlen(text);
    text[length] = '\n';
    write_file(path, text, length + 1);
    free(text);
}
