/* Generating the source of an FPGA image from a network's layers. It needs no device.
 *
 * A vendor's compiler turns that source into an image. Give the image to clpool_context_create(),
 * and plan and enqueue its layers as on any other device.
 */
#ifndef CLPOOL_FPGA_H
#define CLPOOL_FPGA_H

#include "desc.h"

#define CLPOOL_FPGA_NAME_SIZE 64

typedef enum clpool_fpga_vendor {
    CLPOOL_FPGA_NO_VENDOR, /* plain OpenCL C, with no streams and no recipe */
    CLPOOL_FPGA_INTEL,     /* OpenCL C for aoc */
    CLPOOL_FPGA_AMD,       /* C++ for Vitis HLS */
    CLPOOL_FPGA_RTL, /* SystemVerilog cores for any vendor, which take just the listed layers */
} clpool_fpga_vendor;

/* How a pipeline reaches memory. */
typedef enum clpool_fpga_memory {
    CLPOOL_FPGA_MEMORY_UNSET, /* movers for AMD, and else direct */
    CLPOOL_FPGA_DIRECT,       /* from its own loop; not for AMD */
    CLPOOL_FPGA_MOVERS,       /* through a reader and a writer of burst loops; needs a vendor */
} clpool_fpga_memory;

typedef struct clpool_fpga_layer {
    const char *name; /* for messages and comments */
    clpool_desc desc;
    /* NULL for memory, or the name of a stream, which is a channel (Intel) or an AXI4-Stream port
     * (AMD): up to 48 lower-case letters, digits and underscores, starting with a letter. */
    const char *input_stream;
    const char *output_stream;
    /* The width of an integer type's values, from 2; 0 for the type's own. An RTL core is built for
     * that width, and takes no wider values. Other images ignore it. */
    int bits;
} clpool_fpga_layer;

typedef struct clpool_fpga_params {
    clpool_fpga_vendor vendor;
    clpool_fpga_memory memory;
    /* Elements a cycle; by default 512 bits of them. A pipeline takes a power of two up to that,
     * and the RTL any number up to 1024 bits. */
    int lanes;
    int64_t on_chip_bytes; /* a budget for all buffers, beyond which layers are tiled; 0: 4 MiB */
    int headroom;          /* in percent: room for more channels and larger sizes than are listed */
    /* The fewest iterations from a pipeline's write to RAM until it needs the word back, from 2
     * to 64. Raise it if a buffer holds the II above 1. 0: 8, or 16 for running sums of floats. */
    int safe_distance;
} clpool_fpga_params;

/* What a layer would cost at one loop iteration a cycle. It is a model: it leaves out stalls on
 * memory, the pipeline's latency and the launches. */
typedef struct clpool_fpga_model {
    int64_t tiles; /* each is one launch */
    int64_t cycles;
    int64_t input_vectors;
    int64_t bytes_read; /* from memory, so 0 for a stream, like the next */
    int64_t bytes_written;
} clpool_fpga_model;

/* What a pipeline's source asks for. It is a model, made before any compiler has seen it. */
typedef struct clpool_fpga_resources {
    int64_t adders;        /* of the sums; float ones in a float type */
    int64_t multipliers;   /* in the lanes and for divisors */
    int64_t register_bits; /* carried between iterations, without the stages that a compiler adds */
    int64_t ram_bits;
} clpool_fpga_resources;

typedef struct clpool_fpga_kernel {
    char name[CLPOOL_FPGA_NAME_SIZE]; /* Intel's movers add _r or _w */
    char description[256];            /* its modes and limits, in words */
    int64_t on_chip_bytes; /* in its buffers, before a compiler rounds them up to RAM blocks */
    clpool_fpga_resources resources; /* zeros for the RTL */
} clpool_fpga_kernel;

typedef struct clpool_fpga_placement {
    size_t kernel;           /* an index into the design's kernels */
    clpool_fpga_model model; /* for the whole batch */
} clpool_fpga_placement;

typedef struct clpool_fpga_file {
    char *name; /* with no folder */
    char *text;
} clpool_fpga_file;

typedef struct clpool_fpga_design {
    /* Self-contained OpenCL C. Every name in it starts with "clpool" or "CLPOOL", and no macro
     * outlives it, so it can share a program with other kernels, generated ones among them.
     * For AMD it is C++, to be compiled by itself. */
    char *source;
    char *recipe; /* a Makefile for it as "pool.cl", or for AMD "pool.cpp"; NULL with no vendor */
    size_t kernel_count;
    clpool_fpga_kernel *kernels;
    clpool_fpga_placement *layers; /* one for each that was given */
    /* All that belongs in the image's folder. `source` and `recipe` point to two of these texts,
     * and AMD's has "pool.cfg" too. For the RTL both are NULL, and there are many files. */
    size_t file_count;
    clpool_fpga_file *files;
} clpool_fpga_design;

/* Serves the layers with as few kernels as it can. `params` may be NULL. */
CLPOOL_API clpool_status clpool_fpga_generate(const clpool_fpga_layer *layers, size_t count,
                                              const clpool_fpga_params *params,
                                              clpool_fpga_design *design, clpool_error *error);

/* Frees what a design holds, and zeroes it. */
CLPOOL_API void clpool_fpga_design_release(clpool_fpga_design *design);

/* One run of an RTL image's memory-mapped kernel. */
typedef struct clpool_fpga_run {
    void *source, *target; /* the two buffers, whole, in host memory */
    size_t source_bytes, target_bytes;
    const uint32_t *registers; /* the arguments after the buffers' addresses, from 0x20 on */
    size_t register_count;
    int64_t modelled_cycles;
} clpool_fpga_run;

/* The caller's simulation of an RTL image, which takes a board's place in a context. A CPU device
 * keeps the buffers, queues and events, and calls `run` for each enqueue, on any of its threads. */
typedef struct clpool_fpga_simulator {
    const char *manifest; /* the text of the image's image.txt */
    void (*run)(void *user, const clpool_fpga_run *run);
    void *user;
} clpool_fpga_simulator;

#endif
