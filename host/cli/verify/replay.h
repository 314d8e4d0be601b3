/* Running a recorded case on a device. */
#ifndef CLI_VERIFY_REPLAY_H
#define CLI_VERIFY_REPLAY_H

#include "cli/verify/recorded.h"
#include "cli/verify/tally.h"

typedef struct {
    clpool_context *context;
    clpool_plan_params params;
    int64_t channels; /* 0, or how many channels to repeat the recorded ones to */
    tally *counts;
} replayer;

typedef enum {
    CASE_PASSED,
    CASE_FAILED,
    CASE_SKIPPED, /* the device, or a variant forced by name, cannot take it */
} verdict;

/* Checks a refusal, or else the shape, the output and any gradient. It adds to the counts of what
 * ran. After CASE_FAILED, `error` says what was wrong. */
verdict replay(const replayer *r, const recorded_case *recorded, clpool_error *error);

#endif
