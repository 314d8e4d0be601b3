#include "cli/fpga/synthesis.h"

#include "cli/fpga/tools.h"
#include "cli/input.h"
#include "cli/report.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

const target_info targets[TARGET_COUNT] = {
    [TARGET_AMD] = {"amd", "UltraScale+", "BRAM18",
                    "synth_xilinx -family xcup -flatten -noiopad -noclkbuf -abc9"},
    [TARGET_ALTERA] = {"altera", "Cyclone V", "M10K",
                       "synth_intel_alm -family cyclonev -noiopad -noclkbuf"},
    [TARGET_LATTICE] = {"lattice", "ECP5", "EBR", "synth_ecp5"},
};

/* What each type of cell takes; the first row that matches counts. LUTs that serve as RAM, shift
 * registers or inverters are LUTs all the same. */
static const struct {
    const char *pattern;
    int resource;
    int amount;
} cell_costs[] = {
    /* AMD */
    {"LUT[1-6]", RESOURCE_LUTS, 1}, /* and Lattice's LUT4 */
    {"INV", RESOURCE_LUTS, 1},
    {"SRL*", RESOURCE_LUTS, 1},
    {"RAM[36][24]X1S", RESOURCE_LUTS, 1},
    {"RAM[36][24]X1D", RESOURCE_LUTS, 2},
    {"RAM128X1S", RESOURCE_LUTS, 2},
    {"RAM[36][24]M", RESOURCE_LUTS, 4},
    {"RAM128X1D", RESOURCE_LUTS, 4},
    {"RAM256X1S", RESOURCE_LUTS, 4},
    {"RAM[0-9]*", RESOURCE_LUTS, 8},
    {"FD[CPRS]E*", RESOURCE_FLIP_FLOPS, 1},
    {"RAMB18*", RESOURCE_RAM_BLOCKS, 1},
    {"RAMB36*", RESOURCE_RAM_BLOCKS, 2},
    {"DSP48*", RESOURCE_DSPS, 1},
    /* Altera */
    {"MISTRAL_ALUT*", RESOURCE_LUTS, 1},
    {"MISTRAL_NOT", RESOURCE_LUTS, 1},
    {"MISTRAL_MLAB", RESOURCE_LUTS, 1},
    {"MISTRAL_FF", RESOURCE_FLIP_FLOPS, 1},
    {"MISTRAL_M10K", RESOURCE_RAM_BLOCKS, 1},
    {"MISTRAL_MUL*", RESOURCE_DSPS, 1},
    /* Lattice */
    {"CCU2C", RESOURCE_LUTS, 2},
    {"TRELLIS_DPR16X4", RESOURCE_LUTS, 6},
    {"TRELLIS_FF", RESOURCE_FLIP_FLOPS, 1},
    {"*DP*16KD", RESOURCE_RAM_BLOCKS, 1},
    {"MULT18X18D", RESOURCE_DSPS, 1},
};

static const int64_t routed_device_has[RESOURCE_COUNT] = {[RESOURCE_LUTS] = 83640,
                                                          [RESOURCE_FLIP_FLOPS] = 83640,
                                                          [RESOURCE_RAM_BLOCKS] = 208,
                                                          [RESOURCE_DSPS] = 156};

static const char *netlist_name(size_t index)
{
    return formatted("netlist%zu.json", index);
}

static void count_cells(measurement *m, size_t index)
{
    json_t *statistics = read_json_file(work_path(formatted("cells%zu.json", index)));
    if (json_unpack(statistics, "{s{sO}}", "design", "num_cells_by_type", &m->cells) != 0)
        fail("Yosys gave no counts of cells for %s", m->module);
    json_decref(statistics);
    const char *type;
    json_t *count;
    json_object_foreach (m->cells, type, count) {
        for (size_t i = 0; i < sizeof cell_costs / sizeof *cell_costs; i++)
            if (fnmatch(cell_costs[i].pattern, type, 0) == 0) {
                m->used[cell_costs[i].resource] += cell_costs[i].amount * json_integer_value(count);
                break;
            }
    }
    for (int r = 0; r < RESOURCE_COUNT; r++)
        m->too_large |= m->target == TARGET_LATTICE && m->used[r] > routed_device_has[r];
}

static bool is_routed(const measurement *m, size_t seeds)
{
    return seeds > 0 && m->target == TARGET_LATTICE && !m->too_large;
}

static void synthesise(const char *yosys, measurement *list, size_t count, size_t at_once)
{
    tool_call *calls = allocated(calloc(count + 1, sizeof *calls));
    for (size_t i = 0; i < count; i++) {
        /* A failure shows only the end of the log, so the first error must be the last. */
        const char *script = formatted(
            "read_slang --error-limit 1 -F " IMAGE_LINK "/files.f --top %s; %s -top %s; "
            "tee -q -o cells%zu.json stat -json; write_json %s",
            list[i].module, targets[list[i].target].script, list[i].module, i, netlist_name(i));
        calls[i] = (tool_call){{yosys, "-p", script}, formatted("yosys%zu.log", i)};
    }
    tools_run(calls, count, at_once);
    free(calls);
    for (size_t i = 0; i < count; i++)
        count_cells(&list[i], i);
}

