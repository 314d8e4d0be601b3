/* A pipeline's two ends. Each is memory, or a stream if CLPOOL_READ_STREAM or CLPOOL_WRITE_STREAM
 * names its accessor, with the vector's type in CLPOOL_INPUT_VECTOR or CLPOOL_OUTPUT_VECTOR.
 *
 * Each end keeps its own place in its tensor. A dense tensor is passed once, at rising addresses
 * with no gaps. A whole vector is one access. The end of a run is one access for each binary digit
 * of its length, so that nothing outside the tensor is touched.
 */
#ifndef CLPOOL_PORTS_H
#define CLPOOL_PORTS_H

#include "fpga/values.h"

typedef struct {
    index_t run_start, within_run;
    int left; /* in the run */
    int index[WALK_LEVELS];
    /* Outputs that wait for a stream's vector to fill. */
    vector_t held;
    int held_count;
    bool flush;
} port_t;

INLINE port_t port_open(walk_t walk)
{
    const port_t port = {walk.offset, 0, walk.run, {0}, {{0}}, 0, false};
    return port;
}

/* The elements in the port's next vector. */
INLINE int port_count(port_t port, int lanes)
{
    return lesser(port.left, lanes);
}

INLINE port_t port_advanced(port_t port, walk_t walk, int count)
{
    const bool run_ends = count == port.left;
    const index_t moved = walk.pitch == 1 || count == 0 ? count : walk.pitch;
    port.left = run_ends ? walk.run : port.left - count;
    port.within_run = run_ends ? 0 : port.within_run + moved;
    bool carry = run_ends;
    index_t jump = run_ends ? walk.jump[0] : 0;
    UNROLL
    for (int level = 0; level < WALK_LEVELS; level++) {
        const int next = port.index[level] + carry;
        carry = next == walk.count[level] && carry;
        port.index[level] = carry ? 0 : next;
        jump = carry ? walk.jump[level + 1] : jump;
    }
    port.run_start += jump;
    return port;
}

#ifdef CLPOOL_READ_STREAM

#define SOURCE_PARAMETER
#define READ(port, job, wanted) read_stream(wanted)

INLINE vector_t read_stream(bool wanted)
{
    vector_t v = {{0}};
    if (wanted) {
        const CLPOOL_INPUT_VECTOR received = CLPOOL_READ_STREAM();
        UNROLL
        for (int l = 0; l < LANES; l++)
            v.lane[l] = received.lane[l];
    }
    return v;
}

#else

#define SOURCE_PARAMETER , global const element_t *restrict source
#define READ(port, job, wanted) read_memory(source, port, (job).source, (job).lanes, wanted)

INLINE vector_t read_memory(global const element_t *source, port_t *port, walk_t walk, int lanes,
                            bool wanted)
{
    const int count = wanted ? port_count(*port, lanes) : 0;
    const index_t at = port->run_start + port->within_run;
    vector_t v = {{0}};
    UNROLL
    for (int piece = 1; piece <= LANES; piece *= 2) {
        if (count & piece) {
            v = rotated(v, -piece);
            UNROLL
            for (int l = 0; l < LANES; l++)
                if (l < piece)
                    v.lane[l] = source[at + (count & -2 * piece) + l];
        }
    }
    *port = port_advanced(*port, walk, count);
    return v;
}

#endif

#ifdef CLPOOL_WRITE_STREAM

#define TARGET_PARAMETER
#define WRITE(port, job, v, count) write_stream(port, (job).target, v, count)

/* Columns come in any number at a time, and are packed into whole vectors. If a run's last outputs
 * overflow one, the rest go in the next iteration, which the host leaves free. */
INLINE void write_stream(port_t *port, walk_t walk, vector_t v, int count)
{
    const int held = CLPOOL_COLUMN_LANES ? port->held_count : 0;
    const int total = held + count;
    const bool run_ends = count == port->left;
    const bool full = total >= LANES;
    const vector_t placed = rotated_by(v, -held);
    vector_t packed;
    CLPOOL_OUTPUT_VECTOR sent;
    UNROLL
    for (int l = 0; l < LANES; l++) {
        packed.lane[l] = l < held ? port->held.lane[l] : placed.lane[l];
        sent.lane[l] = l < total ? packed.lane[l] : (element_t)0;
    }
    const bool sends = full || run_ends || port->flush;
    if (sends)
        CLPOOL_WRITE_STREAM(sent);
    port->held = pick_vector(full, placed, packed);
    port->held_count = sends ? greater(total - LANES, 0) : total;
    port->flush = run_ends && total > LANES;
    *port = port_advanced(*port, walk, count);
}

#else

#define TARGET_PARAMETER , global element_t *restrict target
#define WRITE(port, job, v, count) write_memory(target, port, (job).target, v, count)

INLINE void write_memory(global element_t *target, port_t *port, walk_t walk, vector_t v, int count)
{
    const index_t at = port->run_start + port->within_run;
    UNROLL
    for (int piece = LANES; piece > 0; piece /= 2) {
        if (count & piece) {
            UNROLL
            for (int l = 0; l < LANES; l++)
                if (l < piece)
                    target[at + (count & -2 * piece) + l] = v.lane[l];
            v = rotated(v, piece);
        }
    }
    *port = port_advanced(*port, walk, count);
}

#endif

#define PIPELINE_PARAMETERS job_t job SOURCE_PARAMETER TARGET_PARAMETER

#endif
