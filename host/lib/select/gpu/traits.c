#include "select/gpu/traits.h"

#include "base/numbers.h"
#include "base/text.h"
#include "select/limits.h"

#include <string.h>

#define MOST_CORES (1 << 16)
#define UNLIMITED INT32_MAX
#define LARGEST_LOCAL (48 << 10)
/* Drivers keep some local memory for themselves. */
#define USABLE_LOCAL(bytes) ((bytes) / 512 * 480)

/* Each row names the sources of its numbers. `enough_items` and `largest_group`
 * are our own, and tests/kernels/gpu/compilers.py checks them against each vendor's compiler. */

/* CUDA C++ Programming Guide, compute capability 9.0. Of the 228 KB, some stay the cache's. The
 * driver allows a kernel groups of 256. */
static const gpu_traits_t nvidia = {.wave = 32,
                                    .line_bytes = 128,
                                    .resident_items = 2048,
                                    .resident_registers = 65536,
                                    .resident_local_bytes = 200 << 10,
                                    .enough_items = 256,
                                    .largest_group = 256};

/* The wave and local memory of ROCm's "GPU specifications" for CDNA. Mesa's ac_gpu_info.c
 * gives RDNA 2 two SIMDs of 16 waves and 512 registers. Linux's kfd_crat.c has RDNA 2's line; that
 * of CDNA 2 is half as long. Enough items are four waves on each of CDNA's four SIMDs. */
static const gpu_traits_t amd = {.wave = 64,
                                 .line_bytes = 128,
                                 .resident_items = 2 * 16 * 64,
                                 .resident_registers = 2 * 512 * 64,
                                 .resident_local_bytes = 64 << 10,
                                 .enough_items = 4 * 4 * 64,
                                 .largest_group = 256};

/* oneAPI GPU Optimization Guide, Xe-LP: a dual subslice has 128 KB of local memory and 16 units of
 * 7 threads, each with 128 registers of 32 bytes. A thread runs 8, 16 or 32 items, as its registers
 * allow. The line is what Intel's compute-runtime reports. Mesa's iris counts whole subslices. */
static const gpu_traits_t intel = {.wave = 16,
                                   .line_bytes = 64,
                                   .resident_items = 16 * 7 * 32,
                                   .resident_registers = 16 * 7 * 128 * 32 / 4,
                                   .resident_local_bytes = 128 << 10,
                                   .enough_items = 16 * 7 * 16,
                                   .largest_group = 256,
                                   .compute_units_a_core = 16};

/* Arm's Mali OpenCL Developer Guides have Valhall's warp, the line, and the lack of local memory.
 * Mesa's panfrost gives a core 1,024 threads, or half as many past 32 registers. */
static const gpu_traits_t mali = {.wave = 16,
                                  .line_bytes = 64,
                                  .resident_items = 1024,
                                  .resident_registers = 1024 * 32,
                                  .resident_local_bytes = UNLIMITED,
                                  .enough_items = 1024,
                                  .spares_registers = true,
                                  .largest_group = 128,
                                  .slow_local = true};

/* Mesa's freedreno_devices.py, for the 630: 32 KB of local memory, 2,048 fibers, and 96 registers
 * of four words for each item of two waves. The line is what Qualcomm's driver reports. CLBlast
 * found that a declared group size slows the vendor's driver down. */
static const gpu_traits_t adreno = {.wave = 64,
                                    .line_bytes = 64,
                                    .resident_items = 2048,
                                    .resident_registers = 96 * 4 * 2 * 64,
                                    .resident_local_bytes = 32 << 10,
                                    .enough_items = 512,
                                    .largest_group = 128,
                                    .hides_group_size = true};

/* Mesa's v3d_limits.h has the wave and the line, and its vir_register_allocate.c gives a processor
 * four threads of 32 registers. Its v3dx_draw.c keeps local memory in an ordinary buffer.
 * py-videocore7's README counts a Raspberry Pi 5's 12 processors; a Pi 4 has 8. */
static const gpu_traits_t videocore = {.wave = 16,
                                       .line_bytes = 256,
                                       .resident_items = 12 * 4 * 16,
                                       .resident_registers = 12 * 4 * 16 * 32,
                                       .resident_local_bytes = UNLIMITED,
                                       .enough_items = 12 * 4 * 16,
                                       .spares_registers = true,
                                       .largest_group = 64,
                                       .slow_local = true};

/* Parts of a device's name or its vendor's, under the vendor's own driver or Mesa's. */
static const struct {
    const char *word;
    const gpu_traits_t *traits;
} known[] = {
    {"NVIDIA", &nvidia},
    {"AMD", &amd},
    {"Advanced Micro Devices", &amd},
    {"Intel", &intel},
    {"Mali", &mali},
    {"Immortalis", &mali},
    {"Adreno", &adreno},
    {"QUALCOMM", &adreno},
    {"Qualcomm", &adreno},
    {"V3D", &videocore},
    {"Broadcom", &videocore},
};

/* An unknown GPU is taken for the most frugal one. A CPU, which runs these kernels only to check
 * them, is taken for the one with the largest tilings. */
static gpu_traits_t architecture_of(const clpool_profile *device)
{
    if (device->type != CL_DEVICE_TYPE_GPU)
        return nvidia;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strstr(device->name, known[i].word) || strstr(device->vendor, known[i].word))
            return *known[i].traits;
    gpu_traits_t unknown = mali;
    unknown.slow_local = !device->dedicated_local_memory;
    return unknown;
}

gpu_traits_t gpu_traits(const clpool_profile *device)
{
    gpu_traits_t traits = architecture_of(device);
    const int units = is_mesa(device) ? 1 : (int)max64(traits.compute_units_a_core, 1);
    traits.cores = (int)clamp64(device->compute_units / units, 1, MOST_CORES);
    traits.largest_group = (int)min64(device->max_group_size, traits.largest_group);
    traits.local_bytes = (int)USABLE_LOCAL(clamp64(device->local_memory, 0, LARGEST_LOCAL));
    return traits;
}
