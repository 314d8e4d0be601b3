#include "cli/fpga/simulator.h"

#include "cli/cleanup.h"
#include "cli/fpga/folder.h"
#include "cli/fpga/testbench.h"
#include "cli/fpga/tools.h"
#include "cli/input.h"
#include "cli/report.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The program is kept in the user's folder, with all that it was built from appended to it. */
#define PROGRAM "clpool_simulator"
#define KEPT_PROGRAM IMAGE_LINK "/" PROGRAM
#define BUILT_PROGRAM "objects/" PROGRAM

/* A kernel that takes this many times its model's cycles, and the spare ones, has hung. */
#define MOST_SLOWDOWN 32
#define SPARE_CYCLES 10000

extern const unsigned char embedded_testbench_cpp[], embedded_testbench_h[];

/* The testbench times the core by these signals. */
static const char probes[] = "`verilator_config\n"
                             "public_flat_rd -module \"clpool_kernel\" -var \"in_*\"\n"
                             "public_flat_rd -module \"clpool_kernel\" -var \"out_*\"\n";

static struct {
    pthread_mutex_t lock; /* the driver may run two queues at once */
    clpool_fpga_simulator simulator;
    const char *verilator, *origin;
    const char *program; /* NULL until the first run */
    int64_t runs;
    simulated_cycles cycles;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

typedef struct {
    const void *bytes;
    size_t size;
} chunk;

/* Writes a file in the work folder, from chunks that end with a NULL one. */
static bool try_to_write(const char *name, const chunk *chunks)
{
    FILE *file = fopen(work_path(name), "wbe");
    bool written = file != NULL;
    for (; written && chunks->bytes; chunks++)
        written = fwrite(chunks->bytes, 1, chunks->size, file) == chunks->size;
    return file && fclose(file) == 0 && written;
}

static void write_chunks(const char *name, const chunk *chunks)
{
    if (!try_to_write(name, chunks))
        fail("cannot write %s: %s", work_path(name), strerror(errno));
}

static void write_text(const char *name, const void *text)
{
    write_chunks(name, (chunk[]){{text, strlen(text)}, {0}});
}

static bool kept_program_is_current(void)
{
    if (access(work_path(KEPT_PROGRAM), R_OK | X_OK) != 0)
        return false;
    block program = input_open(work_path(KEPT_PROGRAM));
    const size_t length = strlen(state.origin);
    const bool is_current = program.size > length && memcmp(program.bytes + program.size - length,
                                                            state.origin, length) == 0;
    block_release(&program);
    return is_current;
}

/* A folder that cannot be written to is only built afresh each time. */
static void keep_program(void)
{
    block program = input_open(work_path(BUILT_PROGRAM));
    const char *draft = formatted(KEPT_PROGRAM ".%ld", (long)getpid());
    const char *from = work_path(draft);
    const char *to = work_path(KEPT_PROGRAM);
    const chunk chunks[] = {
        {program.bytes, program.size}, {state.origin, strlen(state.origin)}, {0}};
    if (!try_to_write(draft, chunks) || chmod(from, 0755) != 0 || rename(from, to) != 0)
        unlink(from);
    block_release(&program);
}

static const char *build_program(void)
{
    if (kept_program_is_current())
        return KEPT_PROGRAM;
    write_text("testbench.cpp", embedded_testbench_cpp);
    write_text("testbench.h", embedded_testbench_h);
    write_text("probes.vlt", probes);
    const tool_call call = {{state.verilator,   "--cc",        "--exe",
                             "--build",         "-j",          "0",
                             "--assert",        "-Wno-fatal",  "--x-initial",
                             "unique",          "--x-assign",  "unique",
                             "--top-module",    KERNEL_MODULE, "--Mdir",
                             "objects",         "-o",          PROGRAM,
                             "probes.vlt",      "-F",          (IMAGE_LINK "/files.f"),
                             "../testbench.cpp"},
                            "verilator.log"};
    tools_run(&call, 1, 1);
    keep_program();
    return BUILT_PROGRAM;
}

static _Thread_local bool is_simulating;

/* A run fails on the driver's thread, for which the exit handler of Intel's driver would wait for
 * ever. This handler is registered later, so it comes first. */
static void skip_the_drivers_exit_handler(void)
{
    if (is_simulating)
        cleanup_fail_at_once();
}

static void simulate(void *user, const clpool_fpga_run *run)
{
    (void)user;
    pthread_mutex_lock(&state.lock);
    is_simulating = true;
    if (!state.program) {
        atexit(skip_the_drivers_exit_handler);
        state.program = build_program();
    }
    testbench_job job = {.register_count = run->register_count,
                         .source_bytes = run->source_bytes,
                         .target_bytes = run->target_bytes,
                         .seed = ++state.runs,
                         .cycle_limit = MOST_SLOWDOWN * run->modelled_cycles + SPARE_CYCLES};
    write_chunks("job", (chunk[]){{&job, sizeof job},
                                  {run->registers, run->register_count * sizeof *run->registers},
                                  {run->source, run->source_bytes},
                                  {run->target, run->target_bytes},
                                  {0}});
    tools_run(&(tool_call){{state.program, "job"}, "simulator.log"}, 1, 1);
    block finished = input_open(work_path("job"));
    memcpy(&job, finished.bytes, sizeof job);
    memcpy(run->target, finished.bytes + finished.size - run->target_bytes, run->target_bytes);
    block_release(&finished);
    state.cycles.core += job.core_cycles;
    state.cycles.kernel += job.kernel_cycles;
    is_simulating = false;
    pthread_mutex_unlock(&state.lock);
}

bool is_simulated(const char *image)
{
    struct stat status;
    return image && stat(image, &status) == 0 && S_ISDIR(status.st_mode);
}

const clpool_fpga_simulator *simulator_open(const char *folder)
{
    char *sources = rtl_folder_read(folder).sources;
    const char *manifest = formatted("%s/image.txt", folder);
    state.simulator =
        (clpool_fpga_simulator){.manifest = read_text_file(manifest), .run = simulate};
    state.verilator = tool_find(TOOL_VERILATOR);
    state.origin = formatted("%s\n%s%s%s", state.verilator, embedded_testbench_h,
                             embedded_testbench_cpp, sources);
    work_folder_open(folder);
    free(sources);
    return &state.simulator;
}

simulated_cycles simulator_take_cycles(void)
{
    pthread_mutex_lock(&state.lock);
    const simulated_cycles cycles = state.cycles;
    state.cycles = (simulated_cycles){0};
    pthread_mutex_unlock(&state.lock);
    return cycles;
}

void print_cycles(FILE *out, const char *before, simulated_cycles cycles, const char *after)
{
    if (cycles.core > 0)
        fprintf(out, "%s%" PRId64 " cycles in the core, %" PRId64 " memory-mapped%s", before,
                cycles.core, cycles.kernel, after);
}

json_t *with_cycles(json_t *object, simulated_cycles cycles)
{
    if (cycles.core > 0)
        json_object_update_new(object,
                               json_pack("{sI sI}", "cycles", (json_int_t)cycles.core,
                                         "memory_mapped_cycles", (json_int_t)cycles.kernel));
    return allocated(object);
}
