#include "npy.h"

#include "layer_options.h"
#include "report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define HOST_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<')

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    LENGTH_AT = MAGIC_BYTES + 2, /* the header's length follows the version */
    MAX_HEADER_BYTES = 1 << 20,
    DATA_ALIGNMENT = 16,
    /* NumPy pads a header to a multiple of 64. This holds any shape within the limits. */
    WRITTEN_HEADER_BYTES = 128,
};

/* The first row that a file's code matches is its type without --dtype. */
static const struct {
    const char *code;
    clpool_type type;
} codes[] = {
    {"f4", CLPOOL_FLOAT32},  {"f2", CLPOOL_FLOAT16},  {"f8", CLPOOL_FLOAT64},
    {"i1", CLPOOL_INT8},     {"u1", CLPOOL_UINT8},    {"i2", CLPOOL_INT16},
    {"V2", CLPOOL_BFLOAT16}, {"u2", CLPOOL_BFLOAT16}, {"i2", CLPOOL_BFLOAT16},
};

static void check_magic(const block *file, const char *path)
{
    if (file->size >= 2 && memcmp(file->bytes, "PK", 2) == 0)
        fail("%s is a zip archive, such as an .npz or a PyTorch file; save the one array with "
             "numpy.save()",
             path);
    if (memcmp(file->bytes, MAGIC, file->size < MAGIC_BYTES ? file->size : MAGIC_BYTES) != 0)
        fail("%s is not a .npy file; write one with numpy.save()", path);
    if (file->size < LENGTH_AT + sizeof(uint32_t))
        fail("%s is truncated: it has only %zu bytes", path, file->size);
}

/* Returns where the elements start. */
static size_t read_header(const block *file, const char *path, npy_header *header)
{
    check_magic(file, path);
    const unsigned char *bytes = (const unsigned char *)file->bytes;
    const int version = bytes[MAGIC_BYTES];
    if (version < 1 || version > 3)
        fail("%s is of .npy version %d; clpool reads versions 1 to 3", path, version);
    const size_t start = LENGTH_AT + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
    size_t length = 0;
    for (size_t i = start; i > LENGTH_AT; i--)
        length = length << 8 | bytes[i - 1];
    if (length > file->size - start)
        fail("%s is truncated: it ends within its header", path);
    if (length > MAX_HEADER_BYTES)
        fail("%s has a header of %zu bytes; the limit is 1 MiB", path, length);
    char *text = allocated(strndup(file->bytes + start, length));
    const bool well_formed = npy_header_parse(text, header);
    free(text);
    if (!well_formed)
        fail("%s has a damaged header, without a readable descr, fortran_order and shape", path);
    return start + length;
}

static void set_type(npy_tensor *tensor, const char *descr, bool bfloat16, const char *path)
{
    const char *code = descr + (strchr("<>|=", descr[0]) != NULL);
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++) {
        if (strcmp(codes[i].code, code) != 0)
            continue;
        tensor->type = codes[i].type;
        tensor->code = codes[i].code;
        if (bfloat16 == (codes[i].type == CLPOOL_BFLOAT16))
            return;
    }
    if (!tensor->code)
        fail(
            "%s has dtype '%s'; convert it with astype() to float32, float16, float64, int8, uint8 "
            "or int16",
            path, descr);
    if (tensor->type == CLPOOL_BFLOAT16)
        fail("%s has dtype '%s'; if that holds bfloat16, add --dtype bfloat16, and otherwise "
             "convert it with astype()",
             path, descr);
}

