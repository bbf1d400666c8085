// Compiles only if api.h agrees with NVIDIA's headers.
#include <cuda.h>
#include <nvml.h>

#include "api.h"

#define SAME_SIZE(ours, theirs) _Static_assert(sizeof(ours) == sizeof(theirs), "size of " #theirs)
#define SAME_PLACE(ours, field, theirs, their_field) \
  _Static_assert(offsetof(ours, field) == offsetof(theirs, their_field), "place of " #their_field)

SAME_SIZE(kg_uuid, CUuuid);
SAME_SIZE(kg_update_result, CUgraphExecUpdateResultInfo);

SAME_SIZE(kg_location, CUmemLocation);
SAME_PLACE(kg_location, id, CUmemLocation, id);

SAME_SIZE(kg_allocation_properties, CUmemAllocationProp);
SAME_PLACE(kg_allocation_properties, type, CUmemAllocationProp, type);
SAME_PLACE(kg_allocation_properties, location, CUmemAllocationProp, location);

SAME_SIZE(kg_pool_properties, CUmemPoolProps);
SAME_PLACE(kg_pool_properties, type, CUmemPoolProps, allocType);
SAME_PLACE(kg_pool_properties, location, CUmemPoolProps, location);

SAME_SIZE(kg_access, CUmemAccessDesc);
SAME_PLACE(kg_access, flags, CUmemAccessDesc, flags);

SAME_SIZE(kg_card_memory, nvmlMemory_t);
SAME_PLACE(kg_card_memory, used, nvmlMemory_t, used);

// With their layouts checked, our structures stand for NVIDIA's in the prototypes.
#define kg_uuid CUuuid
#define kg_update_result CUgraphExecUpdateResultInfo
#define kg_location CUmemLocation
#define kg_allocation_properties CUmemAllocationProp
#define kg_pool_properties CUmemPoolProps
#define kg_access CUmemAccessDesc
#define kg_card_memory nvmlMemory_t

// A header that renames a function to name_v2 means that the plain name is a legacy version.
#define EXPANDED(name) #name
#define SAME_FUNCTION(name, parameters, arguments)                                   \
  _Static_assert(sizeof(EXPANDED(name)) == sizeof(#name), "legacy name " #name);     \
  _Static_assert(__builtin_types_compatible_p(__typeof__(name), kg_enum parameters), \
                 "prototype of " #name);
KG_CUDA_FUNCTIONS(SAME_FUNCTION)
KG_NVML_START(SAME_FUNCTION)
KG_NVML_FUNCTIONS(SAME_FUNCTION)

#define SAME_VALUE(name, value) _Static_assert(name == value, "value of " #name);
KG_CONSTANTS(SAME_VALUE)
