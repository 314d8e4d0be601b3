/* What every kernel starts from: its parameters, the binding of its geometry, and one view of both
 * directions.
 *
 * Forward and backward are the same gather. Each target element sums a box of source elements:
 *
 *     target = finish(sum(source * source_norm), target_norm)
 *
 * Forward, the divisor is in the target's norm; backward, it is in the source's.
 *
 * Defines: CLPOOL_PADDING_MODE, CLPOOL_DIVISOR_MODE, CLPOOL_ADAPTIVE, CLPOOL_BACKWARD, those of
 * element.h, and CLPOOL_SPECIALISED with the geometry's fields.
 */
#ifndef CLPOOL_KERNEL_H
#define CLPOOL_KERNEL_H

#include "common/element.h"

/* The host sets these, in this order, for every kernel. A batch of 0 must touch no memory. */
#define POOL_PARAMETERS                                                                  \
    global const element_t *restrict source, index_t source_offset,                      \
        global element_t *restrict target, index_t target_offset, global sum_t *scratch, \
        index_t batch, geometry_t argument

INLINE axis_t bind_modes(axis_t a)
{
    return (axis_t){a.size,          a.outputs,           a.window,           a.stride,
                    a.dilation,      a.pad_begin,         a.pad_end,          a.crop_begin,
                    a.crop_end,      a.bin_inputs,        a.bin_outputs,      a.bin_phase,
                    CLPOOL_ADAPTIVE, CLPOOL_PADDING_MODE, CLPOOL_DIVISOR_MODE};
}

/* The geometry to work from. In a specialised build it is made of constants, which the compiler
 * folds into every inlined function that is given it.
 *
 * It is put together field by field. If it is copied whole, as a constant initialiser is too,
 * NVIDIA's compiler keeps it in memory for each work-item, and folds nothing. */
INLINE geometry_t bind_geometry(geometry_t argument)
{
#if CLPOOL_SPECIALISED
    (void)argument;
    const geometry_t g = {{CLPOOL_SOURCE},
                          {CLPOOL_TARGET},
                          bind_modes((axis_t){CLPOOL_DEPTH}),
                          bind_modes((axis_t){CLPOOL_HEIGHT}),
                          bind_modes((axis_t){CLPOOL_WIDTH}),
                          CLPOOL_CHANNELS,
                          {CLPOOL_SCALING},
                          {CLPOOL_TILING}};
#else
    const scaling_t s = argument.scaling;
    geometry_t g = {argument.source,
                    argument.target,
                    bind_modes(argument.d),
                    bind_modes(argument.h),
                    bind_modes(argument.w),
                    argument.channels,
                    {s.fixed_divisor, s.zero_point, s.output_zero_point, s.multiplier, s.shift}};
#pragma unroll
    for (int slot = 0; slot < TILING_SLOTS; slot++)
        g.tiling[slot] = argument.tiling[slot];
#endif
    return g;
}

/* NVIDIA's get_global_id() is a signed 32-bit number, and a launch may have more items. */
INLINE index_t global_item(void)
{
    return (index_t)(get_group_id(0) * get_local_size(0) + get_local_id(0));
}

/* Backward, targets include the cropped inputs. */
INLINE int target_count(axis_t a)
{
    return CLPOOL_BACKWARD ? a.crop_begin + a.size + a.crop_end : a.outputs;
}

INLINE int source_count(axis_t a)
{
    return CLPOOL_BACKWARD ? a.outputs : a.size;
}

/* The sources of target t. Under replicate or reflect, each counts multiplicity() times. */
INLINE span_t sources_of(axis_t a, int t)
{
    if (!CLPOOL_BACKWARD)
        return axis_inputs_of(a, t);
    const int i = t - a.crop_begin;
    const span_t none = {0, 0, 1};
    return i >= 0 && i < a.size ? axis_outputs_of(a, i) : none;
}

INLINE int multiplicity(axis_t a, int t, int s)
{
    if (!axis_has_real_padding(a))
        return 1;
    return CLPOOL_BACKWARD ? axis_multiplicity(a, s, t - a.crop_begin) : axis_multiplicity(a, t, s);
}

/* The per-axis norms. Multiply those of the three axes, and a target's by layer_norm() too. */
INLINE sum_t target_norm(axis_t a, int t)
{
    return CLPOOL_BACKWARD ? (sum_t)1 : norm_of(axis_divisor(a, t));
}

INLINE sum_t source_norm(axis_t a, int s)
{
    return CLPOOL_BACKWARD ? norm_of(greater(axis_divisor(a, s), 1)) : (sum_t)1;
}

/* What source s adds to target t along one axis, as a factor. It is 0 only if t does not read s,
 * and such a source is skipped, as it may be NaN. */
INLINE sum_t source_weight(axis_t a, int t, int s)
{
    return (sum_t)multiplicity(a, t, s) * source_norm(a, s);
}

INLINE sum_t layer_norm(geometry_t g)
{
    return CLPOOL_DIVISOR_MODE == DIVISOR_FIXED ? norm_of(g.scaling.fixed_divisor) : (sum_t)1;
}

#endif
