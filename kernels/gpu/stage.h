/* Copies a region between global and local memory in aligned packets, wherever it starts.
 *
 * A region is a set of contiguous runs; whole rows and planes merge into one. The host picks local
 * pitches that leave each run as far past a packet boundary as it is in global memory. A run's
 * whole packets are copied as such, and the few elements at its two ends one by one.
 */
#ifndef CLPOOL_GPU_STAGE_H
#define CLPOOL_GPU_STAGE_H

#include "gpu/block.h"

#define LOADS_IN_FLIGHT 8
#define RUN_ENDS (2 * PACKET_ELEMENTS)

typedef struct {
    int count[LEVELS];
    int most[LEVELS]; /* in any group: constants in a specialised build */
    int local_pitch[LEVELS];
    index_t global_pitch[LEVELS];
    int run_level;
    int length;        /* of a run */
    int runs, packets; /* the most runs, and the most whole packets in one */
    int start;         /* of the region in local memory */
} stage_t;

/* Offsets from the start of local memory, and from the region's start in global memory. */
typedef struct {
    bool exists;
    int in_local;
    index_t in_global;
} piece_t;

INLINE stage_t stage_of(geometry_t g, region_t region, global const element_t *first,
                        bool is_target)
{
    stage_t stage = {.run_level = g.tiling[is_target ? SLOT_TARGET_RUN : SLOT_SOURCE_RUN],
                     .length = 1,
                     .runs = 1};
    EACH_LEVEL (level) {
        stage.count[level] = region.count[level];
        stage.most[level] = g.tiling[(is_target ? SLOT_BLOCK : SLOT_BOX) + level];
        stage.local_pitch[level] =
            g.tiling[(is_target ? SLOT_TARGET_PITCH : SLOT_SOURCE_PITCH) + level];
        stage.global_pitch[level] = pitch_at(g, is_target ? g.target : g.source, level);
        if (level == stage.run_level) {
            stage.length = stage.count[level] * stage.local_pitch[level];
            stage.packets = stage.most[level] * stage.local_pitch[level] / PACKET_ELEMENTS;
        } else if (level < stage.run_level) {
            stage.runs *= stage.most[level];
        }
    }
    stage.start = (is_target ? g.tiling[SLOT_TARGET_BASE] * PACKET_ELEMENTS : 0) +
                  (int)((size_t)first % PACKET_BYTES / ELEMENT_BYTES);
    return stage;
}

INLINE piece_t run_at(stage_t stage, uint index)
{
    piece_t run = {index < (uint)stage.runs, stage.start, 0};
    EACH_LEVEL (level) {
        if (level < stage.run_level) {
            const int at = peel(&index, stage.most[level]);
            run.exists &= at < stage.count[level];
            run.in_local += at * stage.local_pitch[level];
            run.in_global += at * stage.global_pitch[level];
        }
    }
    return run;
}

INLINE piece_t part_of_run(piece_t run, int offset, bool exists)
{
    const piece_t part = {run.exists && exists, run.in_local + offset, run.in_global + offset};
    return part;
}

/* The elements of a run before its first packet boundary. */
INLINE int head_of(piece_t run)
{
    return -run.in_local & (PACKET_ELEMENTS - 1);
}

INLINE piece_t packet_at(stage_t stage, uint index)
{
    const bool one_run = stage.runs == 1;
    const int packet = one_run ? (int)index : peel(&index, stage.packets);
    const piece_t run = run_at(stage, one_run ? 0 : index);
    const int offset = head_of(run) + packet * PACKET_ELEMENTS;
    return part_of_run(run, offset, offset + PACKET_ELEMENTS <= stage.length);
}

/* Each run has RUN_ENDS places for the elements that are in no whole packet. */
INLINE piece_t loose_element_at(stage_t stage, uint index)
{
    const int place = peel(&index, RUN_ENDS);
    const piece_t run = run_at(stage, index);
    const int head = lesser(head_of(run), stage.length);
    const int offset = place < head ? place : place + ((stage.length - head) & -PACKET_ELEMENTS);
    return part_of_run(run, offset, offset < stage.length);
}

INLINE void stage_packets_in(stage_t stage, global const element_t *from, local uint4 *to)
{
    const int packets = stage.runs * stage.packets;
    ROLLED
    for (int done = 0; done < packets; done += LOADS_IN_FLIGHT * GPU_GROUP) {
        piece_t pieces[LOADS_IN_FLIGHT];
        uint4 loaded[LOADS_IN_FLIGHT];
        UNROLLED
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            pieces[i] = packet_at(stage, done + i * GPU_GROUP + local_item());
            pieces[i].exists &= i * GPU_GROUP < packets;
            if (pieces[i].exists)
                loaded[i] = *(global const uint4 *)(from + pieces[i].in_global);
        }
        UNROLLED
        for (int i = 0; i < LOADS_IN_FLIGHT; i++)
            if (pieces[i].exists)
                to[(uint)pieces[i].in_local / PACKET_ELEMENTS] = loaded[i];
    }
}

INLINE void stage_in(stage_t stage, global const element_t *from, local uint4 *to)
{
    local element_t *elements = (local element_t *)to;
    /* An item's first loose element is in flight along with the packets. */
    const piece_t early = loose_element_at(stage, local_item());
    const element_t value = early.exists ? from[early.in_global] : 0;
    stage_packets_in(stage, from, to);
    if (early.exists)
        elements[early.in_local] = value;
    for (int done = GPU_GROUP; done < stage.runs * RUN_ENDS; done += GPU_GROUP) {
        const piece_t piece = loose_element_at(stage, done + local_item());
        if (piece.exists)
            elements[piece.in_local] = from[piece.in_global];
    }
}

INLINE void stage_out(stage_t stage, local const uint4 *from, global element_t *to)
{
    for (int done = 0; done < stage.runs * stage.packets; done += GPU_GROUP) {
        const piece_t piece = packet_at(stage, done + local_item());
        if (piece.exists)
            *(global uint4 *)(to + piece.in_global) = from[(uint)piece.in_local / PACKET_ELEMENTS];
    }
    for (int i = local_item(); i < stage.runs * RUN_ENDS; i += GPU_GROUP) {
        const piece_t piece = loose_element_at(stage, i);
        if (piece.exists)
            to[piece.in_global] = ((local const element_t *)from)[piece.in_local];
    }
}

#endif
