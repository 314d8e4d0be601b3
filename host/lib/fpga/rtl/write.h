/* The texts that are generated for a design. */
#ifndef CLPOOL_RTL_WRITE_H
#define CLPOOL_RTL_WRITE_H

#include "fpga/files.h"
#include "fpga/rtl/design.h"

/* The module clpool_core_N: clpool_pool with a core's parameters and tables. */
clpool_status rtl_write_core(FILE *out, const rtl_core_t *core, size_t index, clpool_error *error);

/* The constants AXES, DIVIDER, LAYERS, SEGMENTS and SCALES of that module. */
clpool_status rtl_write_tables(FILE *out, const rtl_core_t *core, clpool_error *error);

/* The module clpool_top: all cores side by side. */
void rtl_write_top(FILE *out, const rtl_design_t *design);

/* image.txt, which tells the library what the cores take. */
void rtl_write_image(FILE *out, const rtl_design_t *design);

/* The files of the memory-mapped kernel. `manifest` is the text of image.txt. */
clpool_status rtl_write_kernel(design_files_t *files, const rtl_design_t *design,
                               const char *manifest, clpool_error *error);

/* A core in words. */
void rtl_describe_core(const rtl_core_t *core, char *text, size_t capacity);

#endif
