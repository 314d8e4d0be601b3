/* Transposing an array of rows, so that each lane holds a row of its own. */
#include "cpu/separable/chains.h"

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

INLINE void exchange_quarters(sum_tv *vectors)
{
    EXCHANGE_BIT(vectors, LANES / 2);
    EXCHANGE_BIT(vectors, LANES / 4);
}

INLINE void exchange_within_quarters(sum_tv *vectors)
{
    EXCHANGE_BIT(vectors, LANES / 8);
    EXCHANGE_BIT(vectors, LANES / 16);
}

INLINE sum_tv read_column(const reader_t *reader, index_t column)
{
    if (!reader->is_source)
        return reader->sums[column];
    global const source_t *from = reader->source + reader->offsets[column];
    prefetch_at(from + reader->prefetch_distance);
    return load_sumv(from, reader->scaling);
}

/* Takes `inputs` rows to `outputs` rows. Both are constants, and the order of the bits lets the
 * compiler drop the most work where one of them is less than LANES. */
INLINE void transpose_square(const reader_t *reader, index_t column, int rows, int inputs,
                             WORKING sum_tv *to, int outputs)
{
    sum_tv vectors[LANES];
    FOR_EACH (i, LANES)
        vectors[i] = i < inputs ? read_column(reader, column + lesser(i, rows - 1) * reader->pitch)
                                : vectors[i % inputs];
    if (inputs < outputs)
        exchange_within_quarters(vectors);
    exchange_quarters(vectors);
    if (inputs >= outputs)
        exchange_within_quarters(vectors);
    FOR_EACH (i, outputs)
        to[(index_t)i * divide_up(rows, LANES)] = vectors[i];
}

/* In both arrays, a row's vectors lie at vector_start(). `to` has room for LANES rows or more. It
 * is written in runs, since scattered stores cost more than scattered loads. */
INLINE void transpose(reader_t reader, int rows, int length, WORKING sum_tv *to)
{
    const index_t to_pitch = divide_up(rows, LANES);
    reader.pitch = divide_up(length, LANES);
    for (int x = 0; x < reader.pitch; x++) {
        for (int y = 0; y < to_pitch; y++) {
            const index_t column = vector_start(y * LANES, rows) * reader.pitch + x;
            WORKING sum_tv *square = to + vector_start(x * LANES, length) * to_pitch + y;
            if (!reader.is_source && rows <= NARROW_SQUARE(LANES))
                transpose_square(&reader, column, rows, NARROW_SQUARE(LANES), square, LANES);
            else if (!reader.is_source && length <= NARROW_SQUARE(LANES))
                transpose_square(&reader, column, rows, LANES, square, NARROW_SQUARE(LANES));
            else
                transpose_square(&reader, column, rows, LANES, square, LANES);
        }
    }
}

static __attribute__((noinline)) void transpose_array(box_t *box, int rows, int length)
{
    const reader_t reader = {.sums = box->memory + box->full};
    transpose(reader, rows, length, next_array(box));
}
