#include "fpga/schedule.h"

#include "base/error.h"
#include "base/numbers.h"

#include <inttypes.h>

/* Splitting channels reads nothing twice, so it comes first, until bursts would be this short. */
#define SHORTEST_BURST 8

/* A guess at a launch, in cycles, which only serves to prefer fewer tiles. */
#define LAUNCH_CYCLES 4096

static int64_t words_of(const schedule_t *s, int stage)
{
    return words_needed(&s->problem, &s->spec, s->lanes, s->tile, stage);
}

bool schedule_uses_buffer(const schedule_t *schedule, int stage)
{
    return words_of(schedule, stage) > 0;
}

/* The innermost stage whose buffer a tile overflows, or -1. */
static int overflowing_stage(const schedule_t *s)
{
    int stage = STAGE_W;
    while (stage >= 0 && words_of(s, stage) <= s->spec.words[stage])
        stage--;
    return stage;
}

static int dim_to_split(const schedule_t *s, int stage)
{
    const bool splits_channels = !s->spec.column_lanes;
    if (stage == STAGE_W || (splits_channels && s->tile[DIM_C] > SHORTEST_BURST * s->lanes))
        return DIM_C;
    const int dim = stage == STAGE_D && s->tile[DIM_H] >= s->tile[DIM_W] ? DIM_H : DIM_W;
    return s->tile[dim] > 1 ? dim : DIM_C;
}

static int64_t count_tiles(const schedule_t *s)
{
    int64_t tiles = 1;
    for (int dim = DIM_C; dim < DIM_COUNT; dim++)
        tiles = saturating_product(tiles, ceil_div(s->problem.target.size[dim], s->tile[dim]));
    return tiles;
}

static clpool_status refuse_tiling(const schedule_t *whole, clpool_error *error)
{
    static const char *const buffers[] = {"plane buffer", "line buffer", "pixel buffer"};
    char rule[64] = "";
    if (has_stream(whole->spec.ends))
        APPEND(rule, "a stream cannot be tiled");
    else
        APPEND(rule, "a layer can have at most %d tiles", MAX_TILES);
    const int stage = overflowing_stage(whole);
    if (stage < 0)
        return UNSUPPORTED(error, "the layer's %s; %s",
                           whole->spec.pipeline == PIPELINE_BINS
                               ? "windows overlap, and need a tile each"
                               : "axes pass its counters",
                           rule);
    return UNSUPPORTED(error, "its %s holds %d words, and the layer needs %" PRId64 "; %s",
                       buffers[stage], whole->spec.words[stage], words_of(whole, stage), rule);
}

/* The outputs in a tile that is sure to be within reach of narrow counters; 0 if none is. */
static int64_t outputs_within_reach(const problem_t *problem, int dim)
{
    if (dim == DIM_C)
        return NARROW_EXTENT;
    const axis_t a = problem_axis(problem, dim);
    const int64_t room =
        NARROW_EXTENT - 3 * ((int64_t)axis_span(a) + imaxabs(a.pad_begin) + a.pad_end) - 1;
    return a.adaptive || room < 0 ? 0 : max64(room / (a.stride + INT64_C(1)) - 1, 1);
}

static clpool_status fit_counters(schedule_t *s, clpool_error *error)
{
    for (int dim = DIM_C; dim < DIM_COUNT && !s->spec.wide_counters; dim++) {
        if (extent_of(&s->problem, dim) <= NARROW_EXTENT)
            continue;
        s->is_whole = false;
        s->tile[dim] = min64(s->tile[dim], outputs_within_reach(&s->problem, dim));
        if (s->tile[dim] == 0 || has_stream(s->spec.ends))
            return UNSUPPORTED(error, "its counters reach %d, and the layer needs %" PRId64,
                               NARROW_EXTENT, extent_of(&s->problem, dim));
    }
    return CLPOOL_OK;
}

static clpool_status choose_tile(schedule_t *s, clpool_error *error)
{
    const int64_t *sizes = s->problem.target.size;
    for (int dim = 0; dim < DIM_COUNT; dim++)
        s->tile[dim] = max64(sizes[dim], 1);
    const schedule_t whole = *s;
    for (int stage = 0; stage < STAGE_COUNT && s->spec.pipeline == PIPELINE_BINS; stage++)
        if (bins_overlap(problem_axis(&s->problem, DIM_D + stage), &s->spec, stage))
            s->tile[DIM_D + stage] = 1;
    TRY(fit_counters(s, error));
    const int64_t most = has_stream(s->spec.ends) ? 1 : MAX_TILES;
    for (;;) {
        s->model.tiles = count_tiles(s);
        if (s->model.tiles > most)
            return refuse_tiling(&whole, error);
        s->is_whole &= s->model.tiles == 1;
        const int stage = overflowing_stage(s);
        if (stage < 0 || s->model.tiles == 0)
            return CLPOOL_OK;
        /* The next smaller of the sizes that split the dimension evenly, in whole vectors. */
        const int dim = dim_to_split(s, stage);
        const int64_t unit = dim == DIM_C ? s->lanes : 1;
        const int64_t units = ceil_div(sizes[dim], unit);
        s->tile[dim] = ceil_div(units, ceil_div(units, ceil_div(s->tile[dim], unit) - 1)) * unit;
    }
}

