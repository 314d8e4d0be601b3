/* Finds random layers for an FPGA image, which only planning can judge. */
#include "reference/trial.h"

#define DRAWS_PER_LAYER 200

int trial_sweep_image(clpool_context *context, const char *kernels, uint64_t seed, int layers,
                      clpool_error *error)
{
    const clpool_plan_params params = {.kernels = kernels};
    rng r = seed;
    int passed = 0;
    for (int64_t draw = 0; passed < layers && draw < (int64_t)layers * DRAWS_PER_LAYER; draw++) {
        const clpool_desc modes = random_modes(&r, (clpool_type)(draw % CLPOOL_TYPE_COUNT));
        const clpool_desc desc = random_layer(&r, &modes);
        clpool_plan *plan;
        const clpool_status status = clpool_plan_create(context, &desc, &params, &plan, error);
        clpool_plan_destroy(&plan);
        if (status == CLPOOL_UNSUPPORTED)
            continue;
        if (!trial_run(context, &desc, &params, &r, error))
            return -1;
        passed++;
    }
    return passed;
}
