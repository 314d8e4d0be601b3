/* Listing, describing and finding devices. */
#include "run/device.h"

#include "base/error.h"
#include "base/numbers.h"
#include "host/loader/loader.h"
#include "select/limits.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define MAX_PLATFORMS 32
#define MAX_DEVICES 64
#define EXTENSION_BYTES 16384

typedef struct {
    cl_device_id id;
    cl_int code; /* of the first query that failed */
} query_t;

/* FPGA runtimes refuse some queries that came after OpenCL 1.0, and those read as zero. */
static void query(query_t *q, cl_device_info name, size_t size, void *value)
{
    const cl_int code = clGetDeviceInfo(q->id, name, size, value, NULL);
    if (code != CL_INVALID_VALUE && q->code == CL_SUCCESS)
        q->code = code;
}

static int64_t query_uint(query_t *q, cl_device_info name)
{
    cl_uint value = 0;
    query(q, name, sizeof value, &value);
    return value;
}

static int64_t query_ulong(query_t *q, cl_device_info name)
{
    cl_ulong value = 0;
    query(q, name, sizeof value, &value);
    return value > INT64_MAX ? INT64_MAX : (int64_t)value;
}

static int64_t query_size(query_t *q, cl_device_info name)
{
    size_t value = 0;
    query(q, name, sizeof value, &value);
    return value > INT32_MAX ? INT32_MAX : (int64_t)value;
}

static void query_text(query_t *q, cl_device_info name, char *text, size_t capacity)
{
    char whole[1024] = "";
    query(q, name, sizeof whole - 1, whole);
    text_append(text, capacity, "%s", whole);
}

