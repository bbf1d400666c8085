// The library's host function. It knows nothing of kernelgate.
#include "softmax.cuh"

extern "C" cudaError_t softmax(float *y, const float *x, int rows, int columns,
                               cudaStream_t stream) {
  const int shared = columns * sizeof(float);
  const cudaError_t status =
      cudaFuncSetAttribute(softmax_rows, cudaFuncAttributeMaxDynamicSharedMemorySize, shared);
  if (status != cudaSuccess)
    return status;
  softmax_rows<<<rows, 256, shared, stream>>>(y, x, columns);
  return cudaGetLastError();
}
