// Compiles only if api.h agrees with NVIDIA's headers.
#include <cublas_v2.h>
#include <cuda.h>

// CUDA 13 renames this one, still exports the plain name, and gives both the same type.
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
extern __typeof__(cuEventElapsedTime_v2) cuEventElapsedTime;
#endif

#include "api.h"

#define SPELLING(name) #name
// A header that renames a function to name_v2 means that the plain name is a legacy version.
#define FUNCTION(name, parameters, arguments)                                            \
  _Static_assert(__builtin_types_compatible_p(__typeof__(&name), kg_enum(*) parameters), \
                 "prototype of " #name);                                                 \
  _Static_assert(sizeof(#name) == sizeof(SPELLING(name)), "legacy name " #name);
KG_DRIVER_FUNCTIONS(FUNCTION)
KG_BARE_FUNCTIONS(FUNCTION)
KG_RECENT_FUNCTIONS(FUNCTION)
KG_BLAS_FUNCTIONS(FUNCTION)

#define CONSTANT(name, value) _Static_assert(name == value, "value of " #name);
KG_CONSTANTS(CONSTANT)

_Static_assert(sizeof(CUipcMemHandle) == 64, "size of CUipcMemHandle");
_Static_assert(sizeof(CUuuid) == 16, "size of CUuuid");
_Static_assert(sizeof(cuComplex) == 8 && _Alignof(cuComplex) <= 8, "layout of cuComplex");
_Static_assert(sizeof(cuDoubleComplex) == 16 && _Alignof(cuDoubleComplex) <= 16,
               "layout of cuDoubleComplex");