/* Launches have one dimension, whose limit can be below a whole group's. */
static int64_t query_group_limit(query_t *q)
{
    size_t items[16] = {1};
    const int64_t group = query_size(q, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    query(q, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof items, items);
    return max64(items[0] < (size_t)group ? (int64_t)items[0] : group, 1);
}

static bool has_extension(query_t *q, const char *name)
{
    char all[EXTENSION_BYTES] = "";
    query(q, CL_DEVICE_EXTENSIONS, sizeof all - 1, all);
    return strstr(all, name) != NULL;
}

bool device_has_extension(cl_device_id id, const char *name)
{
    return has_extension(&(query_t){id, CL_SUCCESS}, name);
}

/* OpenCL's embedded profile makes most of these optional. */
static void query_shortfalls(query_t *q, clpool_profile *p)
{
    char profile[32] = "";
    cl_bool little_endian = CL_TRUE;
    cl_device_fp_config floats = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
    query_text(q, CL_DEVICE_PROFILE, profile, sizeof profile);
    query(q, CL_DEVICE_ENDIAN_LITTLE, sizeof little_endian, &little_endian);
    query(q, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats);
    p->max_argument_bytes = query_size(q, CL_DEVICE_MAX_PARAMETER_SIZE);
    p->lacks_int64 =
        strcmp(profile, "EMBEDDED_PROFILE") == 0 && !has_extension(q, "cles_khr_int64");
    p->lacks_fma = !(floats & CL_FP_FMA);
    p->lacks_nan = !(floats & CL_FP_INF_NAN);
    p->rounds_toward_zero = !(floats & CL_FP_ROUND_TO_NEAREST);
    p->big_endian = !little_endian;
    /* Every index into a buffer must fit the host's integers, and those of compiled kernels. */
    p->max_buffer = min64(p->max_buffer, p->lacks_int64 && p->has_compiler ? 1 << 30 : PTRDIFF_MAX);
}

/* OpenCL reports one cache, and runtimes differ on which. The host's own CPU is known to libc. */
static void query_core_caches(clpool_profile *p)
{
#ifdef _SC_LEVEL1_DCACHE_SIZE
    if (!is_native_cpu(p))
        return;
    p->first_level_cache = max64(sysconf(_SC_LEVEL1_DCACHE_SIZE), 0);
    p->second_level_cache = max64(sysconf(_SC_LEVEL2_CACHE_SIZE), 0);
#else
    (void)p;
#endif
}

clpool_status require_opencl(clpool_error *error)
{
    const char *missing = opencl_missing();
    return missing ? FAIL(error, CLPOOL_NO_DEVICE, "%s", missing) : CLPOOL_OK;
}

clpool_status device_describe(cl_device_id id, clpool_device *device, clpool_error *error)
{
    query_t q = {id, CL_SUCCESS};
    *device = (clpool_device){.id = id};
    clpool_profile *p = &device->profile;
    query_text(&q, CL_DEVICE_NAME, p->name, sizeof p->name);
    query_text(&q, CL_DEVICE_VENDOR, p->vendor, sizeof p->vendor);
    query_text(&q, CL_DRIVER_VERSION, p->driver, sizeof p->driver);
    p->type =
        (cl_device_type)query_ulong(&q, CL_DEVICE_TYPE) & ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT;
    p->compute_units = max64(query_uint(&q, CL_DEVICE_MAX_COMPUTE_UNITS), 1);
    p->max_group_size = query_group_limit(&q);
    p->vector_width = query_uint(&q, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    p->local_memory = query_ulong(&q, CL_DEVICE_LOCAL_MEM_SIZE);
    p->cache = query_ulong(&q, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    p->max_buffer = query_ulong(&q, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    p->global_memory = query_ulong(&q, CL_DEVICE_GLOBAL_MEM_SIZE);
    p->dedicated_local_memory = query_uint(&q, CL_DEVICE_LOCAL_MEM_TYPE) == CL_LOCAL;
    p->shares_host_memory = query_uint(&q, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
    p->has_float64 = query_ulong(&q, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
    p->has_compiler = query_uint(&q, CL_DEVICE_COMPILER_AVAILABLE) != 0;
    p->lacks_image2d = query_uint(&q, CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE;
    p->max_image2d_width = query_size(&q, CL_DEVICE_IMAGE2D_MAX_WIDTH);
    p->max_image2d_height = query_size(&q, CL_DEVICE_IMAGE2D_MAX_HEIGHT);
    query_shortfalls(&q, p);
    cl_platform_id platform = NULL;
    query(&q, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform);
    TRY(check_cl(q.code, "clGetDeviceInfo", error));

    char name[1024] = "";
    TRY(CALL_CL(error, clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL));
    APPEND(p->platform, "%s", name);
    query_core_caches(p);
    return CLPOOL_OK;
}

/* A platform that cannot list its devices is passed over, so that the others stay usable. */
static clpool_status list_ids(cl_device_id ids[MAX_DEVICES], size_t *count, clpool_error *error)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    *count = 0;
    TRY(require_opencl(error));
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS ||
        platform_count == 0)
        return FAIL(
            error, CLPOOL_NO_DEVICE,
            "no OpenCL platform is installed. Install your device's driver, or PoCL for the "
            "CPU (apt install pocl-opencl-icd), and check OCL_ICD_VENDORS if it is set");
    for (cl_uint i = 0; i < platform_count && i < MAX_PLATFORMS && *count < MAX_DEVICES; i++) {
        const cl_uint room = MAX_DEVICES - (cl_uint)*count;
        cl_uint found = 0;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, ids + *count, &found) ==
            CL_SUCCESS)
            *count += found < room ? found : room;
    }
    if (*count == 0)
        return FAIL(
            error, CLPOOL_NO_DEVICE,
            "OpenCL is installed but lists no device. Check the driver and its permissions; "
            "PoCL needs a writable HOME or POCL_CACHE_DIR");
    return CLPOOL_OK;
}

/* The devices that can be described, one after another. A sick one is passed over too. */
typedef struct {
    cl_device_id ids[MAX_DEVICES];
    size_t count, next;
    size_t healthy;
    clpool_error failure; /* of the last that was passed over */
} roll_call_t;

static bool call_next(roll_call_t *roll, clpool_device *device)
{
    while (roll->next < roll->count) {
        if (device_describe(roll->ids[roll->next++], device, &roll->failure) == CLPOOL_OK) {
            roll->healthy++;
            return true;
        }
    }
    return false;
}

static clpool_status require_any(const roll_call_t *roll, clpool_error *error)
{
    if (roll->healthy > 0)
        return CLPOOL_OK;
    return FAIL(error, roll->failure.status, "no OpenCL device answers: %s", roll->failure.message);
}

clpool_status clpool_devices(clpool_device *devices, size_t capacity, size_t *count,
                             clpool_error *error)
{
    if (!count || (!devices && capacity > 0))
        return INVALID(error, "clpool_devices: devices and count must not be NULL");
    *count = 0;
    roll_call_t roll = {0};
    TRY(list_ids(roll.ids, &roll.count, error));
    for (clpool_device device; call_next(&roll, &device); ++*count)
        if (*count < capacity)
            devices[*count] = device;
    return require_any(&roll, error);
}

static bool contains_ignoring_case(const char *text, const char *part)
{
    for (; *text; text++)
        if (strncasecmp(text, part, strlen(part)) == 0)
            return true;
    return false;
}

static bool matches(const char *selector, size_t index, const clpool_profile *device)
{
    static const struct {
        const char *name;
        cl_device_type type;
    } kinds[] = {{"", CL_DEVICE_TYPE_ALL},
                 {"gpu", CL_DEVICE_TYPE_GPU},
                 {"cpu", CL_DEVICE_TYPE_CPU},
                 {"fpga", CL_DEVICE_TYPE_ACCELERATOR}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcasecmp(selector, kinds[i].name) == 0)
            return (device->type & kinds[i].type) != 0;
    /* A longer number, such as 4090, is part of a name. */
    if (strlen(selector) <= 2 && selector[strspn(selector, "0123456789")] == '\0')
        return strtoul(selector, NULL, 10) == index;
    return contains_ignoring_case(device->name, selector) ||
           contains_ignoring_case(device->platform, selector);
}

/* Pooling is bound by memory, so a GPU with its own comes first. An FPGA needs an image. */
int64_t device_merit(const clpool_profile *device)
{
    int64_t tier = 0;
    if (device->type & CL_DEVICE_TYPE_CPU)
        tier = 1;
    else if (device->type & CL_DEVICE_TYPE_GPU)
        tier = device->shares_host_memory ? 2 : 3;
    return (tier << 32) + device->compute_units;
}

clpool_status clpool_device_find(const char *selector, clpool_device *device, clpool_error *error)
{
    if (!device)
        return INVALID(error, "clpool_device_find: device must not be NULL");
    if (!selector || !*selector)
        selector = getenv("CLPOOL_DEVICE");
    if (!selector)
        selector = "";
    roll_call_t roll = {0};
    TRY(list_ids(roll.ids, &roll.count, error));
    char present[2048] = "";
    int64_t best = -1;
    clpool_device candidate;
    for (size_t i = 0; call_next(&roll, &candidate); i++) {
        APPEND(present, "\n  %zu: %s (%s)", i, candidate.profile.name, candidate.profile.platform);
        if (matches(selector, i, &candidate.profile) && device_merit(&candidate.profile) > best) {
            best = device_merit(&candidate.profile);
            *device = candidate;
        }
    }
    TRY(require_any(&roll, error));
    if (roll.healthy < roll.count)
        APPEND(present, "\n  and %zu left out, since %s", roll.count - roll.healthy,
               roll.failure.message);
    if (best < 0)
        return FAIL(error, CLPOOL_NO_DEVICE, "no device matches '%s'. The devices are:%s", selector,
                    present);
    return CLPOOL_OK;
}
