/* A text picture of a layer's divisors: a grid of its edge windows, less the uniform middle. */
#include "cli/explain/explain.h"
#include "cli/report.h"
#include "shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SHOWN_WINDOWS 10 /* at each end of an axis */
#define SHOWN_BINS 4
#define GAP "..."

int64_t output_count(const clpool_resolved *layer, int axis)
{
    return layer->output_shape[shape_index_of_axis(&layer->desc, axis)];
}

/* The windows from one end that leave the input, and the first that does not. It stops counting
 * once it is past `limit`. */
static int64_t count_end(const clpool_resolved *layer, int axis, int64_t from, int step,
                         int64_t limit)
{
    int64_t count = 1;
    for (; count <= limit; count++, from += step) {
        const clpool_window window = clpool_window_of(layer, axis, from);
        if (window.inside == window.taps && layer->desc.adaptive_output[0] == 0)
            break;
    }
    return count;
}

axis_edge edge_of(const clpool_resolved *layer, int axis, int64_t limit)
{
    const int64_t outputs = output_count(layer, axis);
    int64_t head = count_end(layer, axis, 0, 1, limit);
    int64_t tail = count_end(layer, axis, outputs - 1, -1, limit);
    const bool is_cut = head > limit || tail > limit;
    head -= head > limit;
    tail -= tail > limit;
    if (outputs <= head + tail + 1)
        return (axis_edge){outputs, outputs, outputs, false};
    return (axis_edge){outputs, head + tail, head, is_cut};
}

int64_t edge_output(const axis_edge *edge, int64_t index)
{
    return index < edge->head ? index : edge->outputs - edge->count + index;
}

/* `outputs` has an index for each spatial axis. */
static double divisor_at(const clpool_resolved *layer, const int64_t *outputs)
{
    double divisor = layer->desc.divisor == CLPOOL_FIXED ? (double)layer->desc.fixed_divisor : 1;
    for (int axis = 0; axis < layer->desc.ndim - 2; axis++)
        divisor *= (double)clpool_window_of(layer, axis, outputs[axis]).divisor;
    return divisor;
}

/* Always three axes: those that the layer lacks come first, and show one output. */
typedef struct {
    const clpool_resolved *layer, *pool;
    int rank;
    axis_edge shown[CLPOOL_MAX_RANK];
    int width; /* of a cell */
} picture;

static const char *format_cell(const picture *p, int plane, int row, int column)
{
    const int64_t at[] = {edge_output(&p->shown[0], plane), edge_output(&p->shown[1], row),
                          edge_output(&p->shown[2], column)};
    const double divisor = divisor_at(p->layer, &at[CLPOOL_MAX_RANK - p->rank]);
    if (!p->pool)
        return formatted("%.0f", divisor);
    const double theirs = divisor_at(p->pool, &at[CLPOOL_MAX_DIMS - p->pool->desc.ndim]);
    if (divisor == 0)
        return p->layer->desc.empty == CLPOOL_NAN ? "NaN" : "0";
    if (theirs == divisor || divisor == 1)
        return formatted("%.0f", theirs / divisor);
    return formatted("%.0f/%.0f", theirs, divisor);
}

static bool follows_gap(const axis_edge *shown, int i)
{
    return i == shown->head;
}

static int last_index_width(const axis_edge *shown)
{
    return snprintf(NULL, 0, "%" PRId64, shown->outputs - 1);
}

static int cell_width(const picture *p)
{
    int width = last_index_width(&p->shown[2]);
    for (int plane = 0; plane < p->shown[0].count; plane++)
        for (int row = 0; row < p->shown[1].count; row++)
            for (int column = 0; column < p->shown[2].count; column++) {
                const int length = (int)strlen(format_cell(p, plane, row, column));
                width = length > width ? length : width;
            }
    return width;
}

/* Row -1 is the heading, which numbers the columns. */
static void print_row(const picture *p, int plane, int row)
{
    const int label_width = last_index_width(&p->shown[1]);
    if (row < 0 || p->rank == 1)
        printf("    %*s %c", label_width + 2, row < 0 ? "w" : "", row < 0 ? '=' : '|');
    else
        printf("    h=%-*" PRId64 " |", label_width, edge_output(&p->shown[1], row));
    for (int column = 0; column < p->shown[2].count; column++) {
        const char *cell = row < 0 ? formatted("%" PRId64, edge_output(&p->shown[2], column))
                                   : format_cell(p, plane, row, column);
        printf("%s %*s", follows_gap(&p->shown[2], column) ? " " GAP : "", p->width + 1, cell);
    }
    putchar('\n');
}

static void print_plane(const picture *p, int plane)
{
    if (p->rank == 3)
        printf("%s    d=%" PRId64 "\n", follows_gap(&p->shown[0], plane) ? "    " GAP "\n" : "",
               edge_output(&p->shown[0], plane));
    for (int row = -1; row < p->shown[1].count; row++) {
        if (follows_gap(&p->shown[1], row))
            puts("    " GAP);
        print_row(p, plane, row);
    }
}

void print_picture(const clpool_resolved *layer, const clpool_resolved *pool)
{
    picture p = {.layer = layer, .pool = pool, .rank = layer->desc.ndim - 2};
    const int limit = layer->desc.adaptive_output[0] ? SHOWN_BINS : SHOWN_WINDOWS;
    for (int i = 0; i < CLPOOL_MAX_RANK; i++) {
        const int axis = i - (CLPOOL_MAX_RANK - p.rank);
        p.shown[i] = axis < 0 ? (axis_edge){1, 1, 1, false} : edge_of(layer, axis, limit);
        if (p.shown[i].count == 0) {
            puts("    (there are no windows)");
            return;
        }
    }
    p.width = cell_width(&p);
    for (int plane = 0; plane < p.shown[0].count; plane++)
        print_plane(&p, plane);
    if (p.shown[0].is_cut || p.shown[1].is_cut || p.shown[2].is_cut)
        puts("    The outputs left out may have other values. --json lists them all.");
}
