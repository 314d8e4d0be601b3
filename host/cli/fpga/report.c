/* clpool fpga report */
#include "cli/report.h"
#include "cli/fpga/folder.h"
#include "cli/fpga/synthesis.h"
#include "cli/fpga/tools.h"
#include "cli/options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_SEEDS 100

typedef struct {
    word_list cores, targets;
    int64_t seeds, jobs;
    bool memory_mapped, no_route, json;
} settings;

static const option rows[] = {
    {"--core", "N", OPTION_LIST, offsetof(settings, cores),
     "measure this core, counted from 0; may be repeated; default: all"},
    {"--target", "NAME", OPTION_LIST, offsetof(settings, targets),
     "amd, altera or lattice; may be repeated; default: all"},
    {"--memory-mapped", NULL, OPTION_FLAG, offsetof(settings, memory_mapped),
     "measure the memory-mapped kernel, with all the cores in it"},
    {"--seeds", "N", OPTION_NUMBER, offsetof(settings, seeds),
     "route with the seeds from 1 to N, and give the worst clock; default: 1"},
    {"--no-route", NULL, OPTION_FLAG, offsetof(settings, no_route), "give the area alone"},
    {"--jobs", "N", OPTION_NUMBER, offsetof(settings, jobs),
     "how many tools run at once; default: one for each processor"},
    JSON_OPTION(settings, json),
    {0},
};

static bool is_chosen(const word_list *list, const char *word)
{
    bool found = list->count == 0;
    for (int i = 0; i < list->count; i++)
        found |= strcmp(list->words[i], word) == 0;
    return found;
}

static void check_choices(const settings *s, size_t core_count)
{
    const char *names[TARGET_COUNT];
    for (int t = 0; t < TARGET_COUNT; t++)
        names[t] = targets[t].name;
    for (int i = 0; i < s->targets.count; i++)
        PARSE_CHOICE("--target", s->targets.words[i], names);
    for (int i = 0; i < s->cores.count; i++) {
        const size_t core = strtoul(s->cores.words[i], NULL, 10) % core_count;
        if (strcmp(formatted("%zu", core), s->cores.words[i]) != 0)
            fail_usage("--core takes a number from 0 to %zu, not '%s'", core_count - 1,
                       s->cores.words[i]);
    }
    if (s->memory_mapped && s->cores.count > 0)
        fail_usage("the memory-mapped kernel holds every core: leave out --core");
    if (s->seeds > MAX_SEEDS)
        fail_usage("--seeds takes at most %d", MAX_SEEDS);
}

static size_t list_measurements(const settings *s, size_t core_count, measurement *list)
{
    size_t count = 0;
    for (size_t core = 0; core < (s->memory_mapped ? 1 : core_count); core++)
        for (int t = 0; t < TARGET_COUNT; t++) {
            measurement m = {.module = KERNEL_MODULE, .target = t};
            if (!s->memory_mapped)
                snprintf(m.module, sizeof m.module, CORE_MODULE "%u", (unsigned)core);
            if (is_chosen(&s->cores, m.module + strlen(CORE_MODULE)) &&
                is_chosen(&s->targets, targets[t].name))
                list[count++] = m;
        }
    return count;
}

static double worst_clock(const measurement *m)
{
    double worst = 0;
    for (size_t i = 0; i < json_array_size(m->routes); i++) {
        const double mhz = json_number_value(json_object_get(json_array_get(m->routes, i), "mhz"));
        worst = i == 0 || mhz < worst ? mhz : worst;
    }
    return worst;
}

static json_t *measurement_to_json(const measurement *m)
{
    const target_info *target = &targets[m->target];
    json_t *object = allocated(json_pack(
        "{ss sI sI sI ss sI sO}", "family", target->family, "luts",
        (json_int_t)m->used[RESOURCE_LUTS], "flip_flops", (json_int_t)m->used[RESOURCE_FLIP_FLOPS],
        "ram_blocks", (json_int_t)m->used[RESOURCE_RAM_BLOCKS], "ram_block", target->ram_block,
        "dsps", (json_int_t)m->used[RESOURCE_DSPS], "cells", m->cells));
    if (m->target == TARGET_LATTICE)
        json_object_update_new(
            object, json_pack("{ss sb}", "device", ROUTED_DEVICE, "fits", !m->too_large));
    if (m->routes)
        json_object_update_new(object,
                               json_pack("{sf sO}", "mhz", worst_clock(m), "routes", m->routes));
    return object;
}

static void print_as_json(const measurement *list, size_t count)
{
    json_t *modules = allocated(json_object());
    for (const measurement *m = list; m < list + count; m++) {
        if (!json_object_get(modules, m->module))
            json_object_set_new(modules, m->module, json_object());
        json_object_set_new(json_object_get(modules, m->module), targets[m->target].name,
                            measurement_to_json(m));
    }
    print_json(modules);
}

static void print_table(const measurement *list, size_t count, int64_t seeds)
{
    bool routed = false;
    puts("module           target   family          LUTs  flip-flops   RAM blocks   DSPs    MHz");
    for (const measurement *m = list; m < list + count; m++) {
        const target_info *target = &targets[m->target];
        printf("%-16s %-8s %-11s %8" PRId64 " %11" PRId64 " %5" PRId64 " %-6s %6" PRId64, m->module,
               target->name, target->family, m->used[RESOURCE_LUTS], m->used[RESOURCE_FLIP_FLOPS],
               m->used[RESOURCE_RAM_BLOCKS], target->ram_block, m->used[RESOURCE_DSPS]);
        if (m->routes)
            printf(" %6.1f", worst_clock(m));
        puts(m->too_large ? "  too large to route on an " ROUTED_DEVICE : "");
        routed |= m->routes != NULL;
    }
    puts("The counts are Yosys's, and a vendor's own tools will give others.");
    if (routed)
        printf("The clock is nextpnr's for an " ROUTED_DEVICE ": the worst of %" PRId64
               " seed%s.\n",
               seeds, seeds == 1 ? "" : "s");
}

static int run_report(char **words)
{
    settings s = {.seeds = 1, .jobs = sysconf(_SC_NPROCESSORS_ONLN)};
    if (parse_options(&fpga_report_command, (option_group[]){{"Options", rows, &s}, {0}}, words,
                      1) == 0)
        fail_usage("give a folder of RTL; see `clpool fpga report --help`");
    const rtl_folder folder = rtl_folder_read(words[0]);
    free(folder.sources);
    check_choices(&s, folder.core_count);
    measurement *list = allocated(calloc(folder.core_count * TARGET_COUNT, sizeof *list));
    const size_t count = list_measurements(&s, folder.core_count, list);
    work_folder_open(words[0]);
    measure(list, count, s.no_route ? 0 : (size_t)s.seeds, (size_t)s.jobs);
    if (s.json)
        print_as_json(list, count);
    else
        print_table(list, count, s.seeds);
    for (size_t i = 0; i < count; i++) {
        json_decref(list[i].cells);
        json_decref(list[i].routes);
    }
    free(list);
    return EXIT_SUCCESS;
}

const command fpga_report_command = {
    .name = "fpga report",
    .summary = "Measure the area and the clock of generated RTL, with Yosys and nextpnr.",
    .usage = "DIR [OPTIONS]",
    .details =
        "DIR is from `clpool fpga generate --vendor rtl`. Each core is synthesised for AMD,\n"
        "Altera and Lattice, and placed and routed on a Lattice ECP5. It takes about a\n"
        "minute for each core.\n",
    .examples = "  clpool fpga report image\n"
                "  clpool fpga report image --core 0 --target lattice --seeds 3 --json\n",
    .run = run_report,
};
