/* Reading one argument into a call. */
#ifndef CLPOOL_READ_H
#define CLPOOL_READ_H

#include "describe/preset.h"
#include "describe/value.h"

/* Lists with the batch and the channels in them need the call's layout to be set first. */
clpool_status read_argument(call_t *call, const parameter_t *parameter, slice_t value,
                            clpool_error *error);

/* Whether a choice makes sense at this rank: NCHW does only at 2. */
bool choice_fits_rank(const parameter_t *parameter, const choice_t *choice, int rank);

#endif
