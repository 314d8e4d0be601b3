/* A core's constants, in the types of clpool_pkg.sv. */
#include "base/error.h"
#include "fpga/rtl/write.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Where a layer's rows start in one table. Layers whose rows are the same share them. */
typedef struct {
    size_t first;
    bool is_copy;
} place_t;

typedef struct {
    place_t *places; /* for each layer */
    size_t rows;
} table_t;

#define SCALES RTL_AXES /* the table after the three programs */

static const rtl_program_t *program_of(const rtl_core_t *core, int layer, int axis)
{
    return &core->layers[layer]->programs[axis][core->axes[axis].method];
}

static size_t rows_of(const rtl_core_t *core, int table, int layer)
{
    return (size_t)(table == SCALES ? rtl_scale_count(core->layers[layer], 0)
                                    : program_of(core, layer, table)->segment_count);
}

static bool same_rows(const rtl_core_t *core, int table, int a, int b)
{
    const size_t rows = rows_of(core, table, a);
    if (rows != rows_of(core, table, b))
        return false;
    if (table != SCALES)
        return rtl_scale_count(core->layers[a], table + 1) ==
                   rtl_scale_count(core->layers[b], table + 1) &&
               memcmp(program_of(core, a, table)->segments, program_of(core, b, table)->segments,
                      rows * sizeof(segment_t)) == 0;
    for (size_t row = 0; row < rows; row++) {
        const rtl_scale_t *x = &core->layers[a]->scales[row];
        const rtl_scale_t *y = &core->layers[b]->scales[row];
        if (x->multiplier != y->multiplier || x->bias != y->bias || x->rule != y->rule ||
            x->offset != y->offset || memcmp(&x->bounds, &y->bounds, sizeof x->bounds) != 0)
            return false;
    }
    return true;
}

static table_t lay_out(const rtl_core_t *core, int table, place_t *places)
{
    size_t rows = 0;
    for (int layer = 0; layer < core->layer_count; layer++) {
        int twin = 0;
        while (twin < layer && (places[twin].is_copy || !same_rows(core, table, twin, layer)))
            twin++;
        places[layer] = twin < layer ? (place_t){places[twin].first, true} : (place_t){rows, false};
        rows += twin < layer ? 0 : rows_of(core, table, layer);
    }
    return (table_t){places, rows};
}

#define TABLE_END "\n  };\n\n"

static void write_row_start(FILE *out, size_t row)
{
    fprintf(out, "%s\n      %zu: '{", row > 0 ? "," : "", row);
}

static void write_layers(FILE *out, const rtl_core_t *core, const table_t *tables)
{
    fprintf(out, "  localparam layer_t LAYERS[%d] = '{", core->layer_count);
    for (int i = 0; i < core->layer_count; i++) {
        const rtl_layer_t *layer = core->layers[i];
        write_row_start(out, (size_t)i);
        fprintf(out,
                "pixel_beats: %d, last_lanes: %d, programs: '{0: %zu, 1: %zu, 2: %zu}, "
                "first_scale: %zu}",
                layer->pixel_beats, (layer->problem.geometry.channels - 1) % core->lanes + 1,
                tables[0].places[i].first, tables[1].places[i].first, tables[2].places[i].first,
                tables[SCALES].places[i].first);
    }
    fputs(TABLE_END, out);
}

static void write_weights(FILE *out, const rtl_axis_t *axis, const segment_t *segment)
{
    fputs("weights: 512'b", out);
    for (int w = axis->method == SUM_TAPS ? axis->taps - 1 : SUBTRACTS; w >= 0; w--) {
        for (int bit = axis->weight_bits - 1; bit >= 0; bit--)
            fputc('0' + (segment->weights[w] >> bit & 1), out);
        if (w > 0 && axis->weight_bits > 1)
            fputc('_', out);
    }
}

/* An axis's rows follow the `first` that outer axes have, but `next` counts from its own first. */
static void write_programs(FILE *out, const rtl_core_t *core, int axis, table_t table, size_t first)
{
    for (int layer = 0; layer < core->layer_count; layer++) {
        const rtl_program_t *program = program_of(core, layer, axis);
        const place_t place = table.places[layer];
        const int last = program->segment_count - 1;
        const int last_output = last - !program->segments[last].emits;
        for (int i = 0; i <= last && !place.is_copy; i++) {
            const segment_t *s = &program->segments[i];
            write_row_start(out, first + place.first + (size_t)i);
            fprintf(out, "steps: %d, repeats: %d, consumes: %d, emits: %d, ", s->steps, s->repeats,
                    s->consumes, s->emits);
            write_weights(out, &core->axes[axis], s);
            fprintf(out,
                    ", opens: %d, shares: %d,\n           scale_offset: %" PRId64
                    ", last_output: %d, last: %d, next: %zu}",
                    s->opens, s->shares, s->kind * rtl_scale_count(core->layers[layer], axis + 1),
                    i == last_output, i == last, place.first + (size_t)(i == last ? 0 : i + 1));
        }
    }
}

