/* Following a box through the steps of cpu_separable, for the memory and the work that they take.
 * Until they are scaled, all counts are those of one box. */
#include "select/cpu/separable.h"

#define TABLE_ENTRY_BYTES 8 /* no entry is longer, but a range is two */

/* Moving on to a box is worth this many placings, and a block of columns so many steps. */
#define BOX_PLACINGS 50
#define BLOCK_STEPS 12

/* Arrays that outgrow a cache this many times over cost as much again, as they leave the next. */
#define NEXT_LEVEL_RATIO 8

/* The tiles of a regular axis that have tables of their own: the first, the next and the last. */
#define TABULATED_TILES 3

typedef struct {
    const layout_t *layout;
    box_plan_t *plan;
    shape_t shape; /* of the full array */
    int places[AXES];
    bool overreads[AXES]; /* the last tile reads more than it needs, to fill a vector */
    double vectors;       /* in the full array */
    double largest;       /* of all arrays */
    double largest_pair;  /* of two that follow each other */
    double passed;        /* all that went through the arrays */
} progress_t;

static double vectors_of(int64_t elements, int lanes)
{
    return (double)ceil_div(elements, lanes);
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

static void fill_array(progress_t *progress, double vectors)
{
    progress->passed += vectors;
    progress->largest = larger(progress->largest, vectors);
    progress->largest_pair = larger(progress->largest_pair, progress->vectors + vectors);
    progress->vectors = vectors;
}

/* The blocks that FOR_ALL_CHAINS takes some columns in. */
static double count_blocks(const layout_t *layout, int64_t columns, int64_t adjoining)
{
    const int64_t wide = adjoining / layout->chains;
    const int64_t rest = columns - wide * layout->chains;
    const int64_t blocks = wide + rest / FEW_CHAINS + rest % FEW_CHAINS;
    return (double)blocks;
}

/* The leading columns of a box's sources that are one run, if they are read along axis k. */
static int64_t adjoining_sources(const progress_t *progress, int k, int64_t columns)
{
    const layout_t *layout = progress->layout;
    const shape_t *shape = &progress->shape;
    const int64_t length = row_length(shape);
    const bool rows_adjoin = shape->planes == 1 && length % layout->lanes == 0 &&
                             shape->row_axes == 0 && length == layout->whole.channels && k < AXIS_W;
    return rows_adjoin || length % ((int64_t)layout->chains * layout->lanes) == 0
               ? columns
               : length / layout->lanes;
}

static bool needs_pass(const progress_t *progress, int k)
{
    return !is_identity(progress->layout->axes[k]) || progress->overreads[k] ||
           progress->shape.extent[k] != progress->plan->box.extent[k];
}

static void count_pass(progress_t *progress, int k)
{
    const layout_t *layout = progress->layout;
    const problem_t *problem = layout->request->problem;
    const bool reads = k == progress->plan->read_axis;
    if (!reads && !needs_pass(progress, k))
        return;
    axis_t a = layout->axes[k];
    const int places = progress->places[k];
    const int targets = progress->plan->box.extent[k];
    const int64_t pitch = axis_pitch(&progress->shape, k, layout->lanes);
    const int64_t repeats = axis_repeats(&progress->shape, k);
    const double columns = (double)repeats * (double)pitch;
    const int together = reads ? 1 : repeats_together(pitch, repeats, layout->chains);
    const int64_t alone = together > 1 ? repeats % together : repeats;
    const double blocks =
        (double)((repeats - alone) * pitch) / together +
        (double)alone *
            count_blocks(layout, pitch, reads ? adjoining_sources(progress, k, pitch) : pitch);

    /* A group has the places that share a source. Each phase of a dilation has groups of its own.
     */
    const int64_t sharers = problem->backward ? a.window
                            : a.adaptive ? ceil_div((int64_t)a.window * a.bin_outputs, a.bin_inputs)
                                         : divide_up(a.window, a.stride);
    const int phases = lesser(a.dilation, places);
    const int64_t group = clamp64(sharers, 1, greater(divide_up(places, phases), 1));
    const double groups = (double)(phases * ceil_div(divide_up(places, phases), group));
    a.dilation = 1;
    const double terms = groups * sources_under(problem, a, group);
    const double suffixes = sources_along(problem, a) > 1 ? larger(places - groups, 0) : 0;

    cpu_work_t *work = &progress->plan->work;
    *(reads ? &work->loads : &work->local_loads) += columns * terms;
    work->local_loads += columns * suffixes;
    work->local_stores += columns * (places + suffixes);
    work->adds += columns * (terms + suffixes);
    work->steps += blocks * (2 * terms + 4 * (places + suffixes) + BLOCK_STEPS * groups);
    work->loops += (double)repeats / together * groups;
    if (reads) {
        const pitches_t p = layout->geometry->source;
        count_streams(layout->request, work, terms / groups * blocks / columns,
                      (const int64_t[]){p.d, p.h, p.w}[k]);
    }
    const int copies = places - targets;
    const int folds = a.padding_mode == PADDING_REFLECT ? lesser(copies, targets) : copies > 0;
    work->local_loads += columns * (copies + folds);
    work->local_stores += columns * folds;
    work->steps += blocks * (2 * copies + BLOCK_STEPS * folds);
    /* A smaller box may take its runs together, although this one does not. */
    const int64_t side_by_side =
        repeats < FEW_CHAINS ? pitch : max64(pitch, FEW_CHAINS * min64(pitch, layout->chains));
    fill_array(progress, columns * targets + (double)side_by_side * copies);
    progress->shape.extent[k] = targets;
}

static void count_transpose(progress_t *progress, int64_t rows, int64_t length)
{
    const int lanes = progress->layout->lanes;
    const double vectors = vectors_of(rows, lanes) * vectors_of(length, lanes) * lanes;
    cpu_work_t *work = &progress->plan->work;
    work->local_loads += vectors;
    work->local_stores += vectors;
    work->shuffles +=
        vectors * (bit_length(lanes) - 1) / (min64(rows, length) <= NARROW_SQUARE(lanes) ? 2 : 1);
    fill_array(progress, (double)max64(length, lanes) * vectors_of(rows, lanes));
}

static bool sums_along_rows(const progress_t *progress)
{
    bool has_pass = false;
    for (int k = first_row_axis(&progress->shape); k < AXES; k++)
        has_pass |= needs_pass(progress, k);
    return has_pass;
}

static void count_along_rows(progress_t *progress)
{
    const int first = first_row_axis(&progress->shape);
    if (!sums_along_rows(progress))
        return;
    const int64_t rows = count_rows(&progress->shape);
    count_transpose(progress, rows, row_length(&progress->shape));
    for (int k = first; k < AXES; k++)
        count_pass(progress, k);
    count_transpose(progress, row_length(&progress->shape), rows);
}

/* The places that folding adds to a tile of `length` targets: the most, or else the mean. A tile
 * that is reflected runs from its last target's copy to that target. */
static int64_t folded_places(axis_t a, int64_t length, int64_t all, bool is_mean)
{
    if (!axis_has_real_padding(a))
        return 0;
    const int64_t pads = (int64_t)a.pad_begin + a.pad_end;
    const int64_t longer = greater(a.pad_begin, a.pad_end);
    const bool reflects = a.padding_mode == PADDING_REFLECT;
    int64_t most = length < all ? longer : pads;
    if (reflects)
        most = min64(2 * (length + pads < a.size ? longer : pads), all - length + pads);
    const int64_t of_all_tiles = pads + (reflects ? pads * (longer / length) : 0);
    return is_mean ? min64(ceil_div(of_all_tiles, ceil_div(all, length)), most) : most;
}

/* Sets the shape to the largest that a box's sources have, by the rules of move_box(). */
static void size_sources(progress_t *progress, bool is_mean)
{
    const layout_t *layout = progress->layout;
    const problem_t *problem = layout->request->problem;
    shape_t *shape = &progress->shape;
    const int first = first_row_axis(shape);
    for (int k = AXES - 1; k >= 0; k--) {
        const axis_t a = layout->axes[k];
        const int64_t all = (int64_t)source_count(problem, a);
        progress->places[k] = shape->extent[k];
        if (problem->backward)
            progress->places[k] +=
                (int)folded_places(a, shape->extent[k], layout->whole.extent[k], is_mean);
        int64_t least = k > first ? all : 1;
        if (k == first)
            least = ceil_div(layout->lanes, extent_of(shape, k + 1, AXES) * shape->channels);
        const int last_tile = (layout->whole.extent[k] - 1) % shape->extent[k] + 1;
        progress->overreads[k] = last_tile < min64(least, all);
        shape->extent[k] = (int)clamp64(least, sources_under(problem, a, progress->places[k]), all);
    }
}

/* The first axis across the rows that needs a pass, or whose extent must stay outermost. */
static int find_read_axis(const progress_t *progress)
{
    const int row_axes = progress->shape.row_axes;
    if (row_axes > 0 && progress->layout->request->problem->backward)
        return AXES;
    for (int k = 0; k < first_row_axis(&progress->shape); k++)
        if (needs_pass(progress, k) || progress->shape.extent[k] > 1)
            return k;
    return AXES;
}

/* The contiguous runs that a box's sources, or its targets, are in their tensor. */
static double count_runs(const layout_t *layout, const shape_t *box, const shape_t *elements)
{
    double runs = 1;
    bool is_cut = box->channels < layout->whole.channels;
    for (int k = AXES - 1; k >= 0; k--) {
        runs *= is_cut ? elements->extent[k] : 1;
        is_cut |= box->extent[k] < layout->whole.extent[k];
    }
    return runs * (is_cut ? box->planes : 1);
}

static void count_steps(progress_t *progress)
{
    const layout_t *layout = progress->layout;
    const problem_t *problem = layout->request->problem;
    box_plan_t *plan = progress->plan;
    cpu_work_t *work = &plan->work;
    if (plan->read_axis == AXES) {
        work->loads = progress->largest = plan->vectors[SLOT_OFFSETS];
        if (!sums_along_rows(progress)) {
            work->local_stores = work->loads;
            work->steps = 2 * work->loads;
            fill_array(progress, work->loads);
        }
    }
    if (problem->backward)
        count_along_rows(progress);
    for (int k = 0; k < first_row_axis(&plan->box); k++)
        count_pass(progress, k);
    if (!problem->backward)
        count_along_rows(progress);
    const double rows = (double)count_rows(&plan->box);
    work->results = rows * vectors_of(row_length(&plan->box), layout->lanes);
    work->partial_results = row_length(&plan->box) < layout->lanes ? rows : 0;
    work->local_loads += work->results;
    work->steps += 2 * work->results;
    work->loops += rows;
    work->split_loads =
        work->loads * split_share(layout->request, layout->lanes, (int64_t)layout->source_row);
}

static void size_working_memory(const progress_t *progress, const shape_t *sources)
{
    const layout_t *layout = progress->layout;
    const problem_t *problem = layout->request->problem;
    const int vector_bytes = layout->lanes * problem_sum_size(problem);
    box_plan_t *plan = progress->plan;
    for (int k = 0; k < AXES; k++) {
        plan->vectors[SLOT_RANGES + k] = 2.0 * progress->places[k];
        plan->vectors[SLOT_DIVISORS + k] = plan->box.extent[k];
        plan->vectors[SLOT_WEIGHTS + k] = problem->backward ? sources->extent[k] : 0;
    }
    plan->vectors[SLOT_ROW_DIVISORS] = (double)max64(row_length(&plan->box), layout->lanes);
    for (int slot = SLOT_RANGES; slot < SLOT_WORKING_VECTORS; slot++) {
        /* So far, each table's length is in entries. */
        const int64_t table_bytes = (int64_t)plan->vectors[slot] * TABLE_ENTRY_BYTES;
        plan->vectors[slot] =
            slot < SLOT_FIRST_ARRAY ? vectors_of(table_bytes, vector_bytes) : progress->largest;
        plan->working_bytes += plan->vectors[slot] * vector_bytes;
    }
}

/* Returns the boxes of one image, which is a fraction if a box has several. */
static double count_boxes(const progress_t *progress)
{
    const layout_t *layout = progress->layout;
    const shape_t *box = &progress->plan->box;
    const int planes = layout->geometry->channels;
    double boxes =
        box->planes > planes ? (double)planes / box->planes : divide_up(planes, box->planes);
    progress->plan->work.placings += BOX_PLACINGS;
    for (int k = 0; k < AXES; k++) {
        const int tiles = divide_up(layout->whole.extent[k], box->extent[k]);
        const int tabulated = layout->axes[k].adaptive ? tiles : lesser(tiles, TABULATED_TILES);
        if (tiles > 1)
            progress->plan->work.placings += (double)progress->places[k] * tabulated / tiles;
        boxes *= tiles;
    }
    return boxes * divide_up(layout->whole.channels, box->channels);
}

static box_plan_t follow_box(const layout_t *layout, const shape_t *box, bool is_mean)
{
    const request_t *request = layout->request;
    const int64_t source_size = problem_source_size(request->problem);
    const double vector_bytes = (double)layout->lanes * problem_sum_size(request->problem);
    box_plan_t plan = {.box = *box};
    progress_t progress = {.layout = layout, .plan = &plan, .shape = *box};
    size_sources(&progress, is_mean);
    const shape_t sources = progress.shape;
    const double rows = (double)count_rows(&sources);
    plan.source_bytes = rows * (double)row_length(&sources) * (double)source_size;
    plan.read_axis = find_read_axis(&progress);
    plan.vectors[SLOT_OFFSETS] = rows /
                                 (plan.read_axis < AXES ? sources.extent[plan.read_axis] : 1) *
                                 vectors_of(row_length(&sources), layout->lanes);
    count_steps(&progress);
    size_working_memory(&progress, &sources);

    cpu_work_t *work = &plan.work;
    const double runs = count_runs(layout, box, &sources);
    work->jumps = runs + count_runs(layout, box, box) - 2;
    const double passed = progress.passed * vector_bytes;
    count_rereads(request, work, passed, progress.largest_pair * vector_bytes);
    count_rereads(request, work, passed, progress.largest_pair * vector_bytes / NEXT_LEVEL_RATIO);
    const double boxes = count_boxes(&progress);
    scale_work(work, boxes);
    const int64_t run_pitch =
        box->channels < layout->whole.channels ? layout->geometry->source.w : 1;
    count_rereads(request, work,
                  work->loads * layout->lanes * (double)source_size -
                      (double)source_image_bytes(request->problem),
                  footprint(runs, plan.source_bytes / runs, run_pitch * source_size));
    work->phased_bytes =
        (double)(source_image_bytes(request->problem) + target_image_bytes(request->problem));
    plan.units = max64((int64_t)boxes, 1);
    const cpu_work_t complete = complete_work(request, *work, plan.units);
    plan.cost = price_of(request, &complete);
    return plan;
}

/* Where padding is folded, the boxes at the edges set the memory, but not the work of the rest. */
box_plan_t plan_box(const layout_t *layout, const shape_t *box)
{
    box_plan_t plan = follow_box(layout, box, false);
    if (layout->request->problem->backward && axis_has_real_padding(layout->axes[AXIS_W])) {
        const box_plan_t mean = follow_box(layout, box, true);
        plan.work = mean.work;
        plan.cost = mean.cost;
    }
    return plan;
}
