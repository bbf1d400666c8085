// Go cannot call a C function through a pointer, so this does it.
#include <stdint.h>

typedef struct {
  int (*softmax)(float *y, const float *x, int rows, int columns, void *stream);
} library;

static inline int softmax(library l, uintptr_t y, uintptr_t x, int rows, int columns,
                          void *stream) {
  return l.softmax((float *)y, (const float *)x, rows, columns, stream);
}
