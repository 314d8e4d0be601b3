/* A spec: all that is compiled into one kernel of an image. */
#ifndef CLPOOL_SPEC_H
#define CLPOOL_SPEC_H

#include "clpool/fpga.h"
#include "common/geometry.h"
#include "fpga/constants.h"
#include "fpga/job.h"

/* It is in every kernel's name. Appending a field to a name or a word to a job leaves it as it is.
 */
#define INTERFACE_VERSION 2

/* The stages, by the axis that each sums along. Add DIM_D for its dimension. */
enum {
    STAGE_D,
    STAGE_H,
    STAGE_W,
    STAGE_COUNT,
};

enum {
    PIPELINE_WINDOW,
    PIPELINE_BINS,
    PIPELINE_COUNT,
    ANY_PIPELINE = PIPELINE_COUNT,
};

typedef struct {
    const char *name, *variant, *file, *summary;
} pipeline_info_t;

extern const pipeline_info_t pipelines[PIPELINE_COUNT];

/* The kernels that a spec stands for. */
enum {
    ROLE_READER,
    ROLE_WRITER,
    ROLE_PIPELINE,
    ROLE_COUNT,
};

#define MAX_SLOTS 31
#define MAX_VECTOR_BYTES 64
#define MAX_SAFE_DISTANCE 64
#define MAX_DIVISOR_BITS 62
#define TAG_BITS 21

/* One more than the most words in each buffer. */
#define GROUPS_LIMIT (1 << 14)
#define LINE_LIMIT (1 << 18)
#define PLANE_LIMIT (1 << 20)

typedef struct {
    int reads, writes; /* whether that end is a stream */
    int tag;           /* a hash of the streams' names */
} ends_t;

/* All ints, for the table that packs them into a name. */
typedef struct {
    int version; /* of the interface */
    int pipeline;
    int column_lanes;
    int type;
    int padding_mode, divisor_mode; /* or MODE_ANY */
    int lane_bits;
    int movers;             /* MOVERS_NONE and so on, for each end that is memory */
    int slots[STAGE_COUNT]; /* the vectors in a word of the stage's buffer */
    int words[STAGE_COUNT]; /* of the plane, line and pixel buffers */
    ends_t ends;
    int safe_distance; /* the fewest iterations from writing a word of RAM to needing it back */
    int divisor_bits;  /* of any window's taps, or in a float type of its divisor */
    /* Parts that exist only where a listed layer needs them. */
    int bypass[STAGE_COUNT]; /* the longest period that is served from registers */
    int tree_levels;         /* of the bins pipeline's adder tree */
    int repeats;             /* the bins pipeline can repeat a position along W */
    int uneven_divisors;     /* windows can have divisors of their own */
    int wide_counters;       /* of 32 bits, and not 16 */
    int float_clamp;         /* comparators for clamp_min and clamp_max */
} spec_t;

/* Either name may be NULL, for memory. */
ends_t ends_of(const char *input_stream, const char *output_stream);
bool ends_equal(ends_t a, ends_t b);

static inline bool has_stream(ends_t ends)
{
    return ends.reads || ends.writes;
}

/* Gives a spec the optional parts that version 1 always had, at full size. */
void spec_add_optional_parts(spec_t *spec, int safe_distance, int divisor_bits);

/* The safe distance unless the user gives one: enough for the RAM's latency, and where a sum feeds
 * back, for a float adder's as well. */
int default_safe_distance(int pipeline, clpool_type type);

/* The levels of an adder tree that fill the safe distance, when terms come this far apart. */
int spec_tree_levels_for(const spec_t *spec, int64_t period);

/* `end` is ROLE_READER or ROLE_WRITER. */
bool spec_has_mover(const spec_t *spec, int end);

/* The lanes of a vector of sums. */
int spec_sum_lanes(const spec_t *spec);

/* The width of an element that has lost its zero point, of a sum in a stage's buffer, and of an
 * integer window's sum without its sign. */
int spec_term_bits(const spec_t *spec);
int spec_sum_bits(const spec_t *spec, int stage);
int spec_magnitude_bits(const spec_t *spec);

/* The on-chip bits of a vector of such sums, and of a word of a stage's buffers. */
int64_t spec_slot_bits(const spec_t *spec, int bits);
int64_t spec_word_bits(const spec_t *spec, int stage);

/* The most positions along a stage's axis that one window can span. */
int64_t spec_span(const spec_t *spec, int stage);

/* The bytes of on-chip RAM in a stage's buffers, and in all of them. */
int64_t spec_buffer_bytes(const spec_t *spec, int stage);
int64_t spec_on_chip_bytes(const spec_t *spec);

/* A model of the pipeline's area. */
clpool_fpga_resources resources_of(const spec_t *spec);

const char *padding_mode_name(int mode);
const char *divisor_mode_name(int mode);

/* These two append: a line of words, and the build options of the kernel's file. */
void spec_describe(const spec_t *spec, char *text, size_t capacity);
void spec_defines(const spec_t *spec, const char *name, int vendor, char *text, size_t capacity);

#endif
