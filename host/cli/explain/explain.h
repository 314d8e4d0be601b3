/* What `clpool explain` finds out, and the two ways in which it is printed. */
#ifndef CLI_EXPLAIN_H
#define CLI_EXPLAIN_H

#include <clpool.h>
#include <jansson.h>

#define MAX_FRAMEWORKS 32
#define MAX_READINGS 6 /* three divisor rules, two results for an empty window */

/* The edge of an axis: the outputs at each end whose windows leave the input, and the first inner
 * one, which stands for all the rest. Every bin of an adaptive axis belongs to the edge. */
typedef struct {
    int64_t outputs; /* of the whole axis */
    int64_t count;   /* of the edge */
    int64_t head;    /* how many of those are at the start; the rest are at the end */
    bool is_cut;     /* the edge has more */
} axis_edge;

/* A reading: the layer under one choice of the edge rules that its description leaves open. */
typedef struct {
    const char *choice; /* as options; empty if nothing was left open */
    clpool_resolved layer;
    int port_count;
    clpool_translation ports[MAX_FRAMEWORKS];
} reading;

typedef struct {
    const char *like; /* as clpool_framework_name() spells it; NULL for clpool's own names */
    const char *to;   /* if set, each reading has just this port */
    clpool_shape input, output; /* with as many batch axes as the user gave */
    clpool_quirks quirks;
    int reading_count;
    reading readings[MAX_READINGS];
} explanation;

void print_explanation(const explanation *e);
json_t *explanation_json(const explanation *e);

/* With at most `limit` outputs from each end. */
axis_edge edge_of(const clpool_resolved *layer, int axis, int64_t limit);
int64_t edge_output(const axis_edge *edge, int64_t index);

/* The longest that one end of an edge may be in JSON. */
#define MAX_EDGE_OUTPUTS 50000

/* Prints the divisors of the edge windows. With a `pool`, prints its divisors over those. */
void print_picture(const clpool_resolved *layer, const clpool_resolved *pool);

int64_t output_count(const clpool_resolved *layer, int axis);
const char *divisor_name(clpool_divisor divisor);
const char *padding_mode_name(clpool_padding_mode mode);

#endif
