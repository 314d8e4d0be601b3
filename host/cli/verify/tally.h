/* The counts of a `clpool verify`, and their report. */
#ifndef CLI_VERIFY_TALLY_H
#define CLI_VERIFY_TALLY_H

#include <clpool.h>
#include <jansson.h>

typedef struct {
    bool json; /* print nothing on stdout but the final object */
    int64_t passed, skipped;
    int64_t ran;        /* the cases that reached the device */
    int64_t on_generic; /* those of them with a pass that the generic family ran */
    json_t *failures;   /* an array of {"case", "message"} */
    json_t *variants;   /* how many passes each ran */
} tally;

tally tally_create(bool json);

void tally_failure(tally *counts, const char *name, const char *message);
void tally_variant(tally *counts, const char *variant, int64_t passes);

/* Prints the totals, releases the tally, and returns the exit status: a failure also if no case
 * was checked. */
int tally_finish(tally *counts, const clpool_profile *device);

#endif