static int64_t elements_in(const pattern_t *pattern)
{
    const transfer_t transfer = transfer_of(pattern, 1);
    return transfer.runs * transfer.length;
}

/* A mover takes a cycle for each element of a run that may start off a vector's boundary. This
 * takes the tensor itself to start on one. */
static int64_t mover_cycles(const schedule_t *s, const pattern_t *pattern, int end)
{
    if (!spec_has_mover(&s->spec, end))
        return 0;
    const transfer_t t = transfer_of(pattern, 1);
    bool aligned = pattern->pitch == 1 && pattern->offset % s->lanes == 0;
    for (int level = 0; level < PATTERN_LEVELS && !pattern->packed; level++)
        aligned &= pattern->last[level] == 0 || pattern->jump[level] % s->lanes == 0;
    return t.runs * (aligned ? t.length / s->lanes + t.length % s->lanes : t.length);
}

static void note_periods(schedule_t *s, const job_t *job)
{
    const int periods[] = {job->d.period, job->h.period, job->w.period};
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        if (periods[stage] >= s->spec.safe_distance || !schedule_uses_buffer(s, stage))
            continue;
        if (s->longest_period[stage] == 0 || periods[stage] < s->shortest_period[stage])
            s->shortest_period[stage] = periods[stage];
        s->longest_period[stage] = greater(s->longest_period[stage], periods[stage]);
    }
}

static void add_up_model(schedule_t *s)
{
    const int64_t element_size = (int64_t)clpool_type_size(s->problem.type);
    for (int64_t i = 0; i < s->model.tiles; i++) {
        const job_t job = schedule_job(s, i);
        s->model.cycles += max64(job.iterations, max64(mover_cycles(s, &job.source, ROLE_READER),
                                                       mover_cycles(s, &job.target, ROLE_WRITER)));
        if (job.source.run > 0)
            s->model.input_vectors +=
                elements_in(&job.source) / job.source.run * ceil_div(job.source.run, s->lanes);
        if (!s->spec.ends.reads)
            s->model.bytes_read += elements_in(&job.source) * element_size;
        if (!s->spec.ends.writes)
            s->model.bytes_written += elements_in(&job.target) * element_size;
        note_periods(s, &job);
    }
}

static clpool_status schedule_as(const problem_t *given, bool merged, const spec_t *spec,
                                 schedule_t *s, clpool_error *error)
{
    const bool adjacent = spec->column_lanes || is_adjacent(given, DIM_C);
    *s = (schedule_t){.spec = *spec,
                      .problem = *given,
                      .given = *given,
                      .lanes = adjacent ? 1 << spec->lane_bits : 1,
                      .is_whole = true};
    s->merges = merged ? merge_global_axes(&s->problem, spec->column_lanes) : 0;
    TRY(check_kernel(&s->problem, spec, error));
    TRY(choose_tile(s, error));
    add_up_model(s);
    return CLPOOL_OK;
}

static int64_t cost_of(const schedule_t *s)
{
    return s->model.cycles + s->model.tiles * LAUNCH_CYCLES;
}

clpool_status schedule_on(const problem_t *problem, const spec_t *spec, schedule_t *schedule,
                          clpool_error *error)
{
    const clpool_status status = schedule_as(problem, merges_axes(spec), spec, schedule, error);
    if (status == CLPOOL_OK || schedule->merges == 0)
        return status;
    return schedule_as(problem, false, spec, schedule, NULL);
}

clpool_status schedule_best(const problem_t *problem, const spec_t *specs, size_t count,
                            int pipeline, ends_t ends, schedule_t *best, clpool_error *error)
{
    TRY(check_layer(problem, error));
    clpool_error refusal;
    char reasons[sizeof refusal.message] = "";
    bool found = false;
    for (const spec_t *spec = specs; spec < specs + count; spec++) {
        if (!ends_equal(spec->ends, ends) ||
            (pipeline != ANY_PIPELINE && pipeline != spec->pipeline))
            continue;
        schedule_t schedule;
        if (schedule_on(problem, spec, &schedule, &refusal) != CLPOOL_OK) {
            APPEND(reasons, "\n  %s kernel %s: %s", pipelines[spec->pipeline].name,
                   spec_name(spec).text, refusal.message);
        } else if (!found || cost_of(&schedule) < cost_of(best)) {
            *best = schedule;
            best->kernel = (size_t)(spec - specs);
            found = true;
        }
    }
    if (found)
        return CLPOOL_OK;
    if (reasons[0])
        return UNSUPPORTED(error, "no FPGA kernel takes this layer:%s", reasons);
    return UNSUPPORTED(error, "the image has no %skernel %s",
                       pipeline == ANY_PIPELINE ? "" : "such ",
                       has_stream(ends) ? "between these streams" : "from memory to memory");
}
