/* Device profiles in JSON, and the choice of kernels for them. */
#include "cli/profile.h"
#include "harness.h"

static void read_profile(const char *path)
{
    static const clpool_desc layers[] = {
        {.ndim = 4, .shape = {2, 8, 30, 30}, .kernel = {3, 3}, .stride = {1, 1}},
        {.ndim = 4,
         .layout = CLPOOL_CHANNELS_LAST,
         .shape = {1, 512, 512, 8},
         .kernel = {512, 512}},
    };
    const clpool_profile profile = profile_load(path);
    plan_on_paper(&layers[0], &profile);
    plan_on_paper(&layers[1], &profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_or_refuse(read_profile, data, size);
    return 0;
}
