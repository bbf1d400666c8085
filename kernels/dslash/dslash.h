// The stencils on the CPU. The package's comment, in cases.go, defines site, hop, link and slice.
//
// A vector holds the same real number of several sites, one site in each lane. Such a set of sites
// is a cell, and layout.go says which sites form one.
#include <stdbool.h>

#include "task.h"

// The links are most of the traffic, and a core reads several streams faster than one. So the links
// are spread over this many arrays, called planes: complex number i is in plane i % DSLASH_PLANES.
enum { DSLASH_PLANES = 4 };

typedef struct {
  uintptr_t in, out;     // vectors: by cell, slice, spin and colour, real and imaginary
  uintptr_t links;       // vectors: by cell, hop, column and row, real and imaginary
  uintptr_t neighbours;  // uint32_t, by cell and hop: lane 0's neighbour, as cell * lanes + lane
  int64_t cells;
  int64_t plane;  // the bytes from one plane of the links to the next
  uint32_t tops;  // a lane's number consists of bit fields; this has the highest bit of each
  int slices;
  int hops;
  bool bypass;  // the data exceeds the cache, so use streaming stores
} dslash_args;

// Each table has one kernel for each instruction set.
extern const kg_task dslash_wilson32[KG_ISAS];
extern const kg_task dslash_wilson64[KG_ISAS];
extern const kg_task dslash_staggered32[KG_ISAS];
extern const kg_task dslash_staggered64[KG_ISAS];
