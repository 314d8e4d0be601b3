#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for memfd_create()
#include "harness.h"

#include "transfer/piece_size.h"

#include <setjmp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_BLOCKS 65536

const char *file_of(const uint8_t *data, size_t size)
{
    static int file;
    static char path[32];
    if (!file) {
        file = memfd_create("input", 0);
        snprintf(path, sizeof path, "/dev/fd/%d", file);
    }
    REQUIRE(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    return path;
}

static _Thread_local bool reading;
static jmp_buf refused;
static const volatile void *blocks[MAX_BLOCKS];
static size_t block_count;
static void *mapping;
static size_t mapping_size;

static void note_allocation(const volatile void *block, size_t size)
{
    (void)size;
    if (reading && block_count < MAX_BLOCKS)
        blocks[block_count++] = block;
}

static void note_release(const volatile void *block)
{
    for (size_t i = reading ? block_count : 0; i > 0; i--) {
        if (blocks[i - 1] == block) {
            blocks[i - 1] = blocks[--block_count];
            return;
        }
    }
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's and the sanitizers' names
int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                              void (*on_free)(const volatile void *));
__attribute__((noreturn)) void __real_exit(int status);
__attribute__((noreturn)) void __wrap_exit(int status);
void *__real_mmap64(void *at, size_t size, int access, int flags, int file, off_t offset);
void *__wrap_mmap64(void *at, size_t size, int access, int flags, int file, off_t offset);

void __wrap_exit(int status)
{
    if (reading)
        longjmp(refused, 1);
    __real_exit(status);
}

void *__wrap_mmap64(void *at, size_t size, int access, int flags, int file, off_t offset)
{
    mapping_size = size;
    return mapping = __real_mmap64(at, size, access, flags, file, offset);
}

int __real_munmap(void *at, size_t size);
int __wrap_munmap(void *at, size_t size);

int __wrap_munmap(void *at, size_t size)
{
    mapping = at == mapping ? MAP_FAILED : mapping;
    return __real_munmap(at, size);
}

typedef int (*comparison)(const void *, const void *);
void *__real_tsearch(const void *key, void **root, comparison compare);
void *__wrap_tsearch(const void *key, void **root, comparison compare);

/* The command keeps its texts in a tree for good, so a refusal must not free them. */
void *__wrap_tsearch(const void *key, void **root, comparison compare)
{
    void *node = __real_tsearch(key, root, compare);
    note_release(key);
    note_release(node);
    return node;
}
// NOLINTEND(bugprone-reserved-identifier)

void read_or_refuse(void (*reader)(const char *path), const uint8_t *data, size_t size)
{
    static bool hooked;
    if (!hooked)
        hooked = __sanitizer_install_malloc_and_free_hooks(note_allocation, note_release);
    block_count = 0;
    mapping = MAP_FAILED;
    reading = true;
    if (setjmp(refused) == 0) {
        reader(file_of(data, size));
        reading = false;
        return;
    }
    reading = false;
    while (block_count > 0)
        free((void *)blocks[--block_count]);
    if (mapping != MAP_FAILED)
        munmap(mapping, mapping_size);
}

const clpool_profile paper_device = {.name = "paper",
                                     .type = CL_DEVICE_TYPE_GPU,
                                     .compute_units = 16,
                                     .max_group_size = 256,
                                     .vector_width = 8,
                                     .local_memory = 32 << 10,
                                     .cache = 1 << 20,
                                     .max_buffer = 256 << 20,
                                     .global_memory = 1 << 30,
                                     .dedicated_local_memory = true,
                                     .has_float64 = true,
                                     .has_compiler = true};

static void cut_on_paper(const problem_t *problem, int64_t limit)
{
    box_t first;
    if (view_elements(&problem->target) == 0 ||
        !first_piece(problem, (budget_t){limit / 8, limit / 4, limit}, &first))
        return;
    box_t box = first;
    int pieces = 0;
    do {
        const piece_t piece = problem_piece(problem, &box);
        REQUIRE(view_elements(&piece.problem.source) <= limit &&
                view_elements(&piece.problem.target) <= limit);
    } while (++pieces < 4 && next_piece(problem, &first, &box));
}

void plan_on_paper(const clpool_desc *desc, const clpool_profile *device)
{
    static const char *const families[] = {"cpu", "gpu", "fpga"};
    clpool_resolved layer;
    clpool_error error = {0};
    if (clpool_resolve(desc, &layer, &error) != CLPOOL_OK) {
        REQUIRE(error.status > 0 && error.message[0]);
        return;
    }
    for (int backward = 0; backward < 2; backward++) {
        problem_t problem;
        if (problem_of(&layer, backward, &problem, NULL) == CLPOOL_OK)
            cut_on_paper(&problem, device->max_buffer);
        for (int i = 0; i < 6; i++) {
            const clpool_plan_params params = {.direction = (clpool_direction)backward,
                                               .binding =
                                                   i % 2 ? CLPOOL_RUNTIME : CLPOOL_SPECIALISED,
                                               .kernels = families[i / 2],
                                               .profile = device};
            clpool_choice choice;
            if (clpool_choose(desc, &params, &choice, NULL) == CLPOOL_OK)
                REQUIRE(choice.group_size > 0 &&
                        choice.group_size <= (size_t)device->max_group_size);
        }
    }
}
