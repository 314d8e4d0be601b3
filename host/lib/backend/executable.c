#include "backend/backend.h"
#include "base/numbers.h"

clpool_status executable_build(executable_t *executable, const backend_t *backend,
                               programs_t *programs, const request_t *request, const char *kernels,
                               clpool_error *error)
{
    *executable = (executable_t){.backend = backend};
    const clpool_status status = backend->build(executable, programs, request, kernels, error);
    if (status != CLPOOL_OK)
        executable_release(executable);
    return status;
}

clpool_status executable_launch(const executable_t *executable, const launch_t *launch,
                                clpool_error *error)
{
    const int launches = executable->choice.launches;
    const int64_t slice = executable->images_at_once;
    const int64_t count = launches * (slice > 0 ? max64(ceil_div(launch->batch, slice), 1) : 1);
    launch_t step = *launch;
    cl_event previous = NULL;
    clpool_status status = CLPOOL_OK;
    for (int64_t i = 0; i < count && status == CLPOOL_OK; i++) {
        const int64_t first = i / launches * slice;
        step.batch = slice > 0 ? min64(slice, launch->batch - first) : launch->batch;
        step.source_offset = launch->source_offset + first * executable->source_pitch;
        step.target_offset = launch->target_offset + first * executable->target_pitch;
        cl_event done = NULL;
        step.event = i == count - 1 ? launch->event : &done;
        status = executable->backend->launch(executable, (int)(i % launches), &step, error);
        /* The scratch memory's next user gets no event to wait on. */
        if (previous && status != CLPOOL_OK && executable->needs_scratch)
            clWaitForEvents(1, &previous);
        if (previous)
            clReleaseEvent(previous);
        previous = done;
        step.wait_count = 1;
        step.wait_list = &previous;
    }
    return status;
}

void executable_release(executable_t *executable)
{
    if (executable->state)
        executable->backend->release(executable->state);
    *executable = (executable_t){0};
}
