/* The stream cores for a list of layers: which core takes each, and what hardware each core has. */
#ifndef CLPOOL_RTL_DESIGN_H
#define CLPOOL_RTL_DESIGN_H

#include "fpga/rtl/program.h"
#include "fpga/rtl/reciprocal.h"
#include "fpga/spec.h"

#define RTL_AXES 3 /* D, H and W */

/* The lowest and highest of some integers. */
typedef struct {
    int64_t lowest, highest;
} bounds_t;

/* clpool_pkg.sv explains scales, axes and dividers. */
typedef struct {
    int128_t multiplier, bias;
    fraction_rule_t rule;
    int offset;
    bounds_t bounds;
} rtl_scale_t;

typedef struct {
    const clpool_fpga_layer *given;
    clpool_resolved resolved;
    problem_t problem;
    clpool_type type;
    int lanes, input_bits, output_bits;
    bounds_t bounds; /* on its results: the clamp's, or else the type's */
    int pixel_beats;
    axis_t axes[RTL_AXES]; /* a global pooling's are merged into one */
    rtl_program_t programs[RTL_AXES][METHOD_COUNT];
    method_t best_methods[RTL_AXES];

    size_t core;
    int index;                                 /* in its core: the value of s_axis_tuser */
    int64_t input_beats, output_beats, cycles; /* for one image */
    const rtl_scale_t *scales;                 /* in its core's */
} rtl_layer_t;

typedef struct {
    method_t method;
    int taps, window, weight_bits;
    int64_t longest_slice, shortest_slice, history;
    int most_steps, most_repeats, in_bits, sum_bits;
} rtl_axis_t;

typedef struct {
    int multiplier_bits, fraction_bits, quotient_bits, tie_bits;
    bool multiplier_varies, corrects, saturates, clamps;
} rtl_divider_t;

typedef struct {
    clpool_type type;
    int lanes, input_bits, output_bits, user_bits;
    int latency;                    /* the most cycles that a batch takes beyond its layer's own */
    int padding_mode, divisor_mode; /* of axis.h, or MODE_ANY */
    bool inner_first;
    rtl_axis_t axes[RTL_AXES];
    int64_t memory_bits;
    rtl_divider_t divider;
    /* Its layers, and their scales one layer after another. */
    int layer_count;
    rtl_layer_t **layers;
    size_t scale_count;
    rtl_scale_t *scales;
} rtl_core_t;

typedef struct {
    size_t core_count, layer_count;
    rtl_core_t *cores;
    rtl_layer_t *layers;
} rtl_design_t;

/* Release the design whether or not this fails. It points into `layers`. */
clpool_status rtl_design_create(const clpool_fpga_layer *layers, size_t count,
                                const clpool_fpga_params *params, rtl_design_t *design,
                                clpool_error *error);

void rtl_design_release(rtl_design_t *design);

/* ---- layer.c ---- */

/* Checks that the RTL takes a layer, and compiles its axes. `lanes` may be 0, for the default. */
clpool_status rtl_layer_create(const clpool_fpga_layer *given, int lanes, rtl_layer_t *layer,
                               clpool_error *error);

void rtl_layer_release(rtl_layer_t *layer);

/* A layer has a scale for each combination of its axes' kinds of window, with W's innermost. This
 * counts those of the axes from `first_axis` on. */
int64_t rtl_scale_count(const rtl_layer_t *layer, int first_axis);

/* The division of a scale, and in `zero_points` what the zero points add to its windows' sums. */
division_t rtl_division(const rtl_layer_t *layer, int64_t scale, int64_t *zero_points);

bool rtl_is_signed(clpool_type type);

bounds_t bounds_of_bits(int bits, bool is_signed);

/* Of a layer's results, before they are clamped. */
bounds_t rtl_result_bounds(const rtl_layer_t *layer);

/* The least `bits` for which 2^bits >= count. */
int bits_to_count(int128_t count);

/* ---- core.c ---- */

/* The axis that a core sums first, second or third. */
int rtl_axis_of_stage(const rtl_core_t *core, int stage);

/* Sets a core's modes, axes, order and memory from its layers and its axes' methods. */
void rtl_core_size(rtl_core_t *core);

/* Sets the rest of a sized core, and its layers' places and cycles. */
clpool_status rtl_core_finish(rtl_core_t *core, size_t index, clpool_error *error);

#endif
