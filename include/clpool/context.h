/* Devices, and the context that holds one with its caches. */
#ifndef CLPOOL_CONTEXT_H
#define CLPOOL_CONTEXT_H

#include "base.h"
#include "fpga.h"

/* What a device reports: all that the choice of a kernel depends on. */
typedef struct clpool_profile {
    char name[256];
    char vendor[128];
    char platform[128];
    char driver[128];    /* the driver's version */
    cl_device_type type; /* CL_DEVICE_TYPE_GPU, _CPU or _ACCELERATOR */
    int64_t compute_units;
    int64_t max_group_size;
    int64_t vector_width; /* native, in floats */
    int64_t local_memory; /* in bytes, like the next three */
    int64_t cache;
    int64_t max_buffer;
    int64_t global_memory;
    bool dedicated_local_memory;
    bool shares_host_memory;
    bool has_float64;
    bool has_compiler;
    /* Where a device falls short of a desktop GPU, as OpenCL's embedded profile allows. */
    int64_t max_argument_bytes; /* of one kernel; 0 if unknown */
    bool lacks_int64;
    bool lacks_fma; /* a fused multiply-add in float32 */
    bool lacks_nan; /* and infinities */
    bool rounds_toward_zero;
    bool big_endian;
    bool lacks_image2d;
    int64_t max_image2d_width; /* in pixels, like the next; 0 if it is not known */
    int64_t max_image2d_height;
    /* The data caches of one core of a CPU, in bytes; 0 if they are not known. */
    int64_t first_level_cache;
    int64_t second_level_cache;
} clpool_profile;

typedef struct clpool_device {
    cl_device_id id;
    clpool_profile profile;
} clpool_device;

/* Lists the devices of all platforms. It writes the first `capacity`, and sets `count` to how many
 * there are. With none, it fails with CLPOOL_NO_DEVICE and says what to install. */
CLPOOL_API clpool_status clpool_devices(clpool_device *devices, size_t capacity, size_t *count,
                                        clpool_error *error);

/* Finds a device by its index in clpool_devices(), by kind ("gpu", "cpu", "fpga") or by part of its
 * own or its platform's name. NULL or "" takes $CLPOOL_DEVICE, or else the best device present. */
CLPOOL_API clpool_status clpool_device_find(const char *selector, clpool_device *device,
                                            clpool_error *error);

typedef struct clpool_context clpool_context;

typedef struct clpool_context_params {
    /* The caller's context, which is retained. NULL makes a new one. */
    cl_context context;
    /* NULL takes the first device of `context`, or without one clpool_device_find(selector). */
    cl_device_id device;
    const char *selector;
    /* Where compiled programs are kept. NULL takes $CLPOOL_CACHE_DIR, $XDG_CACHE_HOME/clpool or
     * ~/.cache/clpool, the first that is set. "off", here or in the variable, keeps none. */
    const char *cache_dir;
    /* An FPGA image (see fpga.h), on which all of the context's plans will run. It is the path of
     * an .aocx or an .xclbin, or a built program of `context`, which is retained. Nothing is
     * compiled for either. To try an image on a device with a compiler, give the path of its .cl
     * source. */
    const char *image;
    cl_program program;
    /* Where the winners of tuning are kept. NULL takes $CLPOOL_TUNING_FILE, or else a file in
     * `cache_dir`. "off" keeps none. */
    const char *tuning_file;
    /* The path of precompiled programs (see blob.h). One that is damaged, or for another device or
     * driver, fails the call. */
    const char *blob;
    /* Never compile. A plan then takes the best variant that the blob or the cache holds, or fails
     * with CLPOOL_UNSUPPORTED. */
    bool no_compile;
    /* In place of `image`, a simulation of an RTL image. A CPU is then the default device. */
    const clpool_fpga_simulator *simulator;
} clpool_context_params;

/* `params` may be NULL. A context can be shared between threads. */
CLPOOL_API clpool_status clpool_context_create(const clpool_context_params *params,
                                               clpool_context **context, clpool_error *error);

/* Clears the handle, which may be NULL already. Plans made from the context stay usable. */
CLPOOL_API void clpool_context_destroy(clpool_context **context);

/* These three are borrowed from the context. The queue is in-order, and callers may use it. */
CLPOOL_API cl_context clpool_context_cl(const clpool_context *context);
CLPOOL_API cl_command_queue clpool_context_queue(const clpool_context *context);
CLPOOL_API const clpool_device *clpool_context_device(const clpool_context *context);

/* What a context can do. One with an FPGA image runs only the kernels in that image. */
typedef struct clpool_capabilities {
    const char *only_family; /* NULL if any family can be forced */
    bool compiles;           /* so it can specialise, precompile, and sum huge windows in parts */
    bool tunes;
    bool streams;            /* a plan's input or output can be a stream */
    bool only_listed_layers; /* it takes just those of clpool_context_layer(), as RTL does */
} clpool_capabilities;

CLPOOL_API clpool_capabilities clpool_context_capabilities(const clpool_context *context);

/* The program of the context's FPGA image, borrowed, for the caller's own kernels in it; or NULL.
 */
CLPOOL_API cl_program clpool_context_image(const clpool_context *context);

/* A layer that the context's RTL image was generated for, borrowed; NULL past the last. A plan may
 * differ from it in its batch, and in any stride but the channels'. */
CLPOOL_API const clpool_fpga_layer *clpool_context_layer(const clpool_context *context,
                                                         size_t index);

/* Where a context's programs have come from so far. */
typedef struct clpool_cache_stats {
    int64_t source_builds;
    int64_t disk_hits;
    int64_t memory_hits;
    int64_t blob_hits;
} clpool_cache_stats;

CLPOOL_API clpool_cache_stats clpool_context_cache_stats(clpool_context *context);

#endif
