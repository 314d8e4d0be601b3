#include "support/tensors.h"

#include "reference/elements.h"
#include "reference/reference.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

const char *const test_families[FAMILY_COUNT] = {"generic", "cpu", "gpu"};

bool is_familys_turn(int family, size_t index)
{
    return full_run() || (index + test_seed()) % FAMILY_COUNT == (size_t)family;
}

clpool_plan_params shared_programs(const char *kernels, clpool_direction direction)
{
    return (clpool_plan_params){
        .direction = direction, .binding = CLPOOL_RUNTIME, .kernels = kernels, .aligned = true};
}

clpool_resolved resolved(const clpool_desc *desc)
{
    clpool_resolved layer;
    ASSERT_OK(clpool_resolve(desc, &layer, &failure));
    return layer;
}

void *constant_tensor(clpool_type type, int64_t elements, double value)
{
    const size_t bytes = (size_t)(elements + 1) * clpool_type_size(type);
    char *tensor = malloc(bytes);
    ck_assert_ptr_nonnull(tensor);
    element_set(type, tensor, 0, value);
    for (size_t filled = clpool_type_size(type); filled < bytes; filled *= 2)
        memcpy(tensor + filled, tensor, filled < bytes - filled ? filled : bytes - filled);
    return tensor;
}

void *random_tensor(clpool_type type, int64_t elements, rng *r)
{
    void *tensor = constant_tensor(type, elements, 0);
    for (int64_t i = 0; i < elements; i++)
        element_set(type, tensor, i, random_value(r, type));
    return tensor;
}

void *pooled(const clpool_desc *desc, clpool_plan_params params, const void *source)
{
    const double never_a_result = 111;
    const clpool_resolved layer = resolved(desc);
    const tensor_layout written = layout_written(&layer, params.direction);
    void *target = constant_tensor(written.type, written.elements, never_a_result);
    ASSERT_OK(clpool_pool(test_context(), desc, &params, source, target, &failure));
    return target;
}

void assert_pools_rightly(const clpool_desc *desc, clpool_plan_params params, const void *source)
{
    const clpool_resolved layer = resolved(desc);
    void *target = pooled(desc, params, source);
    ck_assert_msg(reference_check(&layer, params.direction, source, target, &failure), "%s",
                  failure.message);
    free(target);
}
