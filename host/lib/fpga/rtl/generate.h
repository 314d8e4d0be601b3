/* clpool_fpga_generate() for CLPOOL_FPGA_RTL. */
#ifndef CLPOOL_RTL_GENERATE_H
#define CLPOOL_RTL_GENERATE_H

#include "base/error.h"
#include "fpga/files.h"

#ifdef __SIZEOF_INT128__
/* The design has room for a kernel and a placement for each layer, and `params` has its budget. */
clpool_status rtl_generate(const clpool_fpga_layer *layers, size_t count,
                           const clpool_fpga_params *params, design_files_t *files,
                           clpool_error *error);
#else
#define rtl_generate(layers, count, params, files, error) \
    UNSUPPORTED(error, "generating RTL needs a 64-bit host")
#endif

#endif
