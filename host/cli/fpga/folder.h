/* The folder that `clpool fpga generate` writes. */
#ifndef CLI_FPGA_FOLDER_H
#define CLI_FPGA_FOLDER_H

#include <clpool.h>

#define CORE_MODULE "clpool_core_" /* followed by a core's number */
#define KERNEL_MODULE "clpool_kernel"

/* Replaces an earlier design whole or not at all, and refuses to replace a file of the user's. */
void write_design(const char *folder, const clpool_fpga_design *design);

typedef struct {
    char *sources; /* files.f, and then the text of each file that it lists */
    size_t core_count;
} rtl_folder;

/* It fails unless the folder has a core. The caller frees `sources`. */
rtl_folder rtl_folder_read(const char *path);

#endif