/* The bytes of the elements, which must be within the limits and `available`. */
static size_t checked_bytes(const npy_tensor *tensor, size_t available, const char *path)
{
    const int ndim = tensor->shape.ndim;
    if (ndim > CLPOOL_MAX_ARRAY_DIMS)
        fail("%s has %d dimensions; the limit is %d", path, ndim, CLPOOL_MAX_ARRAY_DIMS);
    const char *shape = format_shape(tensor->shape.size, ndim);
    int64_t elements = 1;
    for (int i = 0; i < ndim; i++)
        if (__builtin_mul_overflow(elements, tensor->shape.size[i], &elements) ||
            elements > CLPOOL_MAX_ELEMENTS)
            fail("%s has shape %s; the limit is 2^56 elements", path, shape);
    const uint64_t bytes = (uint64_t)elements * clpool_type_size(tensor->type);
    if (bytes > available)
        fail("%s is truncated: %s of %s needs %" PRIu64 " bytes after the header, and it has %zu",
             path, shape, clpool_type_name(tensor->type), bytes, available);
    return (size_t)bytes;
}

static void swap_bytes(char *data, size_t bytes, size_t element_size)
{
    for (char *element = data; element < data + bytes; element += element_size)
        for (char *low = element, *high = element + element_size - 1; low < high; low++, high--) {
            const char byte = *low;
            *low = *high;
            *high = byte;
        }
}

/* Moves the elements to a block of their own, in the host's byte order. */
static void rewrite(npy_tensor *tensor, size_t bytes, bool swap)
{
    const block copy = block_create(bytes);
    for (size_t at = 0; at < bytes; at += LARGE_BLOCK_BYTES) {
        const size_t count = bytes - at < LARGE_BLOCK_BYTES ? bytes - at : LARGE_BLOCK_BYTES;
        memcpy(copy.bytes + at, (const char *)tensor->data + at, count);
        if (swap)
            swap_bytes(copy.bytes + at, count, clpool_type_size(tensor->type));
        block_page_out(&tensor->file);
        block_page_out(&copy);
    }
    block_release(&tensor->file);
    tensor->file = copy;
    tensor->data = copy.bytes;
}

npy_tensor npy_open(const char *path, bool bfloat16)
{
    npy_tensor tensor = {.file = input_open(path)};
    npy_header header;
    const size_t offset = read_header(&tensor.file, path, &header);
    set_type(&tensor, header.descr, bfloat16, path);
    tensor.shape = header.shape;
    tensor.fortran_order = header.fortran_order;
    const size_t bytes = checked_bytes(&tensor, tensor.file.size - offset, path);

    tensor.data = tensor.file.bytes + offset;
    const bool swap = strchr("<>", header.descr[0]) && header.descr[0] != HOST_ORDER;
    if (swap || offset % DATA_ALIGNMENT != 0) /* NumPy pads the header, but other writers may not */
        rewrite(&tensor, bytes, swap);
    return tensor;
}

output_file npy_create(const char *path, const npy_tensor *like, clpool_type type,
                       const clpool_shape *shape, bool fortran_order, void **data)
{
    int64_t elements = 1;
    for (int i = 0; i < shape->ndim; i++)
        elements *= shape->size[i];
    size_t row = 0;
    while (codes[row].type != type)
        row++;
    const char *code = type == like->type ? like->code : codes[row].code;
    const size_t element_size = clpool_type_size(type);
    output_file output = output_open(path, WRITTEN_HEADER_BYTES + (size_t)elements * element_size);
    const char prefix[] = {
        '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, (char)(WRITTEN_HEADER_BYTES - LENGTH_AT - 2), 0};
    char *const end = output.content.bytes + WRITTEN_HEADER_BYTES;
    char *at = (char *)memcpy(output.content.bytes, prefix, sizeof prefix) + sizeof prefix;
    at += snprintf(at, (size_t)(end - at), "{'descr': '%c%s', 'fortran_order': %s, 'shape': (",
                   element_size == 1 ? '|' : HOST_ORDER, code, fortran_order ? "True" : "False");
    for (int i = 0; i < shape->ndim; i++)
        at += snprintf(at, (size_t)(end - at), "%" PRId64 "%s", shape->size[i],
                       i + 1 < shape->ndim ? ", " : "), }");
    memset(at, ' ', (size_t)(end - at));
    end[-1] = '\n';
    *data = end;
    return output;
}
