#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): posix_madvise() drops no pages
#include "block.h"

#include "path.h"
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *spool_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

static void check_spool(bool succeeded)
{
    if (!succeeded)
        fail("cannot keep a large tensor in %s: %s; set TMPDIR to a folder with room",
             spool_folder(), strerror(errno));
}

static int open_spool(void)
{
    char *path = allocated(strdup(formatted("%s/clpool-XXXXXX", spool_folder())));
    const int spool = mkstemp(path);
    check_spool(spool >= 0 && unlink(path) == 0);
    free(path);
    return spool;
}

/* It closes the file. */
static block map_spool(int spool, size_t size)
{
    const block b = {mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, spool, 0), size, true};
    check_spool(b.bytes != MAP_FAILED && close(spool) == 0);
    return b;
}

block block_create(size_t size)
{
    if (size <= LARGE_BLOCK_BYTES)
        return (block){allocated(malloc(size + 1)), size, false};
    const int spool = open_spool();
    errno = posix_fallocate(spool, 0, (off_t)size);
    check_spool(errno == 0);
    return map_spool(spool, size);
}

/* Reads until the stream ends, or a large block's worth is in hand. */
static void fill(block *b, size_t *capacity, int descriptor, const char *path)
{
    b->size = 0;
    for (ssize_t count = 1; count > 0 && b->size < LARGE_BLOCK_BYTES; b->size += (size_t)count) {
        if (b->size == *capacity) {
            *capacity = *capacity ? 2 * *capacity : 4096;
            b->bytes = allocated(realloc(b->bytes, *capacity));
        }
        do
            count = read(descriptor, b->bytes + b->size, *capacity - b->size);
        while (count < 0 && wait_if_busy(descriptor, POLLIN));
        if (count < 0)
            fail("cannot read %s: %s", path, strerror(errno));
    }
}

block block_read(int descriptor, const char *path)
{
    block part = {0};
    size_t capacity = 0;
    fill(&part, &capacity, descriptor, path);
    if (part.size < LARGE_BLOCK_BYTES)
        return part;
    const int spool = open_spool();
    size_t size = 0;
    for (; part.size > 0; fill(&part, &capacity, descriptor, path)) {
        errno = ENOSPC; /* a short write sets none */
        check_spool(write(spool, part.bytes, part.size) == (ssize_t)part.size);
        size += part.size;
    }
    free(part.bytes);
    return map_spool(spool, size);
}

void block_page_out(const block *b)
{
    if (b->mapped)
        madvise(b->bytes, b->size, MADV_DONTNEED);
}

void block_release(block *b)
{
    if (b->mapped)
        munmap(b->bytes, b->size);
    else
        free(b->bytes);
    *b = (block){0};
}
