/* The steps of clpool_resolve(), in order. Each checks its part of the descriptor and fills in that
 * part's defaults. */
#ifndef CLPOOL_STEPS_H
#define CLPOOL_STEPS_H

#include "clpool/desc.h"
#include "common/axis.h"

clpool_status check_enums(const clpool_desc *desc, clpool_error *error);
clpool_status resolve_input(clpool_resolved *layer, clpool_error *error);
clpool_status resolve_channel_blocks(clpool_resolved *layer, const clpool_desc *given,
                                     clpool_error *error);
clpool_status resolve_windows(clpool_desc *desc, clpool_error *error);
clpool_status resolve_output(clpool_resolved *layer, clpool_error *error);
clpool_status resolve_edge_rules(clpool_desc *desc, clpool_error *error);
clpool_status resolve_quantisation(clpool_resolved *layer, clpool_error *error);
clpool_status resolve_clamp(clpool_resolved *layer, clpool_error *error);

/* The stored integer for a result that is `steps` of the output's scale from its zero point. */
double quantise(const clpool_desc *desc, double steps);

clpool_status check_channel_block(int64_t block, clpool_error *error);

/* The rest need the windows resolved. */

/* Spatial axis 0, 1 or 2. */
axis_t axis_of(const clpool_desc *desc, int axis);

/* The positions from a window's first tap to its last. */
int64_t window_span(const clpool_desc *desc, int axis);

/* The output size by a rounding rule; 0 or less where no window fits. */
int64_t rounded_output_size(const clpool_desc *desc, int axis, clpool_rounding rounding);

/* The taps in the largest window; INT64_MAX if that overflows. */
int64_t window_taps(const clpool_desc *desc);

/* Whether some output has a divisor of 0. */
bool has_empty_window(const clpool_desc *desc);

/* Whether some window has both taps that hold a value and taps that do not. */
bool has_partial_window(const clpool_desc *desc);

static inline bool all_equal(const int64_t *values, int count, int64_t value)
{
    for (int i = 0; i < count; i++)
        if (values[i] != value)
            return false;
    return true;
}

static inline bool any_set(const int64_t *values, int count)
{
    return !all_equal(values, count, 0);
}

static inline bool has_pads(const clpool_desc *desc)
{
    return any_set(desc->pad_begin, CLPOOL_MAX_RANK) || any_set(desc->pad_end, CLPOOL_MAX_RANK);
}

#endif
