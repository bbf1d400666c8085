// go:build linux && cgo

#include "optimizer.h"

// reference.go and optimizer.cu have the same constants.
#define RATE 1e-3f
#define BETA1 0.9
#define BETA2 0.999
#define EPSILON 1e-8f
#define DECAY 0.01f

// The arrays are divided among the threads in lines of this many elements.
enum { LINE = 16 };

// The squares of this many elements are summed in float32, and those sums in float64.
enum { BLOCK = 512 };

// Another rank's gradients and weights.
typedef struct {
  const char *g;
  float *w;
} peer;

// LAMB's second stage: norms = the sum of the n pairs in `partials`.
static void total(const optimizer_args *a) {
  const double *partials = (const double *)a->partials;
  double *norms = (double *)a->norms;
  norms[0] = 0;
  norms[1] = 0;
  for (int64_t i = 0; i < 2 * a->n; i++) {
    norms[i % 2] += partials[i];
  }
}

#define KG_KERNELS "optimizer_isa.h"
#include "each_isa.h"

const kg_task optimizer_pass[KG_ISAS] = KG_BY_ISA(pass);
