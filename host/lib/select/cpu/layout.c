/* The layouts and paddings that the cpu kernels take, and how they see them. */
#include "select/cpu/cpu.h"

bool is_dense_from(const view_t *view, int first_dim)
{
    int64_t dense = 1;
    for (int dim = DIM_W; dim >= first_dim; dense *= view->size[dim--])
        if ((view->size[dim] > 1 || dim == DIM_N) && view->pitch[dim] != dense)
            return false;
    return true;
}

bool is_cropped(const problem_t *problem)
{
    const geometry_t *g = &problem->geometry;
    return g->d.crop_begin || g->d.crop_end || g->h.crop_begin || g->h.crop_end ||
           g->w.crop_begin || g->w.crop_end;
}

bool source_is_dense(const problem_t *problem)
{
    const view_t *view = &problem->source;
    return view_is_gapless(view) && view_extent(view).begin == 0 &&
           view->pitch[DIM_N] == view_image_elements(view) && !is_cropped(problem);
}

bool channels_adjoin(const geometry_t *g)
{
    return g->source.c == 1 && g->target.c == 1;
}

bool flatten_rows(geometry_t *g)
{
    const int64_t padded = (int64_t)g->w.pad_begin + axis_end(g->w, g->w.outputs - 1) + g->w.size;
    if (g->source.w == 1 && g->target.w == 1)
        return padded < CLPOOL_MAX_EXTENT;
    if (!channels_adjoin(g) || g->source.w != g->channels || g->target.w != g->channels ||
        padded * g->channels >= CLPOOL_MAX_EXTENT)
        return false;
    g->channels = 1;
    return true;
}

const char *refuse_long_padding(const problem_t *problem)
{
    if (!axis_has_real_padding(problem->geometry.w))
        return NULL;
    if (problem->backward)
        return "backward takes zero padding only";
    for (int dim = DIM_D; dim <= DIM_W; dim++) {
        const axis_t a = problem_axis(problem, dim);
        if (greater(a.pad_begin, a.pad_end) > a.size + LONGEST_PLAIN_SUM)
            return "the padding is far longer than the input";
    }
    return NULL;
}
