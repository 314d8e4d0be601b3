/* Windows of any size and kind: a launch for each axis, with the sums between in scratch memory.
 *
 * A team sums a sweep (see sweep.h) on each of some neighbouring lines. Each member sums the pieces
 * of a segment in registers, and gets from the others all that its windows hold beyond those. A
 * sweep that is longer than the team's segments takes several rounds.
 *
 * Defines: GPU_FIRST_LEVEL and GPU_LAST_LEVEL, the axes of the first pass and the last;
 * GPU_SEGMENT, the most windows in a segment.
 *
 * Lint with: -DGPU_GROUP=64 -DGPU_DECLARE_GROUP=1 -DGPU_SEGMENT=4 -UCLPOOL_LANES -DCLPOOL_LANES=1
 * Lint with: -DGPU_FIRST_LEVEL=1 -DGPU_LAST_LEVEL=3
 */
#include "gpu/sweep.h"

#define FOLDS (FOLDS_BACK ? FOLD_KINDS : 1)

/* A work-item's place in its team, and the team's sweep on its line. */
typedef struct {
    index_t n;
    int at[LEVELS]; /* the sweep's first target */
    int count;      /* of its targets; 0 for an idle item */
    int row, rows;
    int segment, sharer; /* its segment in a round, and its place among those that share that */
} member_t;

/* The size of a level after the pass along `axis`. */
INLINE int size_after(const geometry_t *g, int axis, int level)
{
    if (!is_axis(level))
        return level == LEVEL_INNER ? inner_channels(g) : g->channels / inner_channels(g);
    return level <= axis ? target_count(axis_at(g, level)) : source_count(axis_at(g, level));
}

/* What that pass leaves in scratch memory is dense. This is the size of the levels from one on. */
INLINE index_t extent_after(const geometry_t *g, int axis, int from)
{
    index_t extent = 1;
    EACH_LEVEL (level)
        extent *= level >= from ? size_after(g, axis, level) : 1;
    return extent;
}

/* The pitch of a level in what the pass along `axis` writes, and so the next one reads. */
INLINE index_t pitch_after(const geometry_t *g, int axis, int level)
{
    if (axis < GPU_FIRST_LEVEL)
        return pitch_at(g, g->source, level);
    if (axis == GPU_LAST_LEVEL)
        return pitch_at(g, g->target, level);
    return extent_after(g, axis, level + 1);
}

/* Where an image starts there. In scratch memory, its second sums follow its first. */
INLINE index_t image_after(const geometry_t *g, int axis, index_t n)
{
    if (axis < GPU_FIRST_LEVEL || axis == GPU_LAST_LEVEL)
        return n * (axis == GPU_LAST_LEVEL ? g->target.n : g->source.n);
    const index_t first = extent_after(g, GPU_FIRST_LEVEL, LEVEL_OUTER);
    const index_t second =
        GPU_LAST_LEVEL - GPU_FIRST_LEVEL > 1 ? extent_after(g, LEVEL_H, LEVEL_OUTER) : 0;
    return n * (first + second) + (axis == GPU_FIRST_LEVEL ? 0 : first);
}

/* Where a member's line along `axis` starts, in what the pass along `writer` writes. */
INLINE index_t line_after(const geometry_t *g, int writer, int axis, const member_t *m)
{
    index_t offset = image_after(g, writer, m->n);
    EACH_LEVEL (level)
        offset += level == axis ? 0 : m->at[level] * pitch_after(g, writer, level);
    return offset;
}

INLINE int piece_members_on(const geometry_t *g, int axis)
{
    return piece_members(slot(g, SLOT_MEMBERS + axis), slot(g, SLOT_SWEEP + axis),
                         slot(g, SLOT_ADVANCE + axis));
}

INLINE member_t team_member(const geometry_t *g, int axis, index_t batch)
{
    const int columns = slot(g, SLOT_LINES + axis);
    const int phases = slot(g, SLOT_PHASES + axis);
    const int length = slot(g, SLOT_SWEEP + axis);
    const int targets = size_after(g, axis, axis);
    const int lines = (int)extent_after(g, axis, axis + 1) * phases;
    const int chunks = divide_up(lines, columns);
    const int sweeps = divide_up(divide_up(targets, phases), length);
    int per_image = chunks * sweeps;
    EACH_LEVEL (level)
        per_image *= level < axis ? size_after(g, axis, level) : 1;

    member_t m;
    m.rows = slot(g, SLOT_MEMBERS + axis);
    const int teams = GPU_GROUP / (columns * m.rows);
    uint team = local_item();
    uint line = pop_coordinate(&team, columns);
    m.row = pop_coordinate(&team, m.rows);
    uint segment = m.row;
    m.sharer = pop_coordinate(&segment, piece_members_on(g, axis));
    m.segment = (int)segment;
    uint index;
    m.n = split_image(get_group_id(0) * teams + team, per_image, &index);
    line += pop_coordinate(&index, chunks) * columns;
    const bool is_active = (int)team < teams && m.n < batch && line < (uint)lines;
    const int done = pop_coordinate(&index, sweeps) * length;
    EACH_LEVEL (level) {
        if (level > axis)
            m.at[level] = pop_coordinate(&line, size_after(g, axis, level));
        else if (level < axis)
            m.at[level] = pop_coordinate(&index, size_after(g, axis, level));
        else
            m.at[level] = is_active ? (int)line + done * phases : 0;
    }
    m.count = is_active ? lesser(divide_up(greater(targets - m.at[axis], 0), phases), length) : 0;
    return m;
}

