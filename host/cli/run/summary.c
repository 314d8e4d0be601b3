#include "cli/run/summary.h"

#include "cli/device_options.h"
#include "cli/layer_options.h"
#include "cli/report.h"
#include "reference/reference.h"
#include "shape.h"

#include <inttypes.h>

/* The device with the largest share of the batch. */
typedef struct {
    clpool_context *context;
    const clpool_choice *choice;
} main_device;

static main_device review_devices(const run_summary *summary)
{
    size_t found = 0;
    int64_t largest = -1;
    clpool_placement part;
    for (size_t i = 0; clpool_group_plan_placement(summary->plan, i, &part); i++) {
        if (part.plan && part.images > largest) {
            largest = part.images;
            found = i;
        }
        if (part.failures > 0)
            fprintf(stderr, "clpool: %s failed, and another device did its work: %s\n",
                    part.device->profile.name, part.last_failure);
    }
    clpool_group_plan_placement(summary->plan, found, &part);
    return (main_device){clpool_group_context(summary->group, found),
                         clpool_plan_choice(part.plan)};
}

static void print_devices(const run_summary *summary)
{
    clpool_placement part;
    for (size_t i = 0; clpool_group_plan_placement(summary->plan, i, &part); i++) {
        printf("device   %s (%s)", part.device->profile.name, part.device->profile.platform);
        if (clpool_group_context(summary->group, 1))
            printf(": %" PRId64 " of the batch; %s", part.images, part.reason);
        putchar('\n');
    }
}

static void print_variants(const clpool_choice *choice, const json_t *stand_ins)
{
    printf("variant  %s, %s binding", choice->variant, binding_name(choice->binding));
    for (size_t i = 0; i < json_array_size(stand_ins); i++)
        printf("%s%s", i ? ", " : ", as planned; pieces ran ",
               json_string_value(json_array_get(stand_ins, i)));
    puts(json_array_size(stand_ins) ? ", with runtime binding" : "");
}

static void print_tensor(const char *role, const char *path, clpool_type type, clpool_shape shape)
{
    printf("%-8s %s: %s %s\n", role, path, clpool_type_name(type),
           format_shape(shape.size, shape.ndim));
}

static void print_layout(const run_summary *summary)
{
    const clpool_desc *desc = &summary->layer.desc;
    const bool last = desc->layout == CLPOOL_CHANNELS_LAST;
    printf("layout   %s, so %dD with C = %" PRId64, layout_name(desc->layout), desc->ndim - 2,
           desc->shape[shape_index_of_channels(desc)]);
    if (summary->is_blocked)
        fputs(" in each block of channels", stdout);
    else if (!summary->layout_given && summary->like)
        printf(" (following %s)", summary->like);
    else if (!summary->layout_given)
        printf(" (assumed; if not, give --channels-%s)", last ? "first" : "last");
    putchar('\n');
}

void run_summary_print(const run_summary *summary, bool verbose)
{
    const main_device device = review_devices(summary);
    const clpool_cache_stats cache = clpool_context_cache_stats(device.context);
    const clpool_resolved *layer = &summary->layer;
    print_tensor("input", summary->input, layout_read(layer, summary->params.direction).type,
                 summary->read);
    print_tensor("output", summary->output, layout_written(layer, summary->params.direction).type,
                 summary->written);
    print_layout(summary);
    print_devices(summary);
    print_variants(device.choice, summary->stand_ins);
    printf("time     %.2f ms, paging the files included; %.0f ms to plan\n",
           summary->run_seconds * 1e3, summary->plan_seconds * 1e3);
    print_cycles(stdout, "RTL      ", summary->cycles, "\n");
    if (!verbose)
        return;
    printf("reason   %s\n", device.choice->reason);
    printf("defines  %s\n", device.choice->defines);
    printf("cache    %" PRId64 " built from source, %" PRId64 " from disk, %" PRId64
           " from memory, %" PRId64 " from a blob\n",
           cache.source_builds, cache.disk_hits, cache.memory_hits, cache.blob_hits);
}

static json_t *tensor_json(const char *path, clpool_shape shape)
{
    return json_pack("{so so}", "path", json_text(path), "shape",
                     json_integers(shape.size, shape.ndim));
}

static json_t *shares_json(const run_summary *summary)
{
    json_t *list = allocated(json_array());
    clpool_placement part;
    for (size_t i = 0; clpool_group_plan_placement(summary->plan, i, &part); i++)
        json_array_append_new(
            list,
            json_pack("{so ss? sI sf so sI}", "device", json_text(part.device->profile.name),
                      "variant", part.plan ? clpool_plan_choice(part.plan)->variant : NULL,
                      "images", (json_int_t)part.images, "alone_ms", part.seconds * 1e3, "reason",
                      json_text(part.reason), "failures", (json_int_t)part.failures));
    return list;
}

json_t *run_summary_json(const run_summary *summary)
{
    const clpool_resolved *layer = &summary->layer;
    const main_device device = review_devices(summary);
    const clpool_choice *choice = device.choice;
    const clpool_cache_stats cache = clpool_context_cache_stats(device.context);
    const struct {
        const char *name;
        json_t *value;
    } fields[] = {
        {"input", tensor_json(summary->input, summary->read)},
        {"output", tensor_json(summary->output, summary->written)},
        {"dtype", json_string(clpool_type_name(layer->desc.type))},
        {"output_dtype", json_string(clpool_type_name(clpool_output_type(&layer->desc)))},
        {"layout", json_string(layout_name(layer->desc.layout))},
        {"layout_given", json_boolean(summary->layout_given)},
        {"device", json_text(clpool_context_device(device.context)->profile.name)},
        {"placement", shares_json(summary)},
        {"family", json_string(choice->family)},
        {"variant", json_string(choice->variant)},
        {"piece_variants", json_incref(summary->stand_ins)},
        {"binding", json_string(binding_name(choice->binding))},
        {"reason", json_text(choice->reason)},
        {"defines", json_text(choice->defines)},
        {"plan_ms", json_real(summary->plan_seconds * 1e3)},
        {"run_ms", json_real(summary->run_seconds * 1e3)},
        {"cache",
         json_pack("{sI sI sI sI}", "source_builds", (json_int_t)cache.source_builds, "disk_hits",
                   (json_int_t)cache.disk_hits, "memory_hits", (json_int_t)cache.memory_hits,
                   "blob_hits", (json_int_t)cache.blob_hits)},
    };
    json_t *object = allocated(json_object());
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        json_object_set_new(object, fields[i].name, fields[i].value);
    return with_cycles(object, summary->cycles);
}
