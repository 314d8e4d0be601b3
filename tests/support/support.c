#include "support/support.h"

#include <stdlib.h>
#include <string.h>

clpool_error failure;

void assert_failed(clpool_status status, clpool_status expected, const char *words, int line)
{
    ck_assert_msg(status == expected && failure.status == expected &&
                      strstr(failure.message, words),
                  "line %d: expected %s with '%s', got %s: %s", line, clpool_status_name(expected),
                  words, clpool_status_name(status), status ? failure.message : "");
}

clpool_context *test_context(void)
{
    static clpool_context *context;
    if (!context)
        ASSERT_OK(clpool_context_create(NULL, &context, &failure));
    return context;
}

bool full_run(void)
{
    const char *setting = getenv("CLPOOL_TEST_FULL");
    return setting && strcmp(setting, "1") == 0;
}

uint64_t test_seed(void)
{
    const char *setting = getenv("CLPOOL_TEST_SEED");
    return setting ? strtoull(setting, NULL, 10) : 1;
}

cl_mem test_buffer(const void *data, size_t bytes)
{
    cl_mem buffer = clCreateBuffer(clpool_context_cl(test_context()),
                                   CL_MEM_READ_WRITE | (data ? CL_MEM_COPY_HOST_PTR : 0), bytes,
                                   (void *)data, NULL);
    ck_assert_ptr_nonnull(buffer);
    return buffer;
}

void read_buffer(cl_mem buffer, void *data, size_t bytes)
{
    ck_assert_int_eq(clEnqueueReadBuffer(clpool_context_queue(test_context()), buffer, CL_TRUE, 0,
                                         bytes, data, 0, NULL, NULL),
                     CL_SUCCESS);
}
