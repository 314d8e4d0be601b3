/* Following a long run: it shows how far the run has got, and gives back the pages it is done with.
 */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "block.h"

typedef struct {
    block files[2];
    double started; /* by seconds_now() */
    bool at_once;   /* otherwise nothing is shown for the first second */
    int shown;      /* in percent */
} progress;

double seconds_now(void);

/* Small files are best run whole. */
bool progress_is_needed(const progress *p);

void progress_update(progress *p, double done);

void progress_end(const progress *p);

#endif
