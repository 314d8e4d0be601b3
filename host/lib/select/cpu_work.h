/* The kinds of work that the cpu variants count, and that cpu/rates.h prices. */
#ifndef CLPOOL_CPU_WORK_KINDS_H
#define CLPOOL_CPU_WORK_KINDS_H

#define CPU_WORK_KINDS(KIND)                                                                     \
    /* A selector counts these itself. The first six are vectors. */                             \
    KIND(loads)            /* from the source */                                                 \
    KIND(local_loads)      /* from local or private memory */                                    \
    KIND(local_stores)     /* to it */                                                           \
    KIND(adds)             /* or any other arithmetic, or selections by a mask */                \
    KIND(shuffles)         /* between lanes */                                                   \
    KIND(results)          /* divided and stored */                                              \
    KIND(partial_results)  /* those of them that fill only part of a vector, or one lane */      \
    KIND(split_loads)      /* or stores, that cross a cache line; see split_share() */           \
    KIND(steps)            /* turns of a loop, tests, addresses and other scalar operations */   \
    KIND(loops)            /* entries into a loop that is not unrolled */                        \
    KIND(placings)         /* times that a target's taps or divisor are worked out */            \
    KIND(jumps)            /* starts of a run of source that does not follow an earlier run */   \
    KIND(unstreamed_bytes) /* of the target, that even a large job writes through the cache */   \
    KIND(phased_bytes)     /* that are read or written in a step apart from the sums */          \
    /* The functions of cost.h count the rest. */                                                \
    KIND(second_level_bytes) /* read again, after they have left the first level of cache */     \
    KIND(far_bytes)          /* likewise, after they have left the second */                     \
    KIND(crowded_loads)      /* from more streams at once than a core follows */                 \
    KIND(conflicting_loads)  /* from streams that compete for the same sets of the cache */      \
    KIND(waits)        /* turns in which no addition can start, since it needs the one before */ \
    KIND(widenings)    /* loads of a type that is narrower than its sums */                      \
    KIND(roundings)    /* results of such a type */                                              \
    KIND(idle_vectors) /* vector operations that cores miss while they wait for the last */      \
    KIND(copied_bytes) /* of the source and the target */

#define DECLARE_COUNT(name) double name;

/* The work of one image. A table of rates has the same fields. */
typedef struct {
    CPU_WORK_KINDS(DECLARE_COUNT)
} cpu_work_t;

#endif
