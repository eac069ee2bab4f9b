// The constructs of CUDA that C++ cannot parse. Tests put another file of this name on the include path, and so
// run the same kernels on the host.
#pragma once

#include <cuda_runtime.h>

/// Before a loop that nvcc would unroll for no gain. All tasks share one kernel, which should fit the instruction
/// cache.
#define HAYATE_ROLLED _Pragma("unroll 1")

namespace hayate::cuda {

template <class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), unsigned blocks, unsigned threads, cudaStream_t stream,
                   Arguments... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(blocks);
  config.blockDim = dim3(threads);
  config.stream = stream;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

/// The block's one object of type T.
template <class T>
__device__ __forceinline__ T& shared_memory() {
  __shared__ T object;
  return object;
}

}  // namespace hayate::cuda
