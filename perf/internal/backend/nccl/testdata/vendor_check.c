// Compiles only if api.h agrees with nccl.h.
#include <nccl.h>

#include "api.h"

#define FUNCTION(result, name, parameters)                                              \
  _Static_assert(__builtin_types_compatible_p(__typeof__(&name), result(*) parameters), \
                 "prototype of " #name);
KG_NCCL_FUNCTIONS(FUNCTION)

#define CONSTANT(name, value) _Static_assert(name == value, "value of " #name);
KG_NCCL_CONSTANTS(CONSTANT)

_Static_assert(sizeof(ncclUniqueId) == 128 && _Alignof(ncclUniqueId) == 1, "layout of the id");
