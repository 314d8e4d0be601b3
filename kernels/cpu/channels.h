/* What cpu_channels's selector and kernel share. */
#ifndef CLPOOL_CPU_CHANNELS_H
#define CLPOOL_CPU_CHANNELS_H

#include "cpu/family.h"

enum {
    SLOT_TILE_CHANNELS = SLOT_PARTS + 1, /* of a work unit */
    SLOT_WIDEST_TILE,                    /* the same, where each item can have whole images */
};

#define PIXELS_AT_ONCE 4
#define BLOCK_TERMS (2 * CASCADE_BLOCK) /* that are added up before they enter a cascade */

/* Whether a row is read as PIXELS_AT_ONCE streams of `length` pixels. A core's own prefetcher
 * serves a few long streams better than hints do, unless narrow elements slow the loads down. */
INLINE int splits_row(int length, int channels, int element_bytes)
{
    return element_bytes >= (int)sizeof(float) &&
           length >= divide_up(2 * PREFETCH_BYTES / element_bytes, channels);
}

/* The local memory for each vector of a tile, in vectors: its segments' sums, and a cascade. */
#define LOCAL_VECTORS(segments) ((segments) + FLOAT_CASCADE_LEVELS + 1)

#endif
