#pragma once

#include <mutex>

#include "cuda/allocator.hpp"
#include "cuda/blas.hpp"
#include "cuda/dnn_handle.hpp"
#include "cuda/frame_ring.hpp"
#include "cuda/uploader.hpp"

namespace hayate::cuda {

/// What all threads' plans share on one device. It has one stream for all their work, so the order of calls is the
/// order of effects, and memory can be reused as soon as it is freed.
struct Gpu {
  /// The device must be current.
  Gpu(int device_index, int device_multiprocessors) : index(device_index), multiprocessors(device_multiprocessors) {}

  void make_current() const { HAYATE_CUDA(cudaSetDevice, index); }

  const int index;
  const int multiprocessors;
  bool starts_early = false;  ///< Whether a launch may overlap the end of the last. Set before any plan is made.
  const OwnedStream stream = make_stream();
  Allocator allocator{index, stream.get()};
  Uploader uploader{allocator, stream.get()};
  BlasHandle blas;
  DnnHandle dnn;

  /// Held for a run's launches, and over the two below.
  std::mutex launch_mutex;
  FrameRing frames{allocator, stream.get()};
  /// Nothing runs on it. While it captures, other threads can still copy, allocate and wait on `stream`.
  const OwnedStream capture_stream = make_stream();
};

}  // namespace hayate::cuda
