// The passes that a training step makes between its matrix products, on the CPU. pass.go gives the
// formula of each, and describes the arguments.
#include "task.h"

// The operations, in the order of pass.go.
enum { CUT, RELU, ADD, MASK, RESIDUAL, LOSS };

typedef struct {
  int op;
  uintptr_t out, x, y;
  int64_t rows, columns;
  int64_t stride;
  float scale;
} training_args;

// One kernel for each instruction set.
extern const kg_task training_pass[KG_ISAS];
