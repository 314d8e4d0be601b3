/* Transposing an array of rows, so that each lane holds a row of its own. */
#include "cpu/separable/box.h"

/* Dealing the lanes into evens and odds, once for each bit of a lane's number, transposes them. */
INLINE void transpose_square(sum_tv *vectors)
{
#pragma unroll
    for (int bit = 1; bit < LANES; bit *= 2) {
        sum_tv dealt[LANES];
        FOR_EACH (i, LANES / 2) {
            dealt[i] = (sum_tv)(vectors[2 * i].even, vectors[2 * i + 1].even);
            dealt[LANES / 2 + i] = (sum_tv)(vectors[2 * i].odd, vectors[2 * i + 1].odd);
        }
        FOR_EACH (i, LANES)
            vectors[i] = dealt[i];
    }
}

/* In both arrays, a row's vectors lie at vector_start(). `to` has room for LANES rows or more. */
static __attribute__((noinline)) void transpose(const WORKING sum_tv *from, int rows, int length,
                                                WORKING sum_tv *to)
{
    const int from_pitch = divide_up(length, LANES);
    const int to_pitch = divide_up(rows, LANES);
    for (int y = 0; y < to_pitch; y++) {
        for (int x = 0; x < from_pitch; x++) {
            const WORKING sum_tv *square = from + vector_start(y * LANES, rows) * from_pitch + x;
            sum_tv vectors[LANES];
            FOR_EACH (i, LANES)
                vectors[i] = square[lesser(i, rows - 1) * from_pitch];
            transpose_square(vectors);
            FOR_EACH (i, LANES)
                to[(vector_start(x * LANES, length) + i) * to_pitch + y] = vectors[i];
        }
    }
}
