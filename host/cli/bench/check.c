/* Checking a benchmark's result before it is timed. */
#include "cli/bench/benchmark.h"

#include "reference/reference.h"
#include "shape.h"

#include <math.h>
#include <string.h>

/* The reference gets through about this many taps in a tenth of a second. */
#define TAPS_TO_CHECK 2e7
#define MAX_WHOLE_PLANE_TAPS (10 * TAPS_TO_CHECK)
#define TAPS_PER_VISIT 20 /* the cost of finding an element, as a number of taps */
#define POISON 0xff       /* NaN in every float type */

/* One channel of one image, with the strides of the whole tensors. */
static clpool_resolved plane_of(const clpool_resolved *layer)
{
    clpool_resolved plane = *layer;
    const int channels = shape_index_of_channels(&layer->desc);
    const int64_t planes = layer->desc.shape[0] * layer->desc.shape[channels];
    plane.desc.shape[0] = plane.desc.shape[channels] = 1;
    plane.output_shape[0] = plane.output_shape[channels] = 1;
    plane.input_elements /= planes;
    plane.output_elements /= planes;
    return plane;
}

double reference_cost(const clpool_resolved *layer)
{
    double taps = 1;
    for (int i = 0; i < layer->desc.ndim - 2; i++)
        taps *= fmax((double)layer->desc.kernel[i], 1);
    return (double)layer->output_elements * (taps + TAPS_PER_VISIT) + (double)layer->input_elements;
}

static const void *plane_in(const fixture *f, const fixture_tensor *tensor, tensor_layout layout,
                            int64_t plane)
{
    const int dim = shape_index_of_channels(&f->layer.desc);
    const int64_t offset = plane / layout.shape[dim] * layout.strides[0] +
                           plane % layout.shape[dim] * layout.strides[dim];
    return (const char *)tensor->host + (size_t)offset * clpool_type_size(layout.type);
}

static bool check_plane(const clpool_resolved *plane, clpool_direction direction,
                        const void *source, const void *target, clpool_error *error)
{
    const double cost = reference_cost(plane);
    if (cost <= MAX_WHOLE_PLANE_TAPS)
        return reference_check(plane, direction, source, target, error);
    const double count = fmax(TAPS_TO_CHECK / cost * (double)plane->output_elements, 2);
    return reference_check_sample(plane, direction, source, target, (int64_t)count, error);
}

/* Runs once over a poisoned target, and leaves the result in the fixture's host memory. */
static bool run_on_poison(benchmark *b)
{
    const fixture *f = b->fixture;
    memset(f->target.host, POISON, f->target.bytes);
    if (b->kind == BENCH_HOST)
        return benchmark_time(b, 0) >= 0;
    const cl_int code =
        clEnqueueWriteBuffer(clpool_context_queue(f->context), f->target.buffer, CL_TRUE, 0,
                             f->target.bytes, f->target.host, 0, NULL, NULL);
    return cl_succeeded(code, "clEnqueueWriteBuffer", &b->error) && benchmark_time(b, 0) >= 0 &&
           fixture_fetch(f, &b->error);
}

bool benchmark_check(benchmark *b)
{
    const fixture *f = b->fixture;
    const clpool_direction direction = f->params.direction;
    const clpool_resolved plane = plane_of(&f->layer);
    const double planes =
        (double)(b->batch * f->layer.desc.shape[shape_index_of_channels(&plane.desc)]);
    const int64_t checks = (int64_t)fmin(planes, fmax(TAPS_TO_CHECK / reference_cost(&plane), 2));
    bool right = run_on_poison(b);
    for (int64_t i = 0; i < checks && right; i++) {
        const int64_t index = llround((planes - 1) * (double)i / fmax((double)checks - 1, 1));
        right = check_plane(
            &plane, direction, plane_in(f, &f->source, layout_read(&f->layer, direction), index),
            plane_in(f, &f->target, layout_written(&f->layer, direction), index), &b->error);
    }
    return right;
}
