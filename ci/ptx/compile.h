// The NVRTC functions that generate PTX.
#include <stdlib.h>

typedef struct _nvrtcProgram *kg_program;

// clang-format off
#define KG_NVRTC_FUNCTIONS(X)                                                                \
  X(nvrtcCreateProgram, (kg_program *p, const char *source, const char *name, int headers,   \
                         const char *const *texts, const char *const *names),                \
    (p, source, name, headers, texts, names))                                                \
  X(nvrtcCompileProgram, (kg_program p, int n, const char *const *options), (p, n, options)) \
  X(nvrtcGetProgramLogSize, (kg_program p, size_t *size), (p, size))                         \
  X(nvrtcGetProgramLog, (kg_program p, char *log), (p, log))                                 \
  X(nvrtcGetPTXSize, (kg_program p, size_t *size), (p, size))                                \
  X(nvrtcGetPTX, (kg_program p, char *ptx), (p, ptx))                                        \
  X(nvrtcDestroyProgram, (kg_program *p), (p))
// clang-format on

#define KG_POINTER(name, parameters, arguments) unsigned(*name) parameters;
typedef struct {
  KG_NVRTC_FUNCTIONS(KG_POINTER)
} kg_nvrtc;

#define KG_NAME(name, parameters, arguments) #name " "
#define KG_NVRTC_NAMES KG_NVRTC_FUNCTIONS(KG_NAME)

// Returns NVRTC's status. *output is the PTX on success and else the log; the caller frees it.
static inline unsigned kg_compile(const kg_nvrtc *n, const char *source, const char *name,
                                  char **output) {
  const char *options[] = {"--gpu-architecture=compute_75", "--std=c++17"};
  kg_program p;
  unsigned status = n->nvrtcCreateProgram(&p, source, name, 0, NULL, NULL);
  if (status != 0)
    return status;
  status = n->nvrtcCompileProgram(p, 2, options);
  size_t size = 0;
  (status == 0 ? n->nvrtcGetPTXSize : n->nvrtcGetProgramLogSize)(p, &size);
  *output = calloc(size + 1, 1);
  if (*output)
    (status == 0 ? n->nvrtcGetPTX : n->nvrtcGetProgramLog)(p, *output);
  n->nvrtcDestroyProgram(&p);
  return status;
}
