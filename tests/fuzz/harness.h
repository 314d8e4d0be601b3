/* What the fuzz targets share. */
#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H

#include <clpool.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What must hold of any input. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* The path of a file that holds the input, until the next call. */
const char *file_of(const uint8_t *data, size_t size);

/* Calls one of the command line's readers on such a file. Those exit to refuse their input, and
 * here that returns instead, with what they had allocated and mapped released. */
void read_or_refuse(void (*reader)(const char *path), const uint8_t *data, size_t size);

/* Chooses kernels for a layer in both directions and each family, and cuts it into pieces. */
void plan_on_paper(const clpool_desc *desc, const clpool_profile *device);

extern const clpool_profile paper_device;

#endif
