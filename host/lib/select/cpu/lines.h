/* What the two halves of cpu_lines's selector share. */
#ifndef CLPOOL_SELECT_LINES_H
#define CLPOOL_SELECT_LINES_H

#include "cpu/lines.h"
#include "select/cpu/cpu.h"

/* Counts the work of a recipe whose lanes and slots are set. */
void count_lines_work(const request_t *request, recipe_t *recipe);

#endif
