/* Assigning the layers of a list to as few kernels as will do. */
#ifndef CLPOOL_ASSIGN_H
#define CLPOOL_ASSIGN_H

#include "fpga/schedule.h"

typedef struct {
    const clpool_fpga_layer *layers;
    size_t layer_count;
    /* Each of these has room for one entry a layer. */
    problem_t *problems;
    clpool_fpga_placement *placements;
    spec_t *specs;
    size_t spec_count;
} assignment_t;

/* Fills in the rest of an assignment whose layers and arrays are set. `params` must have been
 * checked, and given its budget. */
clpool_status assign_layers(assignment_t *image, const clpool_fpga_params *params,
                            clpool_error *error);

#endif
