#include "gpu/separable.h"

#include "base/numbers.h"
#include "select/gpu/separable_work.h"

#define SHORTEST_WINDOW 4 /* on the axis where it is longest */
#define RUNTIME_SEGMENT 8
#define MOST_LANES 4     /* more would leave registers for short segments only */
#define SMALL_PLANE 2048 /* a block may hold several that have fewer targets */
#define LOWEST_BLOCK 16
#define NARROWEST_BLOCK 32
#define LONGEST_BLOCK 4096
#define SMALLEST_GROUP 128

enum {
    PARAM_FIRST_SEGMENT, /* the most windows in a segment of the first pass */
    PARAM_LATER_SEGMENT, /* and of the others */
    PARAM_BLOCK,         /* the most targets on each level */
    PARAM_LANES = PARAM_BLOCK + LEVELS,
    PARAM_GROUP,
    PARAMS,
};

_Static_assert(PARAMS <= MAX_PARAMETERS, "the search has too few parameters");

/* The windows in a segment: at most `longest`, and so few that all of them share a core. */
static int segment_length(const gpu_layer_t *layer, int level, int lanes, int longest)
{
    const axis_t a = layer->axes[level];
    const int step = source_step(a, layer->backward);
    const int most = step > LONGEST_PLAIN_SUM ? 1 : lesser(longest, a.window / step + 1);
    /* Compilers merge the accesses of a segment of whole packets. */
    const int unit = most < lanes ? 1 : lanes;
    return (int)even_share(layer->target.size[level] / unit, most / unit) * unit;
}

/* Sets the segment and the block along an axis. A block is whole segments and whole packets. */
static void set_axis(const gpu_layer_t *layer, const int *values, int level, tiling_t *t)
{
    const axis_t a = layer->axes[level];
    const bool is_later = level > t->first_level;
    const int lanes = level == lane_level(layer->channels_inner) ? t->lanes : 1;
    const int longest = values[is_later ? PARAM_LATER_SEGMENT : PARAM_FIRST_SEGMENT];
    const int segment = level < t->first_level ? 1 : segment_length(layer, level, lanes, longest);
    const int unit = greater(segment * lanes / greatest_common_divisor(segment, lanes), 1);
    const int64_t units = ceil_div(layer->target.size[level], unit);
    const int64_t block = even_share(units, values[PARAM_BLOCK + level] / unit) * unit;
    const int64_t span = (block - 1) * source_step(a, layer->backward) + a.window;
    const int64_t sources = round_up(alignment_gap(a, lanes, layer->backward) + span, lanes);
    t->segment = layer->specialised ? greater(t->segment, segment) : RUNTIME_SEGMENT;
    t->slots[SLOT_TILE + level] = segment;
    t->slots[SLOT_BLOCK + level] = (int)block;
    /* The first pass reads global memory, so only its sums take room. */
    t->slots[SLOT_BLOCK_SOURCES + level] = (int)(is_later ? min64(sources, INT32_MAX / 2) : block);
}

/* Sets the pitches in local memory, and returns the sums that it holds. Rows have an odd number of
 * packets, so that they start on different banks. */
static int64_t lay_out(const gpu_layer_t *layer, tiling_t *t)
{
    const int odd = layer->channels_inner ? 1 : t->lanes;
    int64_t extent = 1;
    for (int level = LEVEL_INNER; level >= LEVEL_OUTER; level--) {
        const int count = t->slots[SLOT_BLOCK_SOURCES + level] | (level == LEVEL_W ? odd : 0);
        t->slots[SLOT_LOCAL_PITCH + level] = (int)extent;
        extent = min64(extent * count, INT32_MAX);
    }
    return extent;
}

/* A pass along the lanes has scalar sums, but loads as many sources ahead of them. */
static bool sums_fit_registers(const gpu_layer_t *layer, const int *values, const tiling_t *t)
{
    const bool later_has_lanes = layer->channels_inner || t->first_level == LEVEL_D;
    const int later = values[PARAM_LATER_SEGMENT] * (later_has_lanes ? t->lanes : 2);
    return sums_fit(layer, greater(values[PARAM_FIRST_SEGMENT] * t->lanes, later));
}