INLINE sweep_t sweep_of(const geometry_t *g, int axis, const member_t *m, int fold)
{
    const axis_t a = axis_at(g, axis);
    const int t = m->at[axis];
    sweep_t sweep = fold == FOLD_NONE ? plain_sweep(a, t, m->count, slot(g, SLOT_ADVANCE + axis))
                                      : folded_sweep(a, t, m->count, fold);
    const int last = t + (m->count - 1) * slot(g, SLOT_PHASES + axis);
    if (fold != FOLD_NONE && greater(t, sweep.low) > lesser(last, sweep.high))
        sweep.count = 0;
    return sweep;
}

INLINE int round_length(const geometry_t *g, int axis)
{
    return slot(g, SLOT_MEMBERS + axis) * slot(g, SLOT_SEGMENT + axis);
}

INLINE int round_count(const geometry_t *g, int axis)
{
    return divide_up(slot(g, SLOT_SWEEP + axis), round_length(g, axis));
}

/* What a member sums once for all of a sweep's rounds: its share of the core, and of the pieces of
 * one round, which the windows of the other rounds hold whole or not at all. */
enum {
    SHARE_CORE,
    SHARE_LEFT,
    SHARE_RIGHT,
    SHARES,
};

INLINE void sum_shares(const geometry_t *g, int axis, const member_t *m, const line_t *line,
                       const sweep_t *sweep, sum_t *shares)
{
    const int helpers = m->rows / round_count(g, axis);
    uint round = m->row;
    const int helper = pop_coordinate(&round, helpers);
    const int first = (int)round * round_length(g, axis);
    const int end = first + round_length(g, axis);
    EACH (i, SHARES)
        shares[i] = 0;
    if (sweep->count == 0)
        return;
    shares[SHARE_CORE] = sum_range(line, sweep, first_tap(sweep, sweep->count), sweep->window,
                                   m->row, m->rows, g->scaling);
    if (round_count(g, axis) == 1)
        return;
    shares[SHARE_LEFT] = share_pieces(line, sweep, first, end, 0, helper, helpers, g->scaling);
    shares[SHARE_RIGHT] =
        share_pieces(line, sweep, first, end, sweep->window, helper, helpers, g->scaling);
}

/* The sum of the later rows' `left` and the earlier rows' `right`. Blocks of rows swap their
 * totals, and double at each step. Every item of the group calls it. */
