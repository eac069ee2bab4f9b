#include "cuda/uploader.hpp"

#include <algorithm>
#include <cstring>

namespace hayate::cuda {

Uploader::Uploader(Allocator& allocator, cudaStream_t main_stream)
    : main_stream_(main_stream), twins_(allocator.make(slots_.size() * slot_bytes)) {
  HAYATE_CUDA(cudaStreamSynchronize, main_stream_);  // The twins were allocated in its order, not in the bus stream's.
}

void Uploader::copy(void* destination, const void* host, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  for (std::size_t done = 0; done < bytes; done += slot_bytes, next_ = (next_ + 1) % slots_.size()) {
    const std::size_t piece = std::min(slot_bytes, bytes - done);
    const Slot& slot = slots_[next_];
    std::byte* pinned = static_cast<std::byte*>(pinned_.get()) + next_ * slot_bytes;
    std::byte* place = static_cast<std::byte*>(destination) + done;
    std::byte* twin = twins_.get() + next_ * slot_bytes;

    HAYATE_CUDA(cudaEventSynchronize, slot.emptied.get());
    std::memcpy(pinned, static_cast<const std::byte*>(host) + done, piece);
    if (piece < least_bytes_to_overlap) {
      HAYATE_CUDA(cudaMemcpyAsync, place, pinned, piece, cudaMemcpyHostToDevice, main_stream_);
    } else {
      HAYATE_CUDA(cudaMemcpyAsync, twin, pinned, piece, cudaMemcpyHostToDevice, bus_stream_.get());
      HAYATE_CUDA(cudaEventRecord, slot.arrived.get(), bus_stream_.get());
      HAYATE_CUDA(cudaStreamWaitEvent, main_stream_, slot.arrived.get(), 0);
      HAYATE_CUDA(cudaMemcpyAsync, place, twin, piece, cudaMemcpyDeviceToDevice, main_stream_);
    }
    HAYATE_CUDA(cudaEventRecord, slot.emptied.get(), main_stream_);
  }
}

}  // namespace hayate::cuda
