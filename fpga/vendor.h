/* All that differs between vendors.
 *
 * PIPELINED goes before the one loop, after a SAFE_BUFFER() for each BUFFER(). That promises that a
 * word written in one iteration is not needed for SAFE_DISTANCE more.
 */
#ifndef CLPOOL_VENDOR_H
#define CLPOOL_VENDOR_H

#define PRAGMA_OF(text) _Pragma(#text)
#define PRAGMA(text) PRAGMA_OF(text)

#if CLPOOL_VENDOR == VENDOR_INTEL

#define TASK __attribute__((max_global_work_dim(0)))
#define PIPELINED PRAGMA(ii 1)
#define SAFE_BUFFER(name) PRAGMA(ivdep array(name) safelen(SAFE_DISTANCE))
#define UNROLL PRAGMA(unroll)
#define IN_REGISTERS __attribute__((register))
#define IN_RAM __attribute__((memory, singlepump))

#elif CLPOOL_VENDOR == VENDOR_AMD

#define TASK __attribute__((reqd_work_group_size(1, 1, 1)))
#define PIPELINED __attribute__((xcl_pipeline_loop(1)))
#define SAFE_BUFFER(name)                                                              \
    __attribute__((xcl_dependence(variable = #name, type = "inter", direction = "RAW", \
                                  distance = SAFE_DISTANCE, dependent = "true")))
#define UNROLL __attribute__((opencl_unroll_hint))
#define IN_REGISTERS __attribute__((xcl_array_partition(complete, 0)))
#define IN_RAM

#else

#define TASK __attribute__((reqd_work_group_size(1, 1, 1)))
#define PIPELINED
#define SAFE_BUFFER(name)
#if CLPOOL_VENDOR == VENDOR_ROLLED
#define UNROLL PRAGMA(nounroll)
#else
#define UNROLL PRAGMA(unroll)
#endif
#define IN_REGISTERS
#define IN_RAM

#endif

/* On-chip RAM, with one read and at most one write in an iteration. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define BUFFER(word, name, size) word name[size] IN_RAM
#define BUFFER_WRITE(name, enabled, at, value) ((enabled) ? (void)((name)[at] = (value)) : (void)0)

#endif
