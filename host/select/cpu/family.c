#include "select/variant.h"

static const variant_t *const variants[] = {NULL};

const family_t cpu_family = {"cpu", CL_DEVICE_TYPE_CPU, variants};
