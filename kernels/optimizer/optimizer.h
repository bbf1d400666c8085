// Adam and LAMB on the CPU. With g for the mean of the ranks' gradients, a step is
//
//   m = beta1 m + (1 - beta1) g
//   v = beta2 v + (1 - beta2) g^2
//   u = m first / (sqrt(v second) + epsilon)
//
//   Adam   w -= rate u
//   LAMB   u += decay w,  then  w -= rate (|w| / |u|) u
//
// LAMB needs both norms before it can move a weight, so it takes three stages. pass.go describes
// the stages and the arguments.
#include <stdbool.h>

#include "task.h"

// The stages, in the order of pass.go.
enum { ADAM, MOMENTS, TOTAL, APPLY, RESTART };

typedef struct {
  int stage;
  int others;
  int64_t n;
  uintptr_t g, w, m, v;
  uintptr_t peers;
  uintptr_t partials, norms;
  float scale;
  float first, second;
  bool half;
  bool bypass;  // write the other ranks' weights with streaming stores, which do not read them
} optimizer_args;

// One kernel for each instruction set.
extern const kg_task optimizer_pass[KG_ISAS];
