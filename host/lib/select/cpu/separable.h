/* What the two halves of cpu_separable's selector share. */
#ifndef CLPOOL_SELECT_CPU_SEPARABLE_H
#define CLPOOL_SELECT_CPU_SEPARABLE_H

#include "cpu/places.h"
#include "cpu/separable.h"
#include "select/cpu/cpu.h"

/* How a layer is seen as rows. */
typedef struct {
    const request_t *request;
    const geometry_t *geometry;
    axis_t axes[AXES];
    shape_t whole;     /* the largest box */
    double source_row; /* the length of that box's rows in the source */
    int lanes, chains;
} layout_t;

/* What it takes to sum a layer in boxes of one shape. */
typedef struct {
    shape_t box;
    int read_axis;
    int64_t units;
    double source_bytes;
    double vectors[SLOT_WORKING_VECTORS]; /* the length of what each slot gives the start of */
    double working_bytes;
    cpu_work_t work;
    double cost;
} box_plan_t;

box_plan_t plan_box(const layout_t *layout, const shape_t *box);

#endif
