/* The files of a generated folder, as they are being written. */
#ifndef CLPOOL_FPGA_FILES_H
#define CLPOOL_FPGA_FILES_H

#include "clpool/fpga.h"

#include <stdio.h>

/* Start with all zeros but `design`, which receives the files. */
typedef struct {
    clpool_fpga_design *design;
    FILE *open;
    char *text;
    size_t size;
} design_files_t;

/* Starts a file, and ends the one before. `*out` is valid until the next call. */
clpool_status design_file_open(design_files_t *files, const char *name, FILE **out,
                               clpool_error *error);

/* Ends the open file, if there is one. It is then the last of the design's files. */
clpool_status design_file_close(design_files_t *files, clpool_error *error);

/* Adds a file that is embedded in the library, such as "fpga/rtl/clpool_ram.sv", by its last
 * name. */
clpool_status design_file_copy(design_files_t *files, const char *path, clpool_error *error);

/* Writes the text of such a file. */
clpool_status write_embedded(FILE *out, const char *path, clpool_error *error);

/* Closes a stream from open_memstream(), which fails only for want of memory. */
clpool_status close_text(FILE *out, clpool_error *error);

#endif
