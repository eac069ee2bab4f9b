// Checking the CUDA runtime's statuses, and owning its handles.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

/// Calls a function of the runtime, and throws an Error that names it if it fails.
#define HAYATE_CUDA(function, ...) ::hayate::cuda::check(function(__VA_ARGS__), #function)

namespace hayate::cuda {

/// As in `cudaErrorNoDevice: no CUDA-capable device is detected`.
std::string describe(cudaError_t status);

void check(cudaError_t status, std::string_view call);
/// Where nothing may be thrown: a failure goes to stderr, unless the process is ending.
void check_cleanup(cudaError_t status) noexcept;

template <auto destroy>
struct Destroy {
  template <class Handle>
  void operator()(Handle handle) const noexcept {
    check_cleanup(destroy(handle));
  }
};

template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<destroy>>;

using OwnedStream = Owned<cudaStream_t, cudaStreamDestroy>;
using OwnedEvent = Owned<cudaEvent_t, cudaEventDestroy>;
using PinnedMemory = Owned<void*, cudaFreeHost>;

/// It does not wait for the default stream, which belongs to the host program.
OwnedStream make_stream();
OwnedEvent make_event(unsigned flags = cudaEventDisableTiming);
PinnedMemory make_pinned(std::size_t bytes, unsigned flags);

}  // namespace hayate::cuda
