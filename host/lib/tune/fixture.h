/* A fixture: a layer's tensors on the device, for checking and timing executables. */
#ifndef CLPOOL_TUNE_FIXTURE_H
#define CLPOOL_TUNE_FIXTURE_H

#include "backend/backend.h"

typedef struct {
    programs_t *programs;
    const problem_t *problem;
    launch_t launch;
    size_t scratch_bytes;
    /* The generic kernel can be very slow, so results are compared on the first images alone. */
    int64_t checked_batch;
    size_t checked_start, checked_bytes; /* in the target's buffer */
    unsigned char *expected, *found;
} fixture_t;

/* A fixture that failed can be destroyed too. */
clpool_status fixture_create(fixture_t *fixture, programs_t *programs, const request_t *request,
                             const char *kernels, clpool_error *error);
void fixture_destroy(fixture_t *fixture);

/* Fails unless the executable gives the generic kernel's results. */
clpool_status fixture_check(fixture_t *fixture, const executable_t *executable,
                            clpool_error *error);

/* The median seconds of one run of an executable that has been checked. Negative if it fails. */
double fixture_time(const fixture_t *fixture, const executable_t *executable, clpool_error *error);

#endif
