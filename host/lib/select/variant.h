/* Variants: what their selectors are asked, what they answer, and the table of them all. */
#ifndef CLPOOL_VARIANT_H
#define CLPOOL_VARIANT_H

#include "clpool/context.h"
#include "resolve/problem.h"
#include "select/cpu_work.h"

/* The boundary, in bytes, that an aligned tensor starts on. */
#define TENSOR_ALIGNMENT 16
#define MAX_PASSES 3
#define PASS_ZERO_SCRATCH 1
#define MAX_ALTERNATIVES 6

typedef struct {
    const problem_t *problem;
    const clpool_profile *device;
    /* Without this, defines should not follow the sizes, so that few programs serve all shapes.
     * They never follow the batch size. */
    bool specialised;
    bool aligned; /* the variant may count on TENSOR_ALIGNMENT, by setting needs_alignment */
    /* 0, or which other tiling to propose, for tuning to time. A variant may ignore it. */
    int alternative;
    bool in_parts; /* each window is summed over several launches, by generic_parts */
    const char *input_stream, *output_stream; /* as in clpool_plan_params, like the next */
    int bits;
} request_t;

/* One launch, in one dimension, of ceil(batch * units_per_image / units_per_group) groups. */
typedef struct {
    const char *kernel; /* takes POOL_PARAMETERS */
    int64_t units_per_image;
    int64_t units_per_group;
    int64_t group_size;
    int64_t max_groups; /* 0, or a cap, for a kernel that shares out its units by itself */
} pass_t;

/* Whether a float32 sum may have a divisor that kernels/common/division.h cannot take as a float.
 */
bool has_long_divisor(const request_t *request);

typedef struct variant variant_t;

/* How a variant would run a problem. */
typedef struct {
    const variant_t *variant;
    double cost;     /* estimated time, as a multiple of a copy of the same bytes */
    int lanes;       /* CLPOOL_LANES */
    cpu_work_t work; /* what a cpu variant's cost is the price of */
    /* It starts as the problem's. A variant may rewrite it, such as to merge two axes. */
    geometry_t geometry;
    int tiling[TILING_SLOTS];
    char defines[256]; /* the variant's own, each as " -DNAME=VALUE" */
    pass_t passes[MAX_PASSES];
    int64_t scratch_bytes; /* at the largest batch */
    int64_t
        images_at_once; /* 0, or all that scratch memory holds; the passes repeat for the rest */
    bool needs_alignment;
    /* The first pass needs zeros in scratch memory, and leaves them there. PASS_ZERO_SCRATCH then
     * runs only where they may be missing, with the count of words as its batch. */
    bool needs_zeroed_scratch;
} recipe_t;

struct variant {
    const char *name, *family;
    const char *file;     /* under kernels/ */
    const char *summary;  /* the method, in a few words */
    bool takes_any_layer; /* even one with nothing to sum; one program then serves all sizes */
    bool takes_image2d;
    /* Fills in the recipe and returns NULL, or returns why the variant does not apply. */
    const char *(*propose)(const request_t *request, recipe_t *recipe);
};

/* A row gives a family, a name, a summary and any flags. The variant FAMILY_NAME has its kernel in
 * kernels/FAMILY/NAME.cl, and its selector is propose_FAMILY_NAME(). The earlier row wins a tie. */
#define VARIANTS(ROW)                                                                           \
    ROW(generic, gather, "a work-item sums each window in full", .takes_any_layer = true)       \
    ROW(generic, image2d, "work-items sum whole pixels of an image2d", .takes_any_layer = true, \
        .takes_image2d = true)                                                                  \
    ROW(cpu, flat, "all planes are summed as one flat array, with masks at their edges")        \
    ROW(cpu, rows, "column sums are shifted between lanes along each row")                      \
    ROW(cpu, columns, "each column of a strip of rows is added to the windows that hold it")    \
    ROW(cpu, pixels, "each pixel's channels are summed in registers")                           \
    ROW(cpu, channels, "pixels are streamed into an array of channel sums")                     \
    ROW(cpu, runs, "each window's rows are summed as contiguous runs")                          \
    ROW(cpu, spread, "each interval of equal gradients is worked out once and filled in")       \
    ROW(cpu, lines, "rows are summed into a line in cache, then along it")                      \
    ROW(cpu, separable, "a box is summed in cache, one axis at a time")                         \
    ROW(gpu, direct, "a work-item sums a tile of windows separably, in registers")              \
    ROW(gpu, staged,                                                                            \
        "a group copies a block to local memory in aligned runs, and sums tiles there")         \
    ROW(gpu, separable,                                                                         \
        "a group sums one axis at a time in local memory, from prefixes and suffixes")          \
    ROW(gpu, reduce, "a team of work-items shares out each window")                             \
    ROW(gpu, axes, "a launch sums each axis, from prefixes and suffixes, through scratch memory")

#define DECLARE_SELECTOR(family, name, ...) \
    const char *propose_##family##_##name(const request_t *request, recipe_t *recipe);
VARIANTS(DECLARE_SELECTOR)

#define GENERIC_FAMILY "generic"

extern const variant_t generic_parts;

#endif
