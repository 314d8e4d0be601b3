/* The sizes at which an FPGA image is made for a file's layers, and checked.
 *
 * The largest size alone is not enough where sizes vary. If it divides evenly, it hides the padding
 * and the adaptive bins that the sizes just below it need.
 */
#ifndef CLI_FPGA_SIZES_H
#define CLI_FPGA_SIZES_H

#include "cli/layer_file.h"

typedef struct {
    size_t count;
    clpool_fpga_layer *layers; /* for the caller to free(); the file's own come first */
} sized_layers;

/* Each layer as listed and, if its spatial sizes vary, at the next few below. The smallest needs no
 * more of a kernel than those, so it is only for checking. The result borrows from `file`. */
sized_layers sized_layers_of(const layer_file *file, bool with_smallest);

#endif
