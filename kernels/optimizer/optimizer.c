// go:build linux && cgo

#include "optimizer.h"

#define RATE 1e-3f
#define BETA1 0.9
#define BETA2 0.999
#define EPSILON 1e-8f
#define DECAY 0.01f

// Threads share the arrays in lines, and sum the squares of a block in float32.
enum { LINE = 16, BLOCK = 512 };

typedef struct {
  const char *g;
  float *w;
} peer;

static void total(const optimizer_args *a) {
  const double *partials = (const double *)a->partials;
  double *norms = (double *)a->norms;
  norms[0] = norms[1] = 0;
  for (int64_t i = 0; i < 2 * a->n; i++) norms[i % 2] += partials[i];
}

#define KG_KERNELS "optimizer_isa.h"
#include "each_isa.h"

const kg_task optimizer_pass[KG_ISAS] = KG_BY_ISA(pass);
