#include "select/variant.h"

static const variant_t *const variants[] = {NULL};

const family_t gpu_family = {"gpu", CL_DEVICE_TYPE_GPU, variants};
