// Reads the errors that a host function leaves in the CUDA runtime.
#include <dlfcn.h>
#include <stddef.h>

typedef struct {
  unsigned (*cudaGetLastError)(void);
  const char *(*cudaGetErrorName)(unsigned status);
} kg_runtime;

// Finds the runtime if the process has loaded it as a shared library, and else gives NULLs.
static inline kg_runtime kg_find_runtime(void) {
  const char *names[] = {"libcudart.so.13", "libcudart.so.12", "libcudart.so.11.0"};
  kg_runtime runtime = {NULL, NULL};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    void *library = dlopen(names[i], RTLD_LAZY | RTLD_NOLOAD);
    if (library) {
      runtime.cudaGetLastError = dlsym(library, "cudaGetLastError");
      runtime.cudaGetErrorName = dlsym(library, "cudaGetErrorName");
      break;
    }
  }
  return runtime;
}

// Clears this thread's last error, and returns its name. Without an error it returns NULL.
static inline const char *kg_take_error(kg_runtime runtime) {
  if (!runtime.cudaGetLastError || !runtime.cudaGetErrorName)
    return NULL;
  const unsigned status = runtime.cudaGetLastError();
  return status ? runtime.cudaGetErrorName(status) : NULL;
}
