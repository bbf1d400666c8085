// Squares each element of x into y. The grid has exactly one thread for each element.
extern "C" __global__ void square(float *y, const float *x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = x[i] * x[i];
}