INLINE_BARRIER sum_t sum_of_others(const member_t *m, int columns, sum_t left, sum_t right,
                                   local sum_t *totals)
{
    local sum_t *own = totals + local_item();
    sum_t others = 0;
    if (CLPOOL_SPECIALISED && m->rows == 1)
        return others;
    int block = 1;
    /* PoCL copies all that follows a barrier that may be skipped, so one row passes them too. */
    do {
        own[0] = left;
        own[GPU_GROUP] = right;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (m->count > 0 && block < m->rows) {
            const bool is_earlier = (m->row & block) == 0;
            local const sum_t *other = own + (is_earlier ? block : -block) * columns;
            others += other[is_earlier ? 0 : GPU_GROUP];
            left += other[0];
            right += other[GPU_GROUP];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        block *= 2;
    } while (block < m->rows);
    return others;
}

/* Adds to `sums` the windows of a member's segment, from window `first` of the sweep on. */
INLINE_BARRIER void add_segment(const geometry_t *g, int axis, const member_t *m,
                                const line_t *line, const sweep_t *sweep, int first, sum_t shared,
                                local sum_t *totals, sum_t *sums)
{
    const int length = slot(g, SLOT_SEGMENT + axis);
    sum_t pieces[GPU_SEGMENT];
    sum_t left = 0;
    sum_t right = 0;
    EACH (u, GPU_SEGMENT)
        pieces[u] = 0;
    if (!CLPOOL_BACKWARD && first < sweep->count && sweep->advance > LONGEST_PLAIN_SUM) {
        const int members = piece_members_on(g, axis);
        left = share_pieces(line, sweep, first, first + 1, 0, m->sharer, members, g->scaling);
        right = share_pieces(line, sweep, first, first + 1, sweep->window, m->sharer, members,
                             g->scaling);
        pieces[0] = left;
    } else if (first < sweep->count) {
        EACH_BACKWARD (u, GPU_SEGMENT) {
            if (u < length)
                left += sum_piece(line, sweep, first + (int)u, 0, g->scaling);
            pieces[u] = left;
        }
        EACH (u, GPU_SEGMENT) {
            pieces[u] += right;
            if (u < length)
                right += sum_piece(line, sweep, first + (int)u, sweep->window, g->scaling);
        }
    }
    const sum_t rest = shared + sum_of_others(m, slot(g, SLOT_LINES + axis), left + shared,
                                              right + shared, totals);
    EACH (u, GPU_SEGMENT) {
        const int t = m->at[axis] + lesser(first + (int)u, m->count) * slot(g, SLOT_PHASES + axis);
        const bool is_for_target = !CLPOOL_BACKWARD || (t >= sweep->low && t <= sweep->high);
        sums[u] += is_for_target ? pieces[u] + rest : 0;
    }
}

INLINE void store_segment(const geometry_t *g, int axis, const member_t *m, int first,
                          const sum_t *sums, global target_t *target, global sum_t *scratch)
{
    const index_t start = line_after(g, axis, axis, m);
    EACH (u, GPU_SEGMENT) {
        if (u >= slot(g, SLOT_SEGMENT + axis) || first + u >= m->count)
            continue;
        const int t = m->at[axis] + (first + (int)u) * slot(g, SLOT_PHASES + axis);
        const index_t offset = start + t * pitch_after(g, axis, axis);
        divisor_t divisor = 1;
        EACH_LEVEL (level)
            if (is_axis(level))
                divisor *= target_divisor(axis_at(g, level), level == axis ? t : m->at[level]);
        if (axis == GPU_LAST_LEVEL)
            store_mean(target + offset, sums[u], divisor, g->scaling);
        else
            scratch[offset] = sums[u];
    }
}

INLINE void sum_along(const geometry_t *g, int axis, global const source_t *source,
                      global target_t *target, global sum_t *scratch, index_t batch,
                      local sum_t *totals)
{
    const member_t m = team_member(g, axis, batch);
    const index_t start = line_after(g, axis - 1, axis, &m);
    const bool is_first = axis == GPU_FIRST_LEVEL;
    const line_t line = {source + (is_first ? start : 0), scratch + (is_first ? 0 : start),
                         pitch_after(g, axis - 1, axis), axis_at(g, axis), is_first};
    const int shared_round = m.row / (m.rows / round_count(g, axis));
    sum_t kept[FOLDS * SHARES];
    sum_t sums[GPU_SEGMENT];
    EACH (i, FOLDS * SHARES)
        kept[i] = 0;
    EACH (u, GPU_SEGMENT)
        sums[u] = 0;
    /* A step is one fold of one round. The folds' shares take turns at the front of `kept`. */
    uint step = 0;
    ROLLED
    do {
        uint round = step;
        const int fold = pop_coordinate(&round, FOLDS);
        const int first =
            (int)round * round_length(g, axis) + m.segment * slot(g, SLOT_SEGMENT + axis);
        const sweep_t sweep = sweep_of(g, axis, &m, fold);
        sum_t shares[SHARES];
        EACH (i, SHARES)
            shares[i] = kept[i];
        if (round == 0)
            sum_shares(g, axis, &m, &line, &sweep, shares);
        EACH (i, FOLDS * SHARES)
            kept[i] = i < (FOLDS - 1) * SHARES ? kept[(i + SHARES) % (FOLDS * SHARES)]
                                               : shares[i % SHARES];
        EACH (u, GPU_SEGMENT)
            sums[u] = fold == FOLD_NONE ? EMPTY_SUM : sums[u];
        const sum_t shared = shares[SHARE_CORE] +
                             (shared_round > (int)round ? shares[SHARE_LEFT] : 0) +
                             (shared_round < (int)round ? shares[SHARE_RIGHT] : 0);
        add_segment(g, axis, &m, &line, &sweep, first, shared, totals, sums);
        if (fold == FOLDS - 1 && m.sharer == 0)
            store_segment(g, axis, &m, first, sums, target, scratch);
    } while (++step < (uint)round_count(g, axis) * FOLDS);
}

#define PASS(name, axis)                                                                    \
    GPU_KERNEL void name(POOL_PARAMETERS)                                                   \
    {                                                                                       \
        local sum_t totals[2 * GPU_GROUP];                                                  \
        const geometry_t g = bind_geometry(argument);                                       \
        sum_along(&g, axis, source + source_offset, target + target_offset, scratch, batch, \
                  totals);                                                                  \
    }

#if GPU_LAST_LEVEL - GPU_FIRST_LEVEL > 0
PASS(sum_first, GPU_FIRST_LEVEL)
#endif
#if GPU_LAST_LEVEL - GPU_FIRST_LEVEL > 1
PASS(sum_second, LEVEL_H)
#endif
PASS(pool, GPU_LAST_LEVEL)