/* A flip-flop whose input is `bit`. If it `drives` that bit too, it holds its value. In a netlist,
 * a trailing space keeps a string of digits from being read as a number. */
static json_t *port_register(json_t *clock, json_t *bit, bool drives)
{
    return allocated(json_pack("{ss s{ss ss ss ss} s{ss ss ss} s{sO s[O] so}}", "type",
                               "TRELLIS_FF", "parameters", "GSR", "DISABLED", "CEMUX", "1 ",
                               "CLKMUX", "CLK", "REGSET", "RESET", "port_directions", "CLK",
                               "input", "DI", "input", "Q", "output", "connections", "CLK", clock,
                               "DI", bit, "Q", drives ? json_pack("[O]", bit) : json_array()));
}

static void register_port(json_t *cells, json_t *clock, const char *name, json_t *port)
{
    const bool is_input =
        strcmp(json_string_value(json_object_get(port, "direction")), "input") == 0;
    size_t index;
    json_t *bit;
    json_array_foreach (json_object_get(port, "bits"), index, bit) {
        if (json_is_integer(bit)) /* and not a constant */
            json_object_set_new(cells, formatted("port.%s.%zu", name, index),
                                port_register(clock, bit, is_input));
    }
}

/* A core has more ports than the device has pins, and paths from pins are not timed. So every port
 * but the clock becomes a flip-flop, as the logic around the core would have. */
static void register_ports(const measurement *m, size_t index)
{
    const char *path = work_path(netlist_name(index));
    json_t *netlist = read_json_file(path);
    json_t *top = json_object_get(json_object_get(netlist, "modules"), m->module);
    json_t *ports = json_object_get(top, "ports");
    json_t *pins = allocated(json_object());
    json_t *clock = NULL;
    const char *name;
    json_t *port;
    json_object_foreach (ports, name, port) {
        if (!clock && strstr(name, "clk")) {
            clock = json_object_get(port, "bits");
            json_object_set(pins, name, port);
        }
    }
    if (!clock)
        fail("%s has no port with clk in its name", m->module);
    json_object_foreach (ports, name, port) {
        if (!json_object_get(pins, name))
            register_port(json_object_get(top, "cells"), clock, name, port);
    }
    json_object_set_new(top, "ports", pins);
    if (json_dump_file(netlist, path, JSON_COMPACT) != 0)
        fail("cannot write %s", path);
    json_decref(netlist);
}

static json_t *longest_path(json_t *timing)
{
    json_t *nets = allocated(json_array());
    json_t *path = json_array_get(json_object_get(timing, "critical_paths"), 0);
    size_t index;
    json_t *step;
    json_array_foreach (json_object_get(path, "path"), index, step) {
        if (json_object_get(step, "net"))
            json_array_append(nets, json_object_get(step, "net"));
    }
    return nets;
}

static json_t *read_route(const measurement *m, size_t index, size_t seed)
{
    json_t *timing = read_json_file(work_path(formatted("timing%zu_%zu.json", index, seed)));
    json_t *clock = json_object_iter_value(json_object_iter(json_object_get(timing, "fmax")));
    json_t *mhz = json_object_get(clock, "achieved");
    if (!json_is_number(mhz))
        fail("nextpnr gave no clock for %s", m->module);
    json_t *result = json_pack("{sI sO so}", "seed", (json_int_t)seed, "mhz", mhz, "longest_path",
                               longest_path(timing));
    json_decref(timing);
    return allocated(result);
}

/* The requested clock is out of reach, so that the placer keeps working on the longest paths. It
 * gives them more weight than by default, which keeps registers beside DSP blocks and RAMs. */
static void route(const char *nextpnr, measurement *list, size_t count, size_t seeds,
                  size_t at_once)
{
    tool_call *calls = allocated(calloc(count * seeds + 1, sizeof *calls));
    size_t call_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_routed(&list[i], seeds))
            continue;
        register_ports(&list[i], i);
        for (size_t seed = 1; seed <= seeds; seed++)
            calls[call_count++] = (tool_call){
                {nextpnr, "--85k", "--speed", "8", "--package", "CABGA381", "--freq", "250",
                 "--timing-allow-fail", "--placer-heap-timingweight", "30", "--placer-heap-critexp",
                 "4", "--json", netlist_name(i), "--seed", formatted("%zu", seed), "--report",
                 formatted("timing%zu_%zu.json", i, seed)},
                formatted("nextpnr%zu_%zu.log", i, seed)};
    }
    tools_run(calls, call_count, at_once);
    free(calls);
    for (size_t i = 0; i < count; i++) {
        list[i].routes = is_routed(&list[i], seeds) ? allocated(json_array()) : NULL;
        for (size_t seed = 1; list[i].routes && seed <= seeds; seed++)
            json_array_append_new(list[i].routes, read_route(&list[i], i, seed));
    }
}

void measure(measurement *list, size_t count, size_t seeds, size_t at_once)
{
    const char *yosys = tool_find(TOOL_YOSYS);
    const char *nextpnr = NULL;
    for (size_t i = 0; i < count && !nextpnr; i++)
        nextpnr = is_routed(&list[i], seeds) ? tool_find(TOOL_NEXTPNR) : NULL;
    synthesise(yosys, list, count, at_once);
    route(nextpnr, list, count, seeds, at_once);
}
