#include "cuda/frame_ring.hpp"

#include <cstring>
#include <stdexcept>

#include "cuda/kernels/kernels.hpp"

namespace hayate::cuda {

FrameRing::FrameRing(Allocator& allocator, cudaStream_t stream)
    : stream_(stream),
      frame_(allocator.zeros(ring_half_words * sizeof(ScalarWord))),
      device_cursor_(allocator.zeros(sizeof(cursor_))) {
  HAYATE_CUDA(cudaHostGetDevicePointer, &mapped_ring_, ring_.get(), 0);
}

void FrameRing::write(std::span<const ScalarWord> frame) {
  if (frame.size() > ring_half_words) throw std::logic_error("a frame is larger than any tape can make");
  const auto words = static_cast<std::uint32_t>(frame.size());
  const std::uint32_t start = ring_place(cursor_, words);
  if (const std::uint32_t half = start / ring_half_words; half != start_ / ring_half_words) {
    HAYATE_CUDA(cudaEventRecord, half_read_[1 - half].get(), stream_);
    HAYATE_CUDA(cudaEventSynchronize, half_read_[half].get());
  }
  start_ = start;
  words_ = words;
  std::memcpy(static_cast<ScalarWord*>(ring_.get()) + start, frame.data(), frame.size_bytes());
}

void FrameRing::launch_fetch(cudaStream_t stream) const {
  check(cuda::launch_fetch(static_cast<const ScalarWord*>(mapped_ring_),
                           reinterpret_cast<std::uint32_t*>(device_cursor_.get()),
                           reinterpret_cast<ScalarWord*>(frame_.get()), words_, stream),
        "a kernel's launch");
}

}  // namespace hayate::cuda
