#pragma once

#include <functional>
#include <list>
#include <vector>

#include "cuda/status.hpp"

namespace hayate::cuda {

/// A plan's graphs. Our kernels find their addresses in the frame, but a captured call of cuBLASLt keeps its own, so
/// there is a graph for each set of those that has come up twice.
class Graphs {
 public:
  using Enqueue = std::function<void(cudaStream_t)>;

  /// The graph for `addresses`, captured from `enqueue` if need be. Null the first time that they are seen: the caller
  /// then launches directly, which also lets libraries initialise themselves outside a capture.
  cudaGraphExec_t find(const std::vector<void*>& addresses, cudaStream_t capture_stream, const Enqueue& enqueue);

 private:
  static constexpr std::size_t capacity = 4;

  struct Entry {
    std::vector<void*> addresses;
    Owned<cudaGraphExec_t, cudaGraphExecDestroy> graph;
  };

  std::list<Entry> entries_;  // newest first
};

}  // namespace hayate::cuda
