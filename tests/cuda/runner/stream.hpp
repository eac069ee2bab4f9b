// Streams put their work off until something waits for it, which is the latest that a device may do it.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "api.hpp"

namespace hayate::runner {

using Work = std::function<void()>;

struct Graph {
  int device = 0;
  std::vector<Work> work;
  Counts counts;
};

struct Capture {
  Graph graph;
  std::thread::id thread = std::this_thread::get_id();
  bool invalidated = false;
};

}  // namespace hayate::runner

/// What a cudaStream_t points to.
struct CUstream_st {
  int device = hayate::runner::current_device();
  std::optional<hayate::runner::Capture> capture;

  /// Adds to the capture, if there is one, and otherwise to the queue.
  void submit(hayate::runner::Work work);
  /// Where submitted work is counted.
  hayate::runner::Counts& counts();

  std::uint64_t queued() const { return started_ + queue_.size(); }
  bool has_run(std::uint64_t count) const { return started_ >= count; }
  /// Runs whatever remains of the first `count` pieces of work.
  void run_until(std::uint64_t count);
  void run_all() { run_until(queued()); }

  /// If this stream is capturing, invalidates the capture and refuses.
  void forbid_capture();

 private:
  std::deque<hayate::runner::Work> queue_;
  std::uint64_t started_ = 0;
};

namespace hayate::runner {

using Stream = CUstream_st;

/// For the calls that take a stream of any device: copies, frees, events and waits.
Stream& any_stream(cudaStream_t handle);
/// For those that compute, which need the stream's device to be current.
Stream& current_stream(cudaStream_t handle);

/// If the calling thread is capturing on any stream, invalidates that capture and refuses.
void forbid_capturing_thread();

}  // namespace hayate::runner
