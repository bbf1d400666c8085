// Modules and launches. A kernel runs from its .cu source; the PTX only has to declare it alike.
#include <cstdio>
#include <list>
#include <map>

#include "state.h"

struct CUfunc_st {
  std::string name;
  std::vector<size_t> sizes;
  standin::Binder binder;
  CUctx_st *context;
  unsigned most_threads;
};
struct CUmod_st {
  std::string ptx;
  CUctx_st *context;
  std::list<CUfunc_st> functions;
};

namespace standin {

static std::map<std::string, CUfunc_st> &Kernels() {
  static std::map<std::string, CUfunc_st> kernels;
  return kernels;
}

bool Register(const char *name, std::vector<size_t> sizes, Binder binder) {
  return Kernels().insert({name, {name, sizes, binder}}).second;
}

static std::list<CUmod_st> modules;

void FreeModules(CUctx_st *context) {
  modules.remove_if([=](const CUmod_st &m) { return m.context == context; });
}

// The sizes of the parameters in the entry that starts at `at`.
static std::vector<size_t> Declared(const std::string &ptx, size_t at) {
  std::vector<size_t> sizes;
  const size_t end = ptx.find(')', at);
  const std::string param = ".param .";  // a type such as u64 follows
  for (at = ptx.find(param, at); at < end; at = ptx.find(param, at + 1)) {
    const int bits = std::atoi(&ptx[at + param.size() + 1]);
    sizes.push_back(bits / 8);
  }
  return sizes;
}

static unsigned MostThreads(const std::string &ptx, size_t at) {
  const std::string header = ptx.substr(at, ptx.find('{', at) - at);
  const std::string bound = ".maxntid";
  const size_t found = header.find(bound);
  return found == header.npos ? 1024 : std::atoi(&header[found + bound.size()]);
}

}  // namespace standin

using namespace standin;

extern "C" {

unsigned cuModuleLoadDataEx(CUmod_st **module, const void *image, unsigned n, unsigned *options,
                            void **values) {
  ENTER();
  const char *version = std::strstr((const char *)image, "\n.version ");
  if (version && std::atof(version + 10) > Number("isa", 9))
    return kPtxTooNew;
  if (!version || !std::strstr(version, "\n.target sm_")) {
    // The options are a buffer for the error log, and its size.
    if (n == 2 && options[0] == 5 && options[1] == 6) {
      std::snprintf((char *)values[0], (size_t)values[1], "missing .target directive");
    }
    return kInvalidPtx;
  }
  *module = &modules.emplace_back(CUmod_st{(const char *)image, current});
  return kSuccess;
}

unsigned cuModuleGetFunction(CUfunc_st **function, CUmod_st *module, const char *name) {
  ENTER();
  if (module->context != current)
    return kInvalidHandle;
  const size_t at = module->ptx.find(".entry " + std::string(name) + "(");
  if (at == std::string::npos || !Kernels().count(name))
    return kNotFound;
  if (Declared(module->ptx, at) != Kernels()[name].sizes)
    return kInvalidPtx;
  *function = &module->functions.emplace_back(Kernels()[name]);
  (*function)->context = current;
  (*function)->most_threads = MostThreads(module->ptx, at);
  return kSuccess;
}

unsigned cuFuncGetAttribute(int *value, unsigned which, CUfunc_st *f) {
  ENTER();
  *value = Number("registers", 32);
  const unsigned kNumRegs = 4;
  return which == kNumRegs && f->context == current ? kSuccess : kInvalidValue;
}

unsigned cuModuleUnload(CUmod_st *module) {
  ENTER();
  if (!Idle(current))
    return kInvalidValue;
  const size_t before = modules.size();
  modules.remove_if([=](const CUmod_st &m) { return &m == module && m.context == current; });
  return modules.size() < before ? kSuccess : kInvalidValue;
}

// Grids have one dimension, and shared memory is static.
unsigned cuLaunchKernel(CUfunc_st *f, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream_st *stream,
                        void **params, void **extra) {
  ENTER(stream);
  if (f->context != current)
    return kInvalidHandle;
  if (gx < 1 || gx > 0x7fffffff || bx < 1 || bx > f->most_threads)
    return kInvalidValue;
  if (gy != 1 || gz != 1 || by != 1 || bz != 1 || shared || extra)
    return kInvalidValue;
  if (Full(current, f->name))
    return kOutOfMemory;
  const std::function<void()> thread = f->binder(params);
  const std::string name = f->name;
  Enqueue(stream, 0.05 + 0.002 * gx * bx, [=]() -> unsigned {
    if (!thread)
      return kIllegalAddress;
    return Perform(stream->context, name,
                   [&] { return RunGrid(gx, bx, thread) ? kSuccess : kLaunchFailed; });
  });
  return kSuccess;
}

}  // extern "C"
