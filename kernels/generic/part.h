/* The argument of parts.cl. The host passes it by value, so both compile this file. */
#ifndef CLPOOL_PART_H
#define CLPOOL_PART_H

/* Indices along depth, height and width. */
typedef struct {
    int first[3], count[3];
} block_t;

/* Blocks of both tensors, each dense in its buffer, with channels innermost. */
typedef struct {
    block_t sources, targets;
    int channels;
    int slices;   /* work-items for each target */
    int is_first; /* of these targets' parts, so their sums start from zero */
} part_t;

/* No cascade_t is larger. */
#define PART_SUM_BYTES 64

#endif
