#include "cuda/status.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "hayate/error.hpp"

namespace hayate::cuda {

std::string describe(cudaError_t status) {
  return fmt::format("{}: {}", cudaGetErrorName(status), cudaGetErrorString(status));
}

void check(cudaError_t status, std::string_view call) {
  if (status != cudaSuccess) throw Error("CUDA", fmt::format("{} failed with {}", call, describe(status)));
}

void check_cleanup(cudaError_t status) noexcept {
  if (status == cudaSuccess || status == cudaErrorCudartUnloading) return;
  // After a kernel has failed, every call repeats the error that the user has already been thrown.
  static constinit thread_local cudaError_t last_reported = cudaSuccess;
  if (status != last_reported)
    (void)std::fprintf(stderr, "hayate: CUDA failed to clean up: %s\n", cudaGetErrorName(status));
  last_reported = status;
}

OwnedStream make_stream() {
  cudaStream_t stream = nullptr;
  HAYATE_CUDA(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
  return OwnedStream(stream);
}

OwnedEvent make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  HAYATE_CUDA(cudaEventCreateWithFlags, &event, flags);
  return OwnedEvent(event);
}

PinnedMemory make_pinned(std::size_t bytes, unsigned flags) {
  void* memory = nullptr;
  HAYATE_CUDA(cudaHostAlloc, &memory, bytes, flags);
  return PinnedMemory(memory);
}

}  // namespace hayate::cuda
