#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "cuda/allocator.hpp"
#include "cuda/frame.hpp"
#include "cuda/status.hpp"

namespace hayate::cuda {

/// Brings each run's frame to the GPU with no call besides the run's own launch. The host writes it in pinned memory,
/// and the run's first kernel fetches it from there, by a cursor of its own.
class FrameRing {
 public:
  FrameRing(Allocator& allocator, cudaStream_t stream);

  /// Writes the next frame. It waits only if the host is half a ring, some hundreds of steps, ahead of the GPU.
  void write(std::span<const ScalarWord> frame);
  /// Launches the kernel that fetches a frame of the last one's size, or captures it.
  void launch_fetch(cudaStream_t stream) const;
  /// Says that a fetch, or a graph with one, has been launched. Without this, the next frame takes the same place.
  void advance() { cursor_ = start_ + words_; }

  /// Where kernels find it.
  [[nodiscard]] const ScalarWord* device_frame() const { return reinterpret_cast<const ScalarWord*>(frame_.get()); }

 private:
  cudaStream_t stream_;
  PinnedMemory ring_ = make_pinned(sizeof(ScalarWord) * 2 * ring_half_words, cudaHostAllocMapped);
  void* mapped_ring_ = nullptr;
  Allocator::Memory frame_;
  Allocator::Memory device_cursor_;
  std::array<OwnedEvent, 2> half_read_{make_event(), make_event()};
  std::uint32_t cursor_ = 0;
  std::uint32_t start_ = 0;  // of the last frame written
  std::uint32_t words_ = 0;
};

}  // namespace hayate::cuda
