/* A write-combining buffer, which lets a kernel use streaming stores although its runs of results
 * are not whole cache lines. The runs are gathered in local memory, as they will lie in the tensor,
 * and go out as whole cache lines once there are enough. */
#ifndef CLPOOL_CPU_WRITE_BUFFER_H
#define CLPOOL_CPU_WRITE_BUFFER_H

#include "cpu/work.h"

#define BUFFERED_CACHE_LINES 8

/* The vectors that a buffer needs for runs of so many vectors, the last of which may be partial. */
#define BUFFER_VECTORS(run) ((BUFFERED_CACHE_LINES + 2) * CACHE_LINE_TARGETS / LANES + (run))

/* held[i] is bound for target[i], for each i in [begin, end). `target` starts a cache line. */
typedef struct {
    local target_t *held;
    global target_t *target;
    int begin, end;
} write_buffer_t;

/* Where a run of results goes. */
typedef struct {
    global target_t *target;
    local target_t *held; /* takes its place if the run is buffered */
    streaming_t streaming;
    bool buffered;
} run_t;

INLINE void write_elements(const write_buffer_t *buffer, int begin, int end)
{
    FOR_SELDOM (i, end - begin)
        buffer->target[begin + i] = buffer->held[begin + i];
}

/* Writes all but the last, partial cache line, which moves to the start of the buffer. */
INLINE void write_cache_lines(write_buffer_t *buffer)
{
    const int end = buffer->end / CACHE_LINE_TARGETS * CACHE_LINE_TARGETS;
    if (end == 0)
        return;
    const int begin = buffer->begin > 0 ? CACHE_LINE_TARGETS : 0;
    write_elements(buffer, buffer->begin, begin);
    for (int i = begin; i < end; i += LANES)
        store_results(buffer->target + i, *(local target_tv *)(buffer->held + i), LANES, STREAMED);
    FOR_EACH (v, CACHE_LINE_TARGETS / LANES)
        ((local target_tv *)buffer->held)[v] = ((local target_tv *)(buffer->held + end))[v];
    *buffer = (write_buffer_t){buffer->held, buffer->target + end, 0, buffer->end - end};
}

INLINE void flush(write_buffer_t *buffer)
{
    write_cache_lines(buffer);
    write_elements(buffer, buffer->begin, buffer->end);
}

/* Makes room for `count` results that are bound for `to`, and returns it. */
INLINE local target_t *reserve(write_buffer_t *buffer, global target_t *to, int count)
{
    if (to != buffer->target + buffer->end) {
        flush(buffer);
        buffer->begin = buffer->end = (int)((size_t)to / sizeof(target_t) % CACHE_LINE_TARGETS);
        buffer->target = to - buffer->begin;
    } else if (buffer->end >= BUFFERED_CACHE_LINES * CACHE_LINE_TARGETS) {
        write_cache_lines(buffer);
    }
    buffer->end += count;
    return buffer->held + buffer->end - count;
}

INLINE void begin_run(run_t *run, write_buffer_t *buffer, global target_t *to, int count)
{
    run->target = to;
    if (run->buffered)
        run->held = reserve(buffer, to, count);
}

/* Writes a vector from result x of a run on, or its first `count` lanes if the run ends there. */
INLINE void write_run(const run_t *run, int x, target_tv results, int count)
{
    if (run->buffered)
        *(local unaligned_target_tv *)(run->held + x) = results;
    else
        store_results(run->target + x, results, count, run->streaming);
}

#endif
