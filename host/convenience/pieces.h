/* Running a plan on host tensors of any size, piece by piece. */
#ifndef CLPOOL_PIECES_H
#define CLPOOL_PIECES_H

#include "clpool/host.h"
#include "convenience/tensor.h"

#define PIECE_BYTES (32 << 20)

/* A call whose arguments have been checked. Its views have the batch to run. */
typedef struct {
    host_tensor_t source, target;
    const clpool_run_params *params;
} host_call_t;

/* Checks a call's arguments. */
clpool_status host_call_of(const clpool_plan *plan, const clpool_run_params *params,
                           host_call_t *call, clpool_error *error);

/* Tells the caller that so many targets are done. */
void host_call_report(const host_call_t *call, double targets);

/* Tells the caller of a variant that runs in place of the plan's own. */
void host_call_name_stand_in(const host_call_t *call, const char *variant);

/* These two need a target with elements. The first lends whole tensors where it can. The second
 * reads, writes and lends no byte in the tensors' gaps. */
clpool_status run_on_host(clpool_plan *plan, const host_call_t *call, clpool_error *error);
clpool_status run_in_pieces(clpool_plan *plan, const host_call_t *call, clpool_error *error);

#endif
