/* What `clpool run` says when it is done. */
#ifndef CLI_RUN_REPORT_H
#define CLI_RUN_REPORT_H

#include <clpool.h>
#include <jansson.h>

typedef struct {
    const char *input, *output, *like;
    bool layout_given;
    clpool_resolved layer;
    clpool_plan_params params;

    clpool_profile device;
    clpool_choice choice;
    clpool_cache_stats cache;
    double plan_seconds, run_seconds;
} run_summary;

void run_summary_print(const run_summary *summary, bool verbose);
json_t *run_summary_json(const run_summary *summary);

#endif
