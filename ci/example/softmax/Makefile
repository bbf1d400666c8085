# Builds the library that the benchmark loads. With the runtime as a shared library, the harness
# sees the errors that a call leaves behind, and the tests can run without a GPU.
NVCC ?= nvcc
NVCCFLAGS ?= -arch=sm_90

libsoftmax.so: softmax.cu softmax.cuh
	$(NVCC) $(NVCCFLAGS) -shared -Xcompiler -fPIC -cudart shared -cudadevrt none -o $@ $<
