/* Transposing an array of rows, so that each lane holds a row of its own. */
#include "cpu/separable/box.h"

/* A shuffle is one instruction only if its lanes are literal. */
#if CLPOOL_NATIVE_CPU
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, lanes) shuffle2(a, b, (PASTE(PASTE(u, MASK), LANES))(lanes))
#endif

/* Lane i of the first or second vector of a pair, after the exchange below. */
#define EXCHANGED(i, bit, second) ((i) + ((i) & (bit) ? LANES - (bit) : 0) + (second) * (bit))
#define EXCHANGED_2(i, bit, second) EXCHANGED(i, bit, second), EXCHANGED((i) + 1, bit, second)
#define EXCHANGED_4(i, bit, second) EXCHANGED_2(i, bit, second), EXCHANGED_2((i) + 2, bit, second)
#define EXCHANGED_8(i, bit, second) EXCHANGED_4(i, bit, second), EXCHANGED_4((i) + 4, bit, second)
#define EXCHANGED_16(i, bit, second) EXCHANGED_8(i, bit, second), EXCHANGED_8((i) + 8, bit, second)

/* Exchanges one bit of a lane's number with the same bit of its vector's number. Doing so for every
 * bit, in any order, transposes a square. A bit of 0 does nothing. */
#define EXCHANGE_BIT(vectors, bit)                                       \
    FOR_EACH (pair, (bit) > 0 ? LANES / 2 : 0) {                         \
        sum_tv *first = (vectors) + pair + (pair & -(bit));              \
        const sum_tv a = first[0];                                       \
        const sum_tv b = first[bit];                                     \
        first[0] = SHUFFLE(a, b, PASTE(EXCHANGED_, LANES)(0, bit, 0));   \
        first[bit] = SHUFFLE(a, b, PASTE(EXCHANGED_, LANES)(0, bit, 1)); \
    }

INLINE void exchange_quarters(sum_tv *vectors){EXCHANGE_BIT(vectors, LANES / 2)
                                                   EXCHANGE_BIT(vectors, LANES / 4)}

INLINE void exchange_within_quarters(sum_tv *vectors){EXCHANGE_BIT(vectors, LANES / 8)
                                                          EXCHANGE_BIT(vectors, LANES / 16)}

/* Takes `rows` vectors to `length` vectors. Both are constants, and the order of the bits lets the
 * compiler drop the most work where one of them is less than LANES. */
INLINE void transpose_square(const WORKING sum_tv *from, index_t from_pitch, int rows,
                             WORKING sum_tv *to, index_t to_pitch, int length)
{
    sum_tv vectors[LANES];
    FOR_EACH (i, LANES)
        vectors[i] = i < rows ? from[i * from_pitch] : vectors[i % rows];
    if (rows < length)
        exchange_within_quarters(vectors);
    exchange_quarters(vectors);
    if (rows >= length)
        exchange_within_quarters(vectors);
    FOR_EACH (i, length)
        to[i * to_pitch] = vectors[i];
}

/* In both arrays, a row's vectors lie at vector_start(). Both have room for LANES rows or more. */
static __attribute__((noinline)) void transpose(const WORKING sum_tv *from, int rows, int length,
                                                WORKING sum_tv *to)
{
    const index_t from_pitch = divide_up(length, LANES);
    const index_t to_pitch = divide_up(rows, LANES);
    for (int y = 0; y < to_pitch; y++) {
        for (int x = 0; x < from_pitch; x++) {
            const WORKING sum_tv *square = from + vector_start(y * LANES, rows) * from_pitch + x;
            WORKING sum_tv *turned = to + vector_start(x * LANES, length) * to_pitch + y;
            if (rows <= LANES / 4)
                transpose_square(square, from_pitch, LANES / 4, turned, to_pitch, LANES);
            else if (length <= LANES / 4)
                transpose_square(square, from_pitch, LANES, turned, to_pitch, LANES / 4);
            else
                transpose_square(square, from_pitch, LANES, turned, to_pitch, LANES);
        }
    }
}
