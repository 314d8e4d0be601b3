#include "fpga/rtl_arguments.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <string.h>

#define MOST_COUNT (INT64_C(1) << 30) /* as in clpool_kernel_pkg.sv */

argument_name_t rtl_scalar_name(int scalar, const char *manifest)
{
    static const char *const fields[TENSOR_SCALAR_COUNT] = {
        "offset_low", "offset_high", "run_bytes_less_one",
        "run_beats",  "pixel_beats", "beat_bytes",
        "tail_bytes", "count_0",     "count_1",
        "count_2",    "count_3",     "jump_0",
        "jump_1",     "jump_2",      "jump_3"};
    argument_name_t name = {""};
    if (scalar == SCALAR_CORE)
        APPEND(name.text, "core");
    else if (scalar == SCALAR_LAYER)
        APPEND(name.text, "layer_in_%016" PRIx64, hash_bytes(manifest, strlen(manifest)).low);
    else
        APPEND(name.text, "%s_%s", scalar < SCALAR_TARGET ? "source" : "target",
               fields[(scalar - SCALAR_SOURCE) % TENSOR_SCALAR_COUNT]);
    return name;
}

clpool_status rtl_tensor_scalars(const char *role, const view_t *view, int64_t offset,
                                 clpool_type type, int lanes, uint32_t *scalars,
                                 clpool_error *error)
{
    const int64_t channels = view->size[DIM_C];
    if (channels > 1 && view->pitch[DIM_C] != 1)
        return UNSUPPORTED(
            error,
            "the RTL needs each pixel's channels side by side, but the %s's are %" PRId64
            " elements apart: use channels last",
            role, view->pitch[DIM_C]);
    const int64_t element_size = (int64_t)clpool_type_size(type);
    static const int dims[RTL_LOOPS] = {DIM_W, DIM_H, DIM_D, DIM_N};
    int64_t run_bytes = channels * element_size;
    bool fits = run_bytes <= MOST_COUNT;
    bool joins_run = true;
    int64_t travelled = 0; /* by the inner loops, from their first run to their last */
    for (int i = 0; i < RTL_LOOPS && fits; i++) {
        const int64_t size = view->size[dims[i]];
        const int64_t pitch = size > 1 ? view->pitch[dims[i]] * element_size : run_bytes;
        /* Dimensions that carry on from the run become part of it, so a dense tensor is one run. */
        joins_run &= pitch == run_bytes && size <= MOST_COUNT / run_bytes;
        const int64_t count = joins_run ? 1 : size;
        const int64_t jump = count > 1 ? pitch - travelled : 0;
        run_bytes *= joins_run ? size : 1;
        fits = count <= MOST_COUNT && imaxabs(jump) <= INT32_MAX;
        scalars[TENSOR_COUNTS + i] = (uint32_t)count;
        scalars[TENSOR_JUMPS + i] = (uint32_t)jump;
        travelled += (count - 1) * pitch;
    }
    if (!fits)
        return UNSUPPORTED(
            error,
            "the %s is too large for the RTL's kernel: it takes sizes up to 2^30, and "
            "steps of under 2 GiB from one pixel to the next",
            role);

    const uint64_t byte_offset = (uint64_t)(offset * element_size);
    const int64_t pixel_beats = ceil_div(channels, lanes);
    scalars[TENSOR_OFFSET_LOW] = (uint32_t)byte_offset;
    scalars[TENSOR_OFFSET_HIGH] = (uint32_t)(byte_offset >> 32);
    scalars[TENSOR_RUN_BYTES_LESS_ONE] = (uint32_t)(run_bytes - 1);
    scalars[TENSOR_RUN_BEATS] = (uint32_t)(run_bytes / (channels * element_size) * pixel_beats);
    scalars[TENSOR_PIXEL_BEATS] = (uint32_t)pixel_beats;
    scalars[TENSOR_BEAT_BYTES] = (uint32_t)(lanes * element_size);
    scalars[TENSOR_TAIL_BYTES] = (uint32_t)((channels - (pixel_beats - 1) * lanes) * element_size);
    return CLPOOL_OK;
}
