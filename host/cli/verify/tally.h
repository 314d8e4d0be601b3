/* The counts of a `clpool verify`, and their report. */
#ifndef CLI_VERIFY_TALLY_H
#define CLI_VERIFY_TALLY_H

#include "reference/trial.h"

#include <jansson.h>

typedef struct {
    bool json; /* print nothing on stdout but the final object */
    int64_t passed, skipped;
    int64_t ran;        /* the cases that reached the device */
    int64_t on_generic; /* those of them with a pass that the generic family ran */
    json_t *failures;   /* an array of {"case", "message"} */
    json_t *variants;   /* how many passes each ran */
    json_t *layers;     /* an array of {"name", "passed"} and any cycles, from tally_trial() */
} tally;

tally tally_create(bool json);

void tally_failure(tally *counts, const char *name, const char *message);
void tally_variant(tally *counts, const char *variant, int64_t passes);

/* Runs a trial of an image's layer, and counts it. A line on stderr gives the verdict, and the
 * cycles if the image is simulated. */
void tally_trial(tally *counts, clpool_context *context, const clpool_fpga_layer *layer,
                 const char *kernels, rng *r);

/* Prints the totals, releases the tally, and returns the exit status: a failure also if no case
 * was checked. */
int tally_finish(tally *counts, const clpool_profile *device);

#endif
