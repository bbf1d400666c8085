// Compiles the file that KG_BODY names for float and for double. REAL and VECTOR are the types,
// LANES is the length of a vector, and NAME(f) gives a function a name of its own in each pass.
#define LANES (KG_VECTOR / (int)sizeof(REAL))

#define REAL float
#define VECTOR vf32
#define NAME(f) KG_ISA(f##_single)
#include KG_BODY
#undef REAL
#undef VECTOR
#undef NAME

#define REAL double
#define VECTOR vf64
#define NAME(f) KG_ISA(f##_double)
#include KG_BODY
#undef REAL
#undef VECTOR
#undef NAME
