#include "select/cpu/cpu.h"

/* More groups than cores let a runtime even out cores that run at different speeds. */
#define GROUPS_PER_CORE 2

/* Less work than this is done sooner than another core wakes. */
#define BYTES_PER_GROUP (32 << 10)

/* A window this large outweighs the second launch that splitting it costs. */
#define SPLIT_FROM_BYTES (512 << 10)
#define MOST_PARTS 64

#define WIDEST_SMALL_WINDOW 9

static const variant_t *const variants[] = {&cpu_flat,   &cpu_rows,     &cpu_columns,
                                            &cpu_pixels, &cpu_channels, &cpu_runs,
                                            &cpu_spread, &cpu_lines,    NULL};

const family_t cpu_family = {"cpu", CL_DEVICE_TYPE_CPU, variants};

int native_lanes(const request_t *request)
{
    const int64_t width = request->device->vector_width * 4 / problem_sum_size(request->problem);
    int lanes = FEWEST_LANES;
    while (lanes < 16 && lanes * 2 <= width)
        lanes *= 2;
    return lanes;
}

int lanes_within(const request_t *request, int count)
{
    int lanes = native_lanes(request);
    while (lanes > count && lanes > FEWEST_LANES)
        lanes = request->specialised ? lanes / 2 : FEWEST_LANES;
    return lanes;
}

int64_t targets_of(const problem_t *problem, axis_t a)
{
    return problem->backward ? a.crop_begin + a.size + a.crop_end : a.outputs;
}

double overlap_of(axis_t a)
{
    const double taps_per_input = (double)lesser(a.window, a.size) * a.outputs / a.size;
    return taps_per_input > 1 ? taps_per_input : 1;
}

double most_sources(const problem_t *problem)
{
    double terms = 1;
    for (int dim = DIM_D; dim <= DIM_W; dim++) {
        const axis_t a = problem_axis(problem, dim);
        if (!problem->backward)
            terms *= a.window;
        else if (a.adaptive)
            terms *= divide_up(a.outputs, a.size) + 1;
        else
            terms *= lesser(divide_up(axis_end(a, 0) - axis_start(a, 0), a.stride),
                            lesser(a.window, a.outputs));
    }
    return terms;
}

bool channels_adjoin(const geometry_t *g)
{
    return g->source.c == 1 && g->target.c == 1;
}

bool flatten_rows(geometry_t *g)
{
    const int64_t padded = (int64_t)g->w.pad_begin + axis_end(g->w, g->w.outputs - 1) + g->w.size;
    if (g->source.w == 1 && g->target.w == 1)
        return padded < CLPOOL_MAX_EXTENT;
    if (!channels_adjoin(g) || g->source.w != g->channels || g->target.w != g->channels ||
        padded * g->channels >= CLPOOL_MAX_EXTENT)
        return false;
    g->channels = 1;
    return true;
}

static bool spans_whole_rows(const problem_t *problem, const geometry_t *g)
{
    const pitches_t *input = problem->backward ? &g->target : &g->source;
    const axis_t w = g->w;
    const axis_t h = g->h;
    const int64_t longest =
        max64(max64(h.size, axis_end(h, h.outputs - 1)) + h.pad_begin + h.pad_end, h.stride);
    return !w.adaptive && !axis_has_real_padding(w) && w.outputs == 1 && w.window == w.size &&
           w.dilation == 1 && h.dilation == 1 && w.pad_begin == 0 &&
           w.crop_begin + w.crop_end + h.crop_begin + h.crop_end == 0 &&
           (h.size == 1 || input->h == w.size * input->w) &&
           longest * w.size < CLPOOL_MAX_EXTENT / 2;
}

void merge_whole_rows(const problem_t *problem, geometry_t *g)
{
    for (int merges = 0; merges < 2 && spans_whole_rows(problem, g); merges++) {
        const int width = g->w.size;
        axis_t unit = g->w;
        unit.size = unit.window = unit.stride = 1;
        unit.pad_end = 0;
        g->w = g->h;
        g->w.size *= width;
        g->w.window *= width;
        g->w.stride *= width;
        g->w.pad_begin *= width;
        g->w.pad_end *= width;
        g->h = g->d;
        g->d = unit;
        pitches_t *output = problem->backward ? &g->source : &g->target;
        if (g->w.outputs > 1)
            output->w = output->h;
        g->source.h = g->source.d;
        g->target.h = g->target.d;
    }
}

