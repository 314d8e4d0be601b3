#include "select/cpu/cpu.h"
#include "select/cpu/rates.h"

/* For a profile that does not give them. */
#define USUAL_FIRST_LEVEL_BYTES (32 << 10)
#define USUAL_SECOND_LEVEL_BYTES (512 << 10)

/* Addresses this far apart share a set of the first level of cache. */
#define WAY_BYTES 4096

/* The streams that a core's prefetcher follows. */
#define FOLLOWED_STREAMS 16

/* The additions that a core works on at once, and the length of a chain of them that it can overlap
 * with the next. */
#define ADDS_IN_FLIGHT 4
#define OVERLAPPED_ADDS 16

static bool has_16_lanes(const request_t *request)
{
    return request->device->vector_width >= 16;
}

int vector_registers(const request_t *request)
{
    return has_16_lanes(request) ? 32 : 16;
}

/* The largest power of two that divides a number, up to `most`, which is one too. */
static double alignment_of(int64_t number, int64_t most)
{
    return (double)(INT64_C(1) << __builtin_ctzll((uint64_t)(number | most)));
}

double split_share(const request_t *request, int lanes, int64_t pitch)
{
    const double size = (double)problem_source_size(request->problem);
    return (lanes - alignment_of(pitch, lanes)) * size / CACHE_LINE_BYTES;
}

double footprint(double runs, double run_bytes, int64_t pitch_bytes)
{
    const double alignment = alignment_of(pitch_bytes, WAY_BYTES);
    return runs * (run_bytes > alignment ? run_bytes : alignment);
}

/* Other data passes through a cache too, so misses begin when a working set fills half of it. */
static double miss_share(double working_set, int64_t cache, int64_t usual_cache)
{
    return bounded(working_set / (double)(cache > 0 ? cache : usual_cache) - 0.5, 0, 1);
}

static double first_level_misses(const request_t *request, double working_set)
{
    return miss_share(working_set, request->device->first_level_cache, USUAL_FIRST_LEVEL_BYTES);
}

void count_rereads(const request_t *request, cpu_work_t *work, double bytes, double working_set)
{
    if (bytes <= 0)
        return;
    work->second_level_bytes += bytes * first_level_misses(request, working_set);
    work->far_bytes += bytes * miss_share(working_set, request->device->second_level_cache,
                                          USUAL_SECOND_LEVEL_BYTES);
}

void count_overlaps(const request_t *request, cpu_work_t *work, const geometry_t *g, double width)
{
    const problem_t *problem = request->problem;
    const axis_t axes[] = {g->d, g->h, g->w};
    const double taps[] = {mean_sources(problem, g->d), mean_sources(problem, g->h), width};
    const int64_t size = problem_source_size(problem);
    const double pixel = (double)size * (g->source.c == 1 ? g->channels : (double)g->source.w);
    const double row = pixel * source_count(problem, g->w);
    /* With a dilation, a source is next read that many targets later. */
    const double working_sets[] = {taps[0] * g->d.dilation * row * source_count(problem, g->h),
                                   taps[0] * taps[1] * g->h.dilation * row,
                                   footprint(taps[0] * taps[1], width * g->w.dilation * pixel,
                                             g->source.h % WAY_BYTES * size)};
    double bytes = (double)source_image_bytes(problem);
    for (size_t i = 0; i < COUNT_OF(axes); i++) {
        const double times =
            taps[i] * (double)targets_of(problem, axes[i]) / source_count(problem, axes[i]);
        count_rereads(request, work, bytes * (times - 1), working_sets[i]);
        bytes *= times;
    }
}

void count_streams(const request_t *request, cpu_work_t *work, double streams, int64_t pitch)
{
    const int64_t pitch_bytes = pitch % WAY_BYTES * problem_source_size(request->problem);
    /* A load counts once for each doubling of the streams, which is taken in half steps. */
    const double crowding = bounded(streams / FOLLOWED_STREAMS, 0, INT32_MAX);
    if (crowding > 1)
        work->crowded_loads += work->loads * bit_length((int64_t)(crowding * crowding)) / 2;
    work->conflicting_loads +=
        work->loads *
        first_level_misses(request, footprint(streams, CACHE_LINE_BYTES, pitch_bytes));
}

void count_registers(const request_t *request, cpu_work_t *work, double turns, int live)
{
    const double spills = turns * greater(live - vector_registers(request), 0);
    work->local_loads += spills;
    work->local_stores += spills;
}

void count_chains(cpu_work_t *work, double chains, double length)
{
    if (chains < ADDS_IN_FLIGHT && length > OVERLAPPED_ADDS)
        work->waits += work->adds * (ADDS_IN_FLIGHT / chains - 1) * (1 - OVERLAPPED_ADDS / length);
}

void count_unstreamed(const request_t *request, cpu_work_t *work, int64_t length)
{
    if (length % (CACHE_LINE_BYTES / problem_target_size(request->problem)) != 0)
        work->unstreamed_bytes = (double)target_image_bytes(request->problem);
}

void scale_work(cpu_work_t *work, double times)
{
#define SCALE(name) work->name *= times;
    CPU_WORK_KINDS(SCALE)
}

cpu_work_t complete_work(const request_t *request, cpu_work_t work, int64_t units_per_image)
{
    const problem_t *problem = request->problem;
    const int64_t units = max64(units_per_image, 1);
    const int64_t turns = round_up(units, max64(request->device->compute_units, 1));
    work.widenings = problem_source_size(problem) < problem_sum_size(problem) ? work.loads : 0;
    work.roundings = problem_target_size(problem) < problem_sum_size(problem) ? work.results : 0;
    /* A small image tends to stay on one core anyway, or to share the cores with its batch. */
    const double weight = bounded((double)source_image_bytes(problem) / SPLIT_FROM_BYTES, 0, 1);
    work.idle_vectors = weight * (work.loads + work.local_loads + work.local_stores + work.adds) *
                        bounded((double)(turns - units) / (double)units, 0, 1);
    work.copied_bytes = (double)source_image_bytes(problem) + (double)target_image_bytes(problem);
    return work;
}

double price_of(const request_t *request, const cpu_work_t *work)
{
    const cpu_work_t *rates = has_16_lanes(request) ? &rates_at_16_lanes : &rates_at_8_lanes;
    double cycles = 0;
#define ADD_CYCLES(name) cycles += work->name * rates->name;
    CPU_WORK_KINDS(ADD_CYCLES)
    return work->copied_bytes > 0 ? cycles / (work->copied_bytes * rates->copied_bytes) : 1;
}

void set_cost(const request_t *request, recipe_t *recipe)
{
    recipe->work = complete_work(request, recipe->work, recipe->passes[0].units_per_image);
    recipe->cost = price_of(request, &recipe->work);
}
