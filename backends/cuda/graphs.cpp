#include "cuda/graphs.hpp"

#include <algorithm>

namespace hayate::cuda {
namespace {

using OwnedGraph = Owned<cudaGraph_t, cudaGraphDestroy>;

OwnedGraph capture(cudaStream_t stream, const Graphs::Enqueue& enqueue) {
  // In the default mode, another thread's allocation would invalidate the capture.
  HAYATE_CUDA(cudaStreamBeginCapture, stream, cudaStreamCaptureModeThreadLocal);
  cudaGraph_t graph = nullptr;
  try {
    enqueue(stream);
  } catch (...) {
    // The stream is of no use until its capture has ended, and the error to report is the one in flight.
    const OwnedGraph unfinished(cudaStreamEndCapture(stream, &graph) == cudaSuccess ? graph : nullptr);
    throw;
  }
  HAYATE_CUDA(cudaStreamEndCapture, stream, &graph);
  return OwnedGraph(graph);
}

}  // namespace

cudaGraphExec_t Graphs::find(const std::vector<void*>& addresses, cudaStream_t capture_stream, const Enqueue& enqueue) {
  const auto found = std::ranges::find(entries_, addresses, &Entry::addresses);
  if (found == entries_.end()) {
    if (entries_.size() == capacity) entries_.pop_back();
    entries_.push_front({addresses, nullptr});
    return nullptr;
  }
  entries_.splice(entries_.begin(), entries_, found);
  if (!found->graph) {
    cudaGraphExec_t graph = nullptr;
    const cudaError_t status = cudaGraphInstantiateWithFlags(&graph, capture(capture_stream, enqueue).get(), 0);
    if (status == cudaErrorMemoryAllocation) return nullptr;  // Direct launches need none, and a later run tries again.
    check(status, "cudaGraphInstantiateWithFlags");
    found->graph.reset(graph);
  }
  return found->graph.get();
}

}  // namespace hayate::cuda
