/* Dividing a box's sums, and writing them to the target in memory order. */
#include "cpu/separable/box.h"
#include "cpu/write_buffer.h"

typedef struct {
    global target_t *target;
    bool rows_have_one_divisor;
    WORKING divisor_t *row_divisors; /* or else, of each element of a row */
    run_t run;
    write_buffer_t buffer;
} writer_t;

INLINE bool has_one_divisor(axis_t a)
{
    return axis_divisor_is_uniform(a) || weighs_sources(a);
}

INLINE bool rows_have_one_divisor(const geometry_t *g, const shape_t *shape)
{
    const int first_row = first_row_axis(shape);
    return (AXIS_D < first_row || has_one_divisor(g->d)) &&
           (AXIS_H < first_row || has_one_divisor(g->h)) &&
           (AXIS_W < first_row || has_one_divisor(g->w));
}

static __attribute__((noinline)) void tabulate_row_divisors(const box_t *box,
                                                            WORKING divisor_t *divisors)
{
    int length = box->shape.channels;
    FOR_SELDOM (x, greater(length, LANES))
        divisors[x] = 1;
    for (int k = AXES - 1; k >= first_row_axis(&box->shape); length *= box->shape.extent[k--])
        for (int t = box->shape.extent[k] - 1; t >= 0; t--)
            for (int x = 0; x < length; x++)
                divisors[t * length + x] = divisors[x] * box->tiles[k].divisors[t];
}

/* The factor of axis k in the divisors of a row that is at place t along it. */
INLINE divisor_t row_divisor(const writer_t *writer, const box_t *box, axis_t a, int k, int t)
{
    if (k >= first_row_axis(&box->shape) && !writer->rows_have_one_divisor)
        return 1;
    return CLPOOL_SPECIALISED && has_one_divisor(a) ? target_divisor(a, 0)
                                                    : box->tiles[k].divisors[t];
}

INLINE void write_vector(const geometry_t *g, const writer_t *writer, const run_t *run, sum_tv sums,
                         int first, int x, int count, divisor_t divisor)
{
    divisor_tv divisors = divisor;
    if (!writer->rows_have_one_divisor)
        divisors *= *(const WORKING unaligned_divisor_tv *)(writer->row_divisors + first + x);
    if (!run->streaming && !run->buffered)
        prefetch_at(run->target + x + PREFETCH_DISTANCE);
    write_run(run, x, finishv(sums, divisors, g->scaling), count);
}

INLINE void write_row(const geometry_t *g, writer_t *writer, run_t run, const WORKING sum_tv *sums,
                      int length, global target_t *to, divisor_t divisor)
{
    for (int first = 0, count = 0; first < length; first += count) {
        count =
            !run.buffered || length - first < LONGEST_RUN + LANES ? length - first : LONGEST_RUN;
        begin_run(&run, &writer->buffer, to + first, count);
#pragma unroll 1
        for (int x = 0; x < count - LANES; x += LANES)
            write_vector(g, writer, &run, *sums++, first, x, LANES, divisor);
        write_vector(g, writer, &run, *sums++, first, greater(count - LANES, 0), count, divisor);
    }
}

/* Restates the shape of a box's targets in constants, wherever all boxes agree. */
INLINE void bind_shape(const geometry_t *g, shape_t *shape)
{
    const int all[] = {target_count(g->d), target_count(g->h), target_count(g->w)};
    FOR_EACH (k, AXES)
        if (CLPOOL_SPECIALISED && all[k] % g->tiling[SLOT_BOX_TARGETS + k] == 0)
            shape->extent[k] = g->tiling[SLOT_BOX_TARGETS + k];
    shape->planes = g->tiling[SLOT_BOX_PLANES] == 1 ? 1 : shape->planes;
    shape->channels = g->tiling[SLOT_BOX_CHANNELS];
}

INLINE void write_rows(const geometry_t *g, const box_t *box, writer_t *writer, run_t run)
{
    shape_t shape = box->shape;
    bind_shape(g, &shape);
    const WORKING sum_tv *array = box->memory + box->full;
    const int length = (int)row_length(&shape);
    const index_t vectors = divide_up(length, LANES);
    global target_t *target = writer->target + box->target;
#pragma unroll 1
    for (position_t at = {0}; at.c < shape.planes; at.c++) {
        const WORKING sum_tv *sums = array + at.c * vectors;
#pragma unroll 1
        for (at.d = 0; at.d < rows_along(&shape, AXIS_D); at.d++) {
#pragma unroll 1
            for (at.h = 0; at.h < rows_along(&shape, AXIS_H); at.h++) {
                const divisor_t divisor = row_divisor(writer, box, g->d, AXIS_D, at.d) *
                                          row_divisor(writer, box, g->h, AXIS_H, at.h);
#pragma unroll 1
                for (at.w = 0; at.w < rows_along(&shape, AXIS_W); at.w++) {
                    write_row(g, writer, run, sums, length, target + offset_at(g->target, at),
                              divisor * row_divisor(writer, box, g->w, AXIS_W, at.w));
                    sums += shape.planes * vectors;
                }
            }
        }
    }
}

INLINE void write_box(const geometry_t *g, const box_t *box, writer_t *writer)
{
    if (box->has_new_rows && !writer->rows_have_one_divisor)
        tabulate_row_divisors(box, writer->row_divisors);
    if (writer->run.buffered)
        write_rows(g, box, writer, (run_t){.buffered = true});
    else
        write_rows(g, box, writer, (run_t){.streaming = writer->run.streaming});
}

/* Whether every row starts and ends on a cache line. */
INLINE streaming_t streams_rows(const geometry_t *g, index_t batch, global const target_t *target)
{
    const pitches_t p = g->target;
    const int *box = g->tiling + SLOT_BOX_TARGETS;
    /* The pitches do not give these lengths, since an axis of one target may have any pitch. */
    const index_t pixel = g->tiling[SLOT_PIXEL_CHANNELS];
    const index_t row = pixel * target_count(g->w);
    const index_t lengths[] = {p.w | g->tiling[SLOT_BOX_CHANNELS] | pixel,
                               (box[AXIS_W] | target_count(g->w)) * pixel,
                               (box[AXIS_H] | target_count(g->h)) * row,
                               (box[AXIS_D] | target_count(g->d)) * row * target_count(g->h)};
    return should_stream(*g, batch, target, lengths[g->tiling[SLOT_ROW_AXES]] | p.c);
}