const char *refuse_long_padding(const problem_t *problem)
{
    if (!axis_has_real_padding(problem->geometry.w))
        return NULL;
    if (problem->backward)
        return "backward takes zero padding only";
    for (int dim = DIM_D; dim <= DIM_W; dim++) {
        const axis_t a = problem_axis(problem, dim);
        if (greater(a.pad_begin, a.pad_end) > a.size + LONGEST_PLAIN_SUM)
            return "the padding is far longer than the input";
    }
    return NULL;
}

/* Few enough that run-time binding still needs only a few programs. */
static const struct {
    int window, stride, pad;
} common_windows[] = {{2, 1, 0}, {2, 2, 0}, {3, 1, 0}, {3, 1, 1}, {3, 2, 0},
                      {3, 2, 1}, {4, 2, 2}, {4, 4, 0}, {5, 1, 2}, {5, 2, 2}};

/* The count of last axes that have the width's window, if the others have none. Otherwise 0. */
static int rank_of_square_window(const problem_t *problem)
{
    const axis_t w = problem->geometry.w;
    int rank = 0;
    for (int dim = DIM_W; dim >= DIM_D; dim--) {
        const axis_t a = problem_axis(problem, dim);
        if (rank == DIM_W - dim && a.window == w.window && a.stride == w.stride &&
            a.pad_begin == w.pad_begin && a.dilation == 1)
            rank++;
        else if (a.window != 1 || a.stride != 1 || a.pad_begin != 0)
            return 0;
    }
    return rank;
}

const char *bind_small_window(const request_t *request, recipe_t *recipe)
{
    const problem_t *problem = request->problem;
    const axis_t w = problem->geometry.w;
    if (problem->backward || w.adaptive)
        return "it takes forward, regular windows only";
    if (w.window > WIDEST_SMALL_WINDOW || problem_taps(problem) / w.window > 27)
        return "the window is too large";
    for (int dim = DIM_D; dim <= DIM_W; dim++) {
        const axis_t a = problem_axis(problem, dim);
        if (axis_end(a, 0) <= 0 || axis_start(a, a.outputs - 1) >= a.size || a.dilation > a.size)
            return "a window may lie wholly outside the input";
    }
    if (request->specialised)
        return NULL;
    const int rank = rank_of_square_window(problem);
    for (size_t i = 0; i < COUNT_OF(common_windows) && rank > 0 && w.size >= 8; i++) {
        if (common_windows[i].window == w.window && common_windows[i].stride == w.stride &&
            common_windows[i].pad == w.pad_begin && !axis_has_real_padding(w)) {
            APPEND(recipe->defines, " -DCLPOOL_WINDOW=%d,%d,%d -DCLPOOL_RANK=%d", w.window,
                   w.stride, w.pad_begin, rank);
            return NULL;
        }
    }
    return "without specialisation, it takes common windows only";
}

static int64_t image_bytes(const problem_t *problem, view_t view)
{
    view.size[DIM_N] = 1;
    return view_elements(&view) * (int64_t)clpool_type_size(problem->type);
}

void plan_launch(const request_t *request, recipe_t *recipe, int64_t units_per_image)
{
    const problem_t *problem = request->problem;
    const int64_t bytes =
        image_bytes(problem, problem->source) + image_bytes(problem, problem->target);
    /* The hints are Clang's built-ins, and every CPU runtime compiles with Clang. */
    APPEND(recipe->defines, " -DCLPOOL_MEMORY_HINTS=%d",
           request->device->type == CL_DEVICE_TYPE_CPU);
    recipe->passes[0] =
        (pass_t){.kernel = "pool",
                 .units_per_image = units_per_image,
                 .units_per_group = ceil_div(BYTES_PER_GROUP, ceil_div(bytes, units_per_image)),
                 .group_size = 1,
                 .max_groups = request->device->compute_units * GROUPS_PER_CORE};
}

/* The batch plays no part in the split, so that an image gives the same bits in any batch. */
void plan_parts(const request_t *request, recipe_t *recipe, int64_t units_per_image)
{
    const problem_t *problem = request->problem;
    const int64_t unit_bytes = image_bytes(problem, problem->source) / units_per_image;
    int64_t parts = 1;
    if (!problem->backward && unit_bytes >= SPLIT_FROM_BYTES && problem_taps(problem) >= 1024)
        parts = min64(ceil_div(request->device->compute_units * 2, units_per_image), MOST_PARTS);
    APPEND(recipe->defines, " -DCLPOOL_SPLIT=%d", parts > 1);
    recipe->tiling[0] = (int)parts;
    plan_launch(request, recipe, units_per_image * parts);
    if (parts == 1)
        return;
    recipe->passes[1] = (pass_t){"add_parts", 1, 1, 1, 1};
    recipe->scratch_bytes = view_elements(&problem->target) * parts * problem_sum_size(problem);
}
