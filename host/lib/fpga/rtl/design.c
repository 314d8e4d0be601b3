/* Layers share a core if they have the same ports and sum each axis by the same method. Then a core
 * is dropped wherever another can take its layers with no more taps, and no more memory than the
 * two had. */
#include "fpga/rtl/design.h"

#include "base/error.h"
#include "fpga/layer_name.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool same_stream(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_ports(const rtl_layer_t *a, const rtl_layer_t *b)
{
    return a->type == b->type && a->input_bits == b->input_bits &&
           a->output_bits == b->output_bits &&
           same_stream(a->given->input_stream, b->given->input_stream) &&
           same_stream(a->given->output_stream, b->given->output_stream);
}

/* Appends layers to a core's list. */
static clpool_status extend(rtl_core_t *core, rtl_layer_t *const *layers, int count,
                            clpool_error *error)
{
    rtl_layer_t **longer =
        realloc((void *)core->layers, (size_t)(core->layer_count + count) * sizeof(rtl_layer_t *));
    if (!longer)
        return OUT_OF_MEMORY(error);
    core->layers = longer;
    for (int i = 0; i < count; i++)
        core->layers[core->layer_count++] = layers[i];
    return CLPOOL_OK;
}

static rtl_core_t *core_for(rtl_design_t *design, const rtl_layer_t *layer)
{
    for (size_t c = 0; c < design->core_count; c++) {
        const rtl_layer_t *first = design->cores[c].layers[0];
        if (same_ports(first, layer) &&
            memcmp(first->best_methods, layer->best_methods, sizeof layer->best_methods) == 0)
            return &design->cores[c];
    }
    rtl_core_t *core = &design->cores[design->core_count++];
    *core = (rtl_core_t){.type = layer->type,
                         .lanes = layer->lanes,
                         .input_bits = layer->input_bits,
                         .output_bits = layer->output_bits};
    for (int axis = 0; axis < RTL_AXES; axis++)
        core->axes[axis].method = layer->best_methods[axis];
    return core;
}

static bool could_take(const rtl_core_t *host, const rtl_core_t *guest)
{
    bool possible = host != guest && same_ports(host->layers[0], guest->layers[0]);
    for (int i = 0; i < guest->layer_count && possible; i++)
        for (int axis = 0; axis < RTL_AXES; axis++) {
            const rtl_program_t *p = &guest->layers[i]->programs[axis][host->axes[axis].method];
            possible &= p->possible && p->taps <= host->axes[axis].taps;
        }
    return possible;
}

/* Moves a core's layers to another, if one takes them cheaply, and leaves it with none. */
static clpool_status try_to_drop(rtl_design_t *design, rtl_core_t *guest, clpool_error *error)
{
    for (size_t c = 0; c < design->core_count && guest->layer_count > 0; c++) {
        rtl_core_t *host = &design->cores[c];
        if (host->layer_count == 0 || !could_take(host, guest))
            continue;
        const int64_t apart = host->memory_bits + guest->memory_bits;
        TRY(extend(host, guest->layers, guest->layer_count, error));
        rtl_core_size(host);
        if (host->memory_bits <= apart) {
            guest->layer_count = 0;
        } else {
            host->layer_count -= guest->layer_count;
            rtl_core_size(host);
        }
    }
    return CLPOOL_OK;
}

static int by_place_in_list(const void *a, const void *b)
{
    const rtl_layer_t *first = *(rtl_layer_t *const *)a;
    const rtl_layer_t *second = *(rtl_layer_t *const *)b;
    return (first > second) - (first < second);
}

/* By their first layers, and those with none last. */
static int by_first_layer(const void *a, const void *b)
{
    const rtl_core_t *first = a;
    const rtl_core_t *second = b;
    if (first->layer_count == 0 || second->layer_count == 0)
        return (first->layer_count == 0) - (second->layer_count == 0);
    return by_place_in_list((const void *)first->layers, (const void *)second->layers);
}

static clpool_status group_layers(rtl_design_t *design, clpool_error *error)
{
    for (size_t i = 0; i < design->layer_count; i++) {
        rtl_layer_t *layer = &design->layers[i];
        TRY(extend(core_for(design, layer), &layer, 1, error));
    }
    for (size_t c = 0; c < design->core_count; c++)
        rtl_core_size(&design->cores[c]);
    for (size_t c = 0; c < design->core_count; c++)
        TRY(try_to_drop(design, &design->cores[c], error));

    for (size_t c = 0; c < design->core_count; c++)
        qsort((void *)design->cores[c].layers, (size_t)design->cores[c].layer_count,
              sizeof(rtl_layer_t *), by_place_in_list);
    qsort(design->cores, design->core_count, sizeof *design->cores, by_first_layer);
    while (design->cores[design->core_count - 1].layer_count == 0)
        free((void *)design->cores[--design->core_count].layers);
    return CLPOOL_OK;
}

/* A stream cannot be tiled, so the layer that needs the most memory is refused. */
static clpool_status check_memory(const rtl_design_t *design, int64_t budget, clpool_error *error)
{
    int64_t left = budget;
    for (size_t c = 0; c < design->core_count && left >= 0; c++) {
        const rtl_core_t *core = &design->cores[c];
        left -= (core->memory_bits + 7) / 8;
        for (int axis = 0; axis < RTL_AXES; axis++)
            if (core->axes[axis].longest_slice > INT32_MAX || core->axes[axis].history > INT32_MAX)
                left = -1;
    }
    if (left >= 0)
        return CLPOOL_OK;
    rtl_layer_t *largest = design->layers;
    int64_t most_bits = 0;
    for (size_t c = 0; c < design->core_count; c++)
        for (int i = 0; i < design->cores[c].layer_count; i++) {
            rtl_core_t alone = design->cores[c];
            alone.layers += i;
            alone.layer_count = 1;
            rtl_core_size(&alone);
            if (alone.memory_bits > most_bits) {
                most_bits = alone.memory_bits;
                largest = alone.layers[0];
            }
        }
    const clpool_status status = UNSUPPORTED(
        error,
        "its buffers take %" PRId64 " bytes, which puts the cores past their budget of %" PRId64
        ", and a stream cannot be tiled. Raise --on-chip-bytes; or else the pipelines of "
        "--vendor amd or intel take it in tiles",
        (most_bits + 7) / 8, budget);
    return blame(largest->given, status, error);
}

clpool_status rtl_design_create(const clpool_fpga_layer *layers, size_t count,
                                const clpool_fpga_params *params, rtl_design_t *design,
                                clpool_error *error)
{
    *design = (rtl_design_t){.cores = calloc(count, sizeof *design->cores),
                             .layers = calloc(count, sizeof *design->layers)};
    if (!design->cores || !design->layers)
        return OUT_OF_MEMORY(error);
    design->layer_count = count;
    for (size_t i = 0; i < count; i++)
        TRY(blame(&layers[i],
                  rtl_layer_create(&layers[i], params->lanes, &design->layers[i], error), error));
    TRY(group_layers(design, error));
    TRY(check_memory(design, params->on_chip_bytes, error));
    for (size_t c = 0; c < design->core_count; c++)
        TRY(rtl_core_finish(&design->cores[c], c, error));
    return CLPOOL_OK;
}

void rtl_design_release(rtl_design_t *design)
{
    for (size_t i = 0; i < design->layer_count; i++)
        rtl_layer_release(&design->layers[i]);
    for (size_t c = 0; c < design->core_count; c++) {
        free((void *)design->cores[c].layers);
        free(design->cores[c].scales);
    }
    free(design->cores);
    free(design->layers);
    *design = (rtl_design_t){0};
}
