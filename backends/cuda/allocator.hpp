#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "cuda/status.hpp"

namespace hayate::cuda {

/// What cuBLAS assumes, and the runtime gives.
inline constexpr std::size_t alignment = 256;

/// Memory from a pool of the runtime's, allocated and freed in the order of one stream, so that neither waits. Some
/// freed blocks are kept by size: a step asks for the same sizes as the last, and then makes no call.
class Allocator {
 public:
  struct Deleter {
    void operator()(std::byte* address) const noexcept { allocator->deallocate(address, bytes); }
    Allocator* allocator;
    std::size_t bytes;
  };
  using Memory = std::unique_ptr<std::byte, Deleter>;

  Allocator(int device, cudaStream_t stream);

  void* allocate(std::size_t bytes);
  void deallocate(void* address, std::size_t bytes) noexcept;
  Memory make(std::size_t bytes) { return {static_cast<std::byte*>(allocate(bytes)), {this, bytes}}; }
  Memory zeros(std::size_t bytes);
  /// Waits for the stream, and returns all that is not in use to the system.
  void trim() noexcept;
  [[nodiscard]] std::size_t available_bytes();

 private:
  void release_kept() noexcept;
  [[nodiscard]] std::size_t pool_bytes(cudaMemPoolAttr which) const;

  int device_;
  cudaStream_t stream_;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
  std::mutex mutex_;
  std::unordered_map<std::size_t, std::vector<void*>> kept_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace hayate::cuda
