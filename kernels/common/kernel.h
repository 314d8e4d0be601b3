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
    a.adaptive = CLPOOL_ADAPTIVE;
    a.padding_mode = CLPOOL_PADDING_MODE;
    a.divisor_mode = CLPOOL_DIVISOR_MODE;
    return a;
}

/* The geometry to work from. In a specialised build it is made of constants, which the compiler
 * folds into every inlined function that is given it. */
INLINE geometry_t bind_geometry(geometry_t argument)
{
#if CLPOOL_SPECIALISED
    (void)argument;
    geometry_t g = {{CLPOOL_SOURCE}, {CLPOOL_TARGET}, {CLPOOL_DEPTH},   {CLPOOL_HEIGHT},
                    {CLPOOL_WIDTH},  CLPOOL_CHANNELS, {CLPOOL_SCALING}, {CLPOOL_TILING}};
#else
    geometry_t g = argument;
#endif
    g.d = bind_modes(g.d);
    g.h = bind_modes(g.h);
    g.w = bind_modes(g.w);
    return g;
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
