/* Blobs: programs compiled ahead of time, so that a box in the field never compiles.
 *
 * A blob serves one model of device, one version of its driver and one version of clpool's kernels.
 * Save it to a file, and name that in clpool_context_params.blob. Blobs for several devices can be
 * joined end to end in one file. A blob is code: keep it where only those you trust can write.
 */
#ifndef CLPOOL_BLOB_H
#define CLPOOL_BLOB_H

#include "plan.h"

typedef struct clpool_blob_layer {
    clpool_desc desc;
    clpool_plan_params params;
} clpool_blob_layer;

typedef struct clpool_blob {
    void *bytes; /* release with free() */
    size_t size;
    size_t programs;
} clpool_blob;

/* Compiles what the layers' plans need on the context's device. Each layer also gets programs whose
 * geometry is bound at run time. Under `no_compile`, those serve its pieces, and any other layer of
 * the same type, direction and edge rules. */
CLPOOL_API clpool_status clpool_precompile(clpool_context *context, const clpool_blob_layer *layers,
                                           size_t count, clpool_blob *blob, clpool_error *error);

#endif
