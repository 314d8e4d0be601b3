/* How the cpu kernels read and write tensors. */
#ifndef CLPOOL_CPU_MEMORY_H
#define CLPOOL_CPU_MEMORY_H

#include "common/kernel.h"
#include "cpu/family.h"

#define LANES CLPOOL_LANES
#define CACHE_LINE_SOURCES (CACHE_LINE_BYTES / (int)sizeof(source_t))
#define CACHE_LINE_TARGETS (CACHE_LINE_BYTES / (int)sizeof(target_t))
#define PREFETCH_DISTANCE (PREFETCH_BYTES / (int)sizeof(source_t))

/* A job that moves this much does not fit in cache. */
#define STREAMING_BYTES (32L << 20)

/* The shortest streaming store, and so the least alignment that one needs. malloc() gives it. */
#define STREAMED_BYTES 16

/* How results are stored. A streaming store must be aligned, so vectors that are not go in pieces,
 * which the core gathers into cache lines again. */
typedef enum {
    CACHED,
    STREAMED,
    STREAMED_IN_PIECES,
} streaming_t;

/* A hint, which reads nothing and so may point anywhere. OpenCL's own prefetch() is ignored by PoCL
 * and is a slow call on Intel's runtime. */
INLINE void prefetch_at(global const void *at)
{
#if CLPOOL_NATIVE_CPU
    __builtin_prefetch((const void *)(size_t)at); // NOLINT(performance-no-int-to-ptr)
#endif
}

/* The prefetch distance for a kernel that moves on by `pitch` from one row to the next. It is a
 * whole number of such steps, so that it lands on a row that will be read, unless rows are long. */
INLINE index_t distance_in_rows(index_t pitch)
{
    const bool is_short = pitch > 0 && pitch <= 4 * PREFETCH_DISTANCE;
    return is_short ? pitch * divide_up(PREFETCH_DISTANCE, (int)pitch) : PREFETCH_DISTANCE;
}

INLINE bool outgrows_cache(geometry_t g, index_t batch)
{
    const index_t bytes = g.source.n * (int)sizeof(source_t) + g.target.n * (int)sizeof(target_t);
    return CLPOOL_NATIVE_CPU && batch * bytes >= STREAMING_BYTES;
}

INLINE bool fills_cache_lines(index_t targets)
{
    return targets % CACHE_LINE_TARGETS == 0;
}

/* Whether to use streaming stores, which bypass the cache. They save reading each cache line before
 * it is written, but pay only if it is written whole. So every pitch must be whole cache lines, and
 * so must the kernel's own `lengths`, which it ORs together. If the target starts within a cache
 * line, each run completes the line that the one before began. */
INLINE streaming_t should_stream(geometry_t g, index_t batch, global const target_t *target,
                                 index_t lengths)
{
    if (!fills_cache_lines(lengths | g.target.n | g.target.d | g.target.h) ||
        (size_t)target % STREAMED_BYTES != 0 || !outgrows_cache(g, batch))
        return CACHED;
    return (size_t)target % sizeof(target_tv) == 0 ? STREAMED : STREAMED_IN_PIECES;
}

/* If `count` has the bit `width`, this stores the lower half of `whole`. It declares `rest` as the
 * half that is still to be stored. */
#define STORE_HALF(whole, rest, width)                                                       \
    typedef PASTE(TARGET_SCALAR, width) __attribute__((aligned(sizeof(target_t)))) rest##_t; \
    PASTE(TARGET_SCALAR, width) rest = (whole).lo;                                           \
    if (count & (width)) {                                                                   \
        *(global rest##_t *)to = rest;                                                       \
        to += (width);                                                                       \
        (rest) = (whole).hi;                                                                 \
    }

#if CLPOOL_NATIVE_CPU
INLINE void stream_pieces(global target_t *to, target_tv results)
{
    const union {
        target_tv whole;
        uint4 piece[CACHE_LINE_BYTES / STREAMED_BYTES];
    } parts = {results};
#pragma unroll
    for (int i = 0; i < (int)sizeof results / STREAMED_BYTES; i++)
        __builtin_nontemporal_store(parts.piece[i], (global uint4 *)to + i);
}
#endif

/* Every vector of results reaches the target through this. It stores the first `count` lanes, or
 * all if that is more. */
INLINE void store_results(global target_t *to, target_tv results, int count, streaming_t streaming)
{
    if (count >= LANES) {
#if CLPOOL_NATIVE_CPU
        if (streaming ==
            CACHED) /* volatile, or the compiler would merge the stores and lose the hint */
            *(volatile global unaligned_target_tv *)to = results;
        else if (streaming == STREAMED)
            __builtin_nontemporal_store(results, (global target_tv *)to);
        else
            stream_pieces(to, results);
#else
        *(global unaligned_target_tv *)to = results;
#endif
        return;
    }
#if LANES == 16
    STORE_HALF(results, eight, 8)
    STORE_HALF(eight, four, 4)
    STORE_HALF(four, two, 2)
#elif LANES == 8
    STORE_HALF(results, four, 4)
    STORE_HALF(four, two, 2)
#else
    STORE_HALF(results, two, 2)
#endif
    if (count & 1)
        *to = two.x;
}

/* Reads only those lanes of `from[first...]` that are in [0, end). The others are unspecified. It
 * serves the few vectors at a tensor's ends, and so is kept out of line. */
static __attribute__((noinline)) source_tv load_within(global const source_t *from, index_t first,
                                                       index_t end)
{
    union {
        source_tv vector;
        source_t lane[LANES];
    } values = {0};
    if (first >= 0 && first + LANES <= end)
        return *(global const unaligned_source_tv *)(from + first);
    for (index_t i = max(first, 0L); i < min(first + LANES, end); i++)
        values.lane[i - first] = from[i];
    return values.vector;
}

#endif
