/* What `clpool run` says when it is done. */
#ifndef CLI_RUN_SUMMARY_H
#define CLI_RUN_SUMMARY_H

#include "cli/fpga/simulator.h"
#include "cli/progress.h"

#include <clpool.h>
#include <jansson.h>

typedef struct {
    const char *input, *output, *like;
    bool layout_given, is_blocked;
    clpool_resolved layer;
    clpool_shape read, written; /* of the files */
    clpool_plan_params params;
    clpool_group *group;
    clpool_group_plan *plan;
    json_t *stand_ins; /* the names of the variants that pieces ran in place of the plan's */
    progress progress;
    double plan_seconds, run_seconds;
    simulated_cycles cycles;
} run_summary;

/* Both warn of each device that failed. */
void run_summary_print(const run_summary *summary, bool verbose);
json_t *run_summary_json(const run_summary *summary);

#endif
