// Graphs that are chains of kernels. context.cc has the empty ones.
#include "state.h"

struct CUgraphExec_st {
  std::vector<standin::Work> kernels;
};

namespace standin {

// A graph's handle is the address of its kernels.
static std::set<std::vector<Work> *> graphs;

static std::vector<Work> *KernelsOf(CUgraph_st *graph) {
  auto *kernels = (std::vector<Work> *)graph;
  return graphs.count(kernels) ? kernels : nullptr;
}

bool EndCaptureOfKernels(CUstream_st *stream, CUgraph_st **graph) {
  std::lock_guard lock(mutex);
  if (!IsCapturing(stream) || stream->captured.empty())
    return false;
  host_call("cuStreamEndCapture");
  auto *kernels = new std::vector<Work>;
  kernels->swap(stream->captured);
  graphs.insert(kernels);
  stream->capture = CUstream_st::kOff;
  *graph = (CUgraph_st *)kernels;
  return true;
}

bool DestroyGraphOfKernels(CUgraph_st *graph) {
  std::lock_guard lock(mutex);
  std::vector<Work> *kernels = KernelsOf(graph);
  graphs.erase(kernels);
  delete kernels;
  return kernels != nullptr;
}

}  // namespace standin

using namespace standin;

extern "C" {

unsigned cuGraphInstantiateWithFlags(CUgraphExec_st **executable, CUgraph_st *graph,
                                     unsigned long long flags) {
  host_call("cuGraphInstantiate");
  ENTER();
  if (flags || !KernelsOf(graph))
    return kInvalidValue;
  *executable = new CUgraphExec_st{*KernelsOf(graph)};
  return kSuccess;
}

unsigned cuGraphExecUpdate_v2(CUgraphExec_st *executable, CUgraph_st *graph, unsigned *result) {
  host_call("cuGraphExecUpdate");
  ENTER();
  if (!result || !KernelsOf(graph) || KernelsOf(graph)->size() != executable->kernels.size())
    return kInvalidValue;
  executable->kernels = *KernelsOf(graph);
  *result = 0;
  return kSuccess;
}

unsigned cuGraphLaunch(CUgraphExec_st *executable, CUstream_st *stream) {
  host_call("cuGraphLaunch");
  ENTER(stream);
  for (const Work &kernel : executable->kernels)
    kernel(stream);
  return kSuccess;
}

unsigned cuGraphExecDestroy(CUgraphExec_st *executable) {
  ENTER();
  delete executable;
  return kSuccess;
}

}  // extern "C"
