#include "cuda/allocator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "hayate/error.hpp"

namespace hayate::cuda {
namespace {

constexpr std::size_t max_kept_bytes = std::size_t{64} << 20;

std::size_t footprint(std::size_t bytes) { return std::max(bytes, alignment); }

double in_mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

Allocator::Allocator(int device, cudaStream_t stream) : device_(device), stream_(stream) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  cudaMemPool_t pool = nullptr;
  HAYATE_CUDA(cudaMemPoolCreate, &pool, &properties);
  pool_.reset(pool);
  std::uint64_t keep_all = UINT64_MAX;  // By default, a pool gives its spare memory back at every synchronisation.
  HAYATE_CUDA(cudaMemPoolSetAttribute, pool, cudaMemPoolAttrReleaseThreshold, &keep_all);
}

void* Allocator::allocate(std::size_t bytes) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = kept_.find(bytes); found != kept_.end() && !found->second.empty()) {
      void* block = found->second.back();
      found->second.pop_back();
      kept_bytes_ -= footprint(bytes);
      return block;
    }
  }
  HAYATE_CUDA(cudaSetDevice, device_);
  void* block = nullptr;
  const auto obtain = [&] {
    return cudaMallocFromPoolAsync(&block, std::max<std::size_t>(bytes, 1), pool_.get(), stream_);
  };
  cudaError_t status = obtain();
  if (status == cudaErrorMemoryAllocation) {
    trim();
    status = obtain();
  }
  if (status == cudaErrorMemoryAllocation) {
    (void)cudaGetLastError();  // Clears it, for libraries that would take it for their own.
    throw Error(fmt::format("cuda:{}", device_),
                fmt::format("out of memory, asking for {:.1f} MiB with {:.1f} MiB free and {:.1f} MiB in use by Hayate",
                            in_mebibytes(bytes), in_mebibytes(available_bytes()),
                            in_mebibytes(pool_bytes(cudaMemPoolAttrUsedMemCurrent))));
  }
  check(status, "cudaMallocFromPoolAsync");
  return block;
}

void Allocator::deallocate(void* address, std::size_t bytes) noexcept {
  if (bytes > max_kept_bytes) {
    check_cleanup(cudaSetDevice(device_));
    return check_cleanup(cudaFreeAsync(address, stream_));
  }
  const std::lock_guard lock(mutex_);
  if (kept_bytes_ + footprint(bytes) > max_kept_bytes) release_kept();
  kept_[bytes].push_back(address);
  kept_bytes_ += footprint(bytes);
}

Allocator::Memory Allocator::zeros(std::size_t bytes) {
  Memory memory = make(bytes);
  HAYATE_CUDA(cudaMemsetAsync, memory.get(), 0, bytes, stream_);
  return memory;
}

void Allocator::trim() noexcept {
  {
    const std::lock_guard lock(mutex_);
    release_kept();
  }
  check_cleanup(cudaStreamSynchronize(stream_));
  check_cleanup(cudaMemPoolTrimTo(pool_.get(), 0));
}

void Allocator::release_kept() noexcept {
  check_cleanup(cudaSetDevice(device_));
  for (const auto& [bytes, blocks] : kept_) {
    for (void* block : blocks) check_cleanup(cudaFreeAsync(block, stream_));
  }
  kept_.clear();
  kept_bytes_ = 0;
}

std::size_t Allocator::available_bytes() {
  HAYATE_CUDA(cudaSetDevice, device_);
  std::size_t free = 0;
  std::size_t total = 0;
  HAYATE_CUDA(cudaMemGetInfo, &free, &total);
  const std::lock_guard lock(mutex_);
  return free + kept_bytes_ + pool_bytes(cudaMemPoolAttrReservedMemCurrent) - pool_bytes(cudaMemPoolAttrUsedMemCurrent);
}

std::size_t Allocator::pool_bytes(cudaMemPoolAttr which) const {
  std::uint64_t bytes = 0;
  HAYATE_CUDA(cudaMemPoolGetAttribute, pool_.get(), which, &bytes);
  return bytes;
}

}  // namespace hayate::cuda
