#pragma once

#include <array>
#include <cstddef>
#include <mutex>

#include "cuda/allocator.hpp"
#include "cuda/status.hpp"

namespace hayate::cuda {

/// Copies to the device without waiting for it. Data crosses the bus on a stream of its own, from a pinned slot to the
/// slot's twin on the device, while earlier work runs. Only the quick copy from there to its place takes its turn in
/// the main stream, whose earlier work may still be using that place.
class Uploader {
 public:
  Uploader(Allocator& allocator, cudaStream_t main_stream);

  void copy(void* destination, const void* host, std::size_t bytes);

 private:
  static constexpr std::size_t slot_bytes = std::size_t{4} << 20;
  /// Less crosses the bus in the time of the calls that overlapping takes.
  static constexpr std::size_t least_bytes_to_overlap = std::size_t{128} << 10;

  struct Slot {
    OwnedEvent arrived = make_event();
    OwnedEvent emptied = make_event();
  };

  cudaStream_t main_stream_;
  OwnedStream bus_stream_ = make_stream();
  std::mutex mutex_;
  std::array<Slot, 8> slots_;
  std::size_t next_ = 0;
  PinnedMemory pinned_ = make_pinned(slots_.size() * slot_bytes, cudaHostAllocDefault);
  Allocator::Memory twins_;
};

}  // namespace hayate::cuda