static bool build_tiling(const gpu_layer_t *layer, const int *values, tiling_t *t)
{
    int *slots = t->slots;
    t->lanes = values[PARAM_LANES];
    t->first_level = is_untouched(layer, LEVEL_D) ? LEVEL_H : LEVEL_D;
    if (!sums_fit_registers(layer, values, t))
        return false;
    const int planes = values[PARAM_BLOCK + LEVEL_OUTER];
    const int lanes = layer->channels_inner ? t->lanes : 1;
    const int packets = (int)even_share(layer->target.size[LEVEL_INNER] / lanes,
                                        divide_up(values[PARAM_BLOCK + LEVEL_INNER], lanes));
    slots[SLOT_BLOCK_SOURCES + LEVEL_INNER] = slots[SLOT_BLOCK + LEVEL_INNER] = packets * lanes;
    slots[SLOT_BLOCK_SOURCES + LEVEL_OUTER] = slots[SLOT_BLOCK + LEVEL_OUTER] = planes;
    slots[SLOT_CHANNELS_INNER] = layer->channels_inner;
    for (int level = LEVEL_D; level <= LEVEL_W; level++)
        set_axis(layer, values, level, t);
    t->pass = pass_over_blocks(layer, &slots[SLOT_BLOCK], values[PARAM_GROUP]);
    const bool cuts_planes = t->pass.units_per_image > layer->target.size[LEVEL_OUTER];
    if ((cuts_planes && planes > 1) ||
        !reserve_local(layer, lay_out(layer, t) * layer->sum_bytes, t))
        return false;
    t->work = separable_work(layer, t);
    t->penalty = local_memory_penalty(layer) * narrow_access_penalty(layer, t->lanes, t->lanes);
    add_to_kind(t, slots[SLOT_TILE + t->first_level]);
    add_to_kind(t, t->lanes);
    return true;
}

/* 1, and the doublings of `least` up to the first that holds the whole level. */
static parameter_t block_sizes(const gpu_layer_t *layer, int level, int least)
{
    parameter_t sizes = {{1}};
    for (int size = least; size <= LONGEST_BLOCK && size / 2 < layer->target.size[level]; size *= 2)
        add_value(&sizes, size);
    return sizes;
}

static const char *refuse(const gpu_layer_t *layer)
{
    if (layer->backward && problem_repeats_values(layer->request->problem))
        return "gradients fold back from the padding";
    int longest = 0;
    for (int level = LEVEL_D; level <= LEVEL_W; level++) {
        const axis_t a = layer->axes[level];
        if (a.adaptive || a.dilation > 1 || (layer->backward && a.stride > 1))
            return "its windows must be solid, equal and evenly spaced";
        if (layer->backward && a.crop_begin + a.crop_end > 0)
            return "the gradient has cropped edges";
        if (a.outputs > 1 && a.window > a.stride)
            longest = greater(longest, a.window);
    }
    return longest < SHORTEST_WINDOW ? "no long windows overlap" : refuse_blocks(layer);
}

const char *propose_gpu_separable(const request_t *request, recipe_t *recipe)
{
    const gpu_layer_t layer = gpu_layer(request, &recipe->geometry);
    const char *refusal = refuse(&layer);
    if (refusal)
        return refusal;
    const parameter_t one = {{1}};
    const parameter_t segments =
        layer.specialised ? (parameter_t){{32, 16, 8, 4, 1}} : (parameter_t){{RUNTIME_SEGMENT, 1}};
    const int64_t plane = volume(layer.target.size) / layer.target.size[LEVEL_OUTER];
    parameter_t parameters[PARAMS + 1] = {
        [PARAM_FIRST_SEGMENT] = segments,
        [PARAM_LATER_SEGMENT] = segments,
        [PARAM_BLOCK + LEVEL_OUTER] = plane < SMALL_PLANE ? (parameter_t){{1, 4, 16}} : one,
        [PARAM_BLOCK + LEVEL_D] = one,
        [PARAM_BLOCK + LEVEL_H] = block_sizes(&layer, LEVEL_H, LOWEST_BLOCK),
        [PARAM_BLOCK + LEVEL_W] = block_sizes(&layer, LEVEL_W, NARROWEST_BLOCK),
        [PARAM_BLOCK + LEVEL_INNER] = layer.channels_inner ? (parameter_t){{4, 16, 32}} : one,
        [PARAM_LANES] = one,
        [PARAM_GROUP] = group_sizes(&layer, SMALLEST_GROUP),
    };
    const int lanes = shared_packet_elements(&layer, lane_level(layer.channels_inner));
    if (layer.specialised && (layer.channels_inner || !axis_has_real_padding(layer.axes[LEVEL_W])))
        add_value(&parameters[PARAM_LANES], lesser(lanes, MOST_LANES));
    return propose_cheapest(&layer, parameters, build_tiling, recipe);
}
