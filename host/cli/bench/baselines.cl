/* The kernels that a layer is timed beside. None of them is part of the library.
 *
 * Those for GPUs use no long, on which a Raspberry Pi's driver may end the process.
 *
 * Lint with: -DON_CPU=1 -DMEMORY_HINTS=1
 */

/* It takes the buffers so that the runtime tracks them, as it does in any real launch. */
// NOLINTNEXTLINE(misc-unused-parameters)
kernel void empty(global const uchar *source, global uchar *target)
{
}

/* The floors read `reads` vectors and write `writes` vectors. What they write is of no use. A last,
 * unlikely store depends on all that they read, so that no load can be optimised away. */
#define UNLIKELY_SUM 0x9e3779b9U

#if ON_CPU
#define VECTORS_PER_STEP 16
#define VECTORS_AHEAD 64

/* Tensors past the caches gain from prefetching, and from stores that do not read their line first.
 * Clang has built-ins for both. */
#if MEMORY_HINTS && defined(__clang__)
#define FETCH_AHEAD(at) __builtin_prefetch((const void *)(size_t)((at) + VECTORS_AHEAD))
#define STORE_PAST_CACHE(value, at) __builtin_nontemporal_store(value, at)
#else
#define FETCH_AHEAD(at)
#define STORE_PAST_CACHE(value, at) (*(at) = (value))
#endif

__attribute__((always_inline)) uint16 load(global const uint16 *at, const bool past_cache)
{
    if (past_cache)
        FETCH_AHEAD(at); // NOLINT(performance-no-int-to-ptr)
    return *at;
}

__attribute__((always_inline)) void store(uint16 value, global uint16 *at, const bool past_cache)
{
    if (past_cache)
        STORE_PAST_CACHE(value, at);
    else /* volatile keeps the two stores from being merged into a plain one */
        *(volatile global uint16 *)at = value;
}

/* An item's share is cut into `streams` runs, which it walks in step, reading and writing by turns
 * as a pooling kernel does. */
__attribute__((always_inline)) void stream(global const uint16 *source, global uint16 *target,
                                           ulong reads, ulong writes, const int streams,
                                           const bool past_cache)
{
    const ulong item = get_global_id(0);
    const ulong items = get_global_size(0);
    global const uint16 *in = source + reads * item / items;
    global uint16 *out = target + writes * item / items;
    global const uint16 *const in_end = source + reads * (item + 1) / items;
    global uint16 *const out_end = target + writes * (item + 1) / items;
    const long in_run = (in_end - in) / streams;
    const long out_run = (out_end - out) / streams;
    const long steps = max(max(in_run, out_run) * streams / VECTORS_PER_STEP, 1L);
    const long reads_per_step = in_run / steps;
    const long writes_per_step = out_run / steps;
    uint16 sum = 0;
    for (long step = 0; step <= steps; step++) {
        for (long i = step < steps ? reads_per_step : in_run % steps; i > 0; i--, in++)
            for (int s = 0; s < streams; s++)
                sum ^= load(in + s * in_run, past_cache);
        for (long i = step < steps ? writes_per_step : out_run % steps; i > 0; i--, out++)
            for (int s = 0; s < streams; s++)
                store(sum, out + s * out_run, past_cache);
    }
    for (in += (streams - 1) * in_run; in < in_end; in++)
        sum ^= *in;
    for (out += (streams - 1) * out_run; out < out_end; out++)
        *out = sum;
    if (all(sum == UNLIKELY_SUM))
        *(global uchar *)target = 0;
}

#define CPU_FLOOR(name, streams, past_cache)                                                      \
    kernel void name(global const uint16 *source, global uint16 *target, uint reads, uint writes) \
    {                                                                                             \
        stream(source, target, reads, writes, streams, past_cache);                               \
    }

CPU_FLOOR(floor_one_stream, 1, false)
CPU_FLOOR(floor_four_streams, 4, false)
CPU_FLOOR(floor_one_stream_past_cache, 1, true)
CPU_FLOOR(floor_four_streams_past_cache, 4, true)
#endif

/* For GPUs: neighbouring items take neighbouring vectors, with four loads in flight. */
kernel void floor_coalesced(global const uint4 *source, global uint4 *target, uint reads,
                            uint writes)
{
    const size_t group_size = get_local_size(0);
    const size_t first = get_group_id(0) * group_size * 4 + get_local_id(0);
    uint4 sum = 0;
#pragma unroll
    for (int i = 0; i < 4; i++)
        sum ^= first + i * group_size < reads ? source[first + i * group_size] : (uint4)0;
#pragma unroll
    for (int i = 0; i < 4; i++)
        if (first + i * group_size < writes)
            target[first + i * group_size] = sum;
    if (all(sum == UNLIKELY_SUM))
        *(global uchar *)target = 0;
}

/* An axis of the plain kernel is an int8 of these. A window of 0 means adaptive bins. */
#define SIZE s0
#define OUTPUTS s1
#define WINDOW s2
#define STRIDE s3
#define PAD_BEGIN s4
#define COUNTED_BEGIN s5 /* the range of positions that count towards the divisor */
#define COUNTED_END s6

/* The first input of an output's window, the end of its inputs, and its factor of the divisor. */
int3 window_of(int8 axis, int output)
{
    int first = output * axis.STRIDE - axis.PAD_BEGIN;
    int end = first + axis.WINDOW;
    if (axis.WINDOW == 0) {
        first = (int)((size_t)output * axis.SIZE / axis.OUTPUTS);
        end = (int)(((size_t)(output + 1) * axis.SIZE + axis.OUTPUTS - 1) / axis.OUTPUTS);
    }
    return (int3)(max(first, 0), min(end, axis.SIZE),
                  min(end, axis.COUNTED_END) - max(first, axis.COUNTED_BEGIN));
}

/* Pooling as it is usually written: an item for each output, in memory order, sums its window.
 * `inner` is the number of channels if they come last, and otherwise 1. */
kernel void plain(global const float *source, global float *target, int outputs, int inner, int8 d,
                  int8 h, int8 w)
{
    const int index = (int)get_global_id(0);
    if (index >= outputs)
        return;
    const int pixel = index / inner;
    const int row = pixel / w.OUTPUTS;
    const int slice = row / h.OUTPUTS;
    const int3 columns = window_of(w, pixel % w.OUTPUTS);
    const int3 rows = window_of(h, row % h.OUTPUTS);
    const int3 slices = window_of(d, slice % d.OUTPUTS);
    source += slice / d.OUTPUTS * d.SIZE * h.SIZE * w.SIZE * inner + index % inner;
    float sum = 0;
    for (int z = slices.x; z < slices.y; z++)
        for (int y = rows.x; y < rows.y; y++)
            for (int x = columns.x; x < columns.y; x++)
                sum += source[((z * h.SIZE + y) * w.SIZE + x) * inner];
    target[index] = sum / (float)(slices.z * rows.z * columns.z);
}
