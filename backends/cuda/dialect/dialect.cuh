// The constructs of CUDA that C++ cannot parse. Tests put another file of this name on the include path, and so
// run the same kernels on the host.
#pragma once

#include <cuda_runtime.h>

/// Before a loop that nvcc would unroll for no gain. All tasks share one kernel, which should fit the instruction
/// cache.
#define HAYATE_ROLLED _Pragma("unroll 1")
/// Before one whose arrays must stay in registers.
#define HAYATE_UNROLL _Pragma("unroll")
/// Before one that waits on memory, so that several loads are in flight.
#define HAYATE_OVERLAPPED _Pragma("unroll 4")

namespace hayate::cuda {

/// If it `starts_early`, the kernel may begin while the one before it still runs, and must call await_earlier_kernel().
template <class... Parameters, class... Arguments>
cudaError_t launch_as(bool starts_early, void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
                      cudaStream_t stream, Arguments... arguments) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(blocks);
  config.blockDim = dim3(threads);
  config.stream = stream;
  config.attrs = &early;
  config.numAttrs = starts_early ? 1 : 0;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

/// Waits until the last kernel's results can be read, and then lets the next kernel start early.
__device__ __forceinline__ void await_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/// The block's one object of type T.
template <class T>
__device__ __forceinline__ T& shared_memory() {
  __shared__ T object;
  return object;
}

/// Starts to bring a line into this multiprocessor's cache.
__device__ __forceinline__ void prefetch(const void* address) { asm volatile("prefetch.L1 [%0];" ::"l"(address)); }

}  // namespace hayate::cuda