static void write_wide(FILE *out, const char *field, int128_t value)
{
    const int128_t size = value < 0 ? -value : value;
    fprintf(out, "%s: %s128'sh", field, value < 0 ? "-" : "");
    if (size >> 64)
        fprintf(out, "%" PRIx64 "%016" PRIx64 ", ", (uint64_t)(size >> 64), (uint64_t)size);
    else
        fprintf(out, "%" PRIx64 ", ", (uint64_t)size);
}

static void write_scales(FILE *out, const rtl_core_t *core, table_t table)
{
    static const char *const rules[] = {[FRACTION_FLOOR] = "FLOOR",
                                        [FRACTION_TIE_TO_EVEN] = "TIE_TO_EVEN",
                                        [FRACTION_TRUNCATE] = "TRUNCATE"};
    fprintf(out, "  localparam scale_t SCALES[%zu] = '{", table.rows);
    for (int layer = 0; layer < core->layer_count; layer++)
        for (size_t i = 0; i < rows_of(core, SCALES, layer) && !table.places[layer].is_copy; i++) {
            const rtl_scale_t *scale = &core->layers[layer]->scales[i];
            write_row_start(out, table.places[layer].first + i);
            write_wide(out, "multiplier", scale->multiplier);
            write_wide(out, "bias", scale->bias);
            fprintf(out,
                    "rounding: %s, offset: %d,\n           lowest: %" PRId64 ", highest: %" PRId64
                    "}",
                    rules[scale->rule], scale->offset, scale->bounds.lowest, scale->bounds.highest);
        }
    fputs(TABLE_END, out);
}

static void write_hardware(FILE *out, const rtl_core_t *core, const table_t *tables)
{
    static const char *const methods[] = {
        [SUM_NONE] = "NONE", [SUM_TAPS] = "TAPS", [SUM_BINS] = "BINS", [SUM_RUNNING] = "RUNNING"};
    fputs("  localparam axis_t AXES[RANK] = '{", out);
    for (size_t axis = 0, first = 0; axis < RTL_AXES; first += tables[axis++].rows) {
        const rtl_axis_t *a = &core->axes[axis];
        write_row_start(out, axis);
        fprintf(out,
                "method: SUM_%s, taps: %d, window: %d, longest_slice: %" PRId64
                ", shortest_slice: %" PRId64 ",\n           history: %" PRId64
                ", in_bits: %d, sum_bits: %d,\n           first_segment: %zu, segments: %zu, "
                "most_steps: %d, most_repeats: %d}",
                methods[a->method], a->taps, a->window, a->longest_slice, a->shortest_slice,
                a->history, a->in_bits, a->sum_bits, first, tables[axis].rows, a->most_steps,
                a->most_repeats);
    }
    const rtl_divider_t *d = &core->divider;
    fprintf(out,
            TABLE_END
            "  localparam divider_t DIVIDER = '{\n"
            "      multiplier_bits: %d, fraction_bits: %d, quotient_bits: %d, tie_bits: %d,\n"
            "      multiplier_varies: %d, corrects: %d, saturates: %d, clamps: %d};\n\n",
            d->multiplier_bits, d->fraction_bits, d->quotient_bits, greater(d->tie_bits, 1),
            d->multiplier_varies, d->corrects, d->saturates, d->clamps);
}

clpool_status rtl_write_tables(FILE *out, const rtl_core_t *core, clpool_error *error)
{
    const size_t count = (size_t)core->layer_count;
    place_t *places = calloc((SCALES + 1) * count, sizeof *places);
    if (!places)
        return OUT_OF_MEMORY(error);
    table_t tables[SCALES + 1];
    for (int table = 0; table <= SCALES; table++)
        tables[table] = lay_out(core, table, places + (size_t)table * count);
    write_hardware(out, core, tables);
    write_layers(out, core, tables);
    fprintf(out, "  localparam segment_t SEGMENTS[%zu] = '{",
            tables[0].rows + tables[1].rows + tables[2].rows);
    for (size_t axis = 0, first = 0; axis < RTL_AXES; first += tables[axis++].rows)
        write_programs(out, core, (int)axis, tables[axis], first);
    fputs(TABLE_END, out);
    write_scales(out, core, tables[SCALES]);
    free(places);
    return CLPOOL_OK;
}
