/* The rates are those of a large data-centre GPU, from its specifications, for one compute unit and
 * in cycles. They have only to rank tilings. */
#include "select/gpu/cost.h"

#include "base/numbers.h"
#include "base/text.h"
#include "base/type.h"

#define MEMORY_BYTES_PER_CYCLE 13.0
#define CACHE_BYTES_PER_CYCLE 24.0 /* with every unit asking */
#define PORT_BYTES_PER_CYCLE 48.0  /* with one */
#define ITEM_INSTRUCTIONS_PER_CYCLE 96.0
#define INSTRUCTION_LATENCY 3.0
#define BUSY_WAIT 1500.0 /* for memory that is saturated */
#define IDLE_WAIT 500.0
#define GROUP_START 400.0
#define GROUP_DISPATCH 300.0 /* the least between two groups */
#define LAUNCH 6000.0

#define RESIDENT_GROUPS 32

#define ROUND_TO_INTEGER 12 /* instructions */
#define ROUND_TO_HALF 2

/* Narrow accesses keep fewer bytes in flight. Along a row, more of them hit the cache. */
#define HALVED_ACCESS_COST(layer) ((layer)->channels_inner ? 0.04 : 0.028)
#define PARTIAL_BYTE_COST 0.25 /* in bytes of memory traffic */
#define EXCESS_COST 4  /* partial bytes, for each that a store's sectors hold beyond its own */
#define MOST_PARTIAL 2 /* partial bytes for each that is written */
#define SLOW_LOCAL_COST 4
#define STARVATION_COST 8    /* for too few resident items; steep, as they can also spill */
#define NOT_OVERLAPPED 0.15  /* the share of other resources' time that the busiest cannot hide */
#define ONE_IMAGE_WEIGHT 0.4 /* the rest goes to the time for an endless batch */

int widen_instructions(const gpu_layer_t *layer)
{
    return layer->source.element_bytes < WORD_BYTES;
}

int finish_instructions(const gpu_layer_t *layer)
{
    if (type_info(layer->request->problem->type)->is_integer)
        return ROUND_TO_INTEGER;
    return 1 + (layer->target.element_bytes < WORD_BYTES ? ROUND_TO_HALF : 0);
}

static double bytes_of(const operand_t *tensor)
{
    return (double)volume(tensor->size) * tensor->element_bytes;
}

double image_bytes(const gpu_layer_t *layer)
{
    return bytes_of(&layer->source) + bytes_of(&layer->target);
}

double partial_bytes(double stored, double written)
{
    return smaller(EXCESS_COST * larger(stored - written, 0), MOST_PARTIAL * written);
}

double local_memory_penalty(const gpu_layer_t *layer)
{
    return layer->traits.slow_local ? SLOW_LOCAL_COST : 1;
}

double narrow_access_penalty(const gpu_layer_t *layer, int read_elements, int write_elements)
{
    const double read = bytes_of(&layer->source);
    const double read_share = read / image_bytes(layer);
    double factor = 1;
    for (int bytes = layer->source.element_bytes * read_elements; bytes < PACKET_BYTES; bytes *= 2)
        factor += HALVED_ACCESS_COST(layer) * read_share;
    for (int bytes = layer->target.element_bytes * write_elements; bytes < PACKET_BYTES; bytes *= 2)
        factor += HALVED_ACCESS_COST(layer) * (1 - read_share);
    return factor;
}

/* The time of resources that work at once. */
static double overlapped(const double *cycles, size_t count)
{
    double longest = 0;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        longest = larger(longest, cycles[i]);
        sum += cycles[i];
    }
    return longest + NOT_OVERLAPPED * (sum - longest);
}

static double resident_groups(const gpu_traits_t *traits, const group_work_t *work,
                              int64_t group_size, int local_bytes)
{
    const int64_t items = round_up(group_size, traits->wave);
    /* Such a GPU gives an item its usual share of registers, or twice that. */
    const int64_t step = traits->spares_registers ? item_registers(traits) : 1;
    const int64_t registers = round_up((int64_t)work->registers, step);
    int64_t groups = min64(RESIDENT_GROUPS, traits->resident_items / items);
    groups = min64(groups, traits->resident_registers / (items * registers));
    groups = min64(groups, traits->resident_local_bytes / max64(local_bytes, 1));
    return (double)max64(groups, 1);
}

static double lifetime(const group_work_t *work, double wait)
{
    return GROUP_START + work->waits * wait + work->critical_path * INSTRUCTION_LATENCY;
}

double estimate_time(const gpu_layer_t *layer, const group_work_t *work, const pass_t *pass,
                     int local_bytes)
{
    const double bytes = image_bytes(layer);
    const double groups = (double)pass->units_per_image / (double)pass->units_per_group;
    const double issue = work->instructions * layer->traits.wave / ITEM_INSTRUCTIONS_PER_CYCLE;
    const double copy = bytes / groups / MEMORY_BYTES_PER_CYCLE;
    const double memory = copy + PARTIAL_BYTE_COST * work->partial_bytes / MEMORY_BYTES_PER_CYCLE;
    const double cache = work->traffic / CACHE_BYTES_PER_CYCLE;
    const double resident = resident_groups(&layer->traits, work, pass->group_size, local_bytes);
    const double latency = lifetime(work, BUSY_WAIT) / resident;
    const double steady[] = {memory, cache, issue, work->accesses, latency, GROUP_DISPATCH};
    const double streaming = overlapped(steady, COUNT_OF(steady));

    const double cores = layer->traits.cores;
    const double alone[] = {work->traffic / PORT_BYTES_PER_CYCLE, issue, work->accesses};
    const double one_image = LAUNCH + work->final_waits * IDLE_WAIT + lifetime(work, IDLE_WAIT) +
                             larger(overlapped(alone, COUNT_OF(alone)), streaming * groups / cores);
    const double one_copy = LAUNCH + GROUP_START + IDLE_WAIT + copy * groups / cores;
    const double wanted =
        smaller(layer->traits.enough_items / (double)pass->group_size, RESIDENT_GROUPS);
    const double starved = 1 + STARVATION_COST * larger(wanted / resident - 1, 0);
    return starved *
           ((1 - ONE_IMAGE_WEIGHT) * streaming / copy + ONE_IMAGE_WEIGHT * one_image / one_copy);
}
