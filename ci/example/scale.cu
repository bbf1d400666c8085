// Sets y to a times x, where each has n floats. A thread takes one element.
extern "C" __global__ void scale(float *y, const float *x, float a, long long n) {
  const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    y[i] = a * x[i];
  }
}
