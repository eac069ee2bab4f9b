// Capture keeps a stream's work, whose arguments are already frozen, and a launch queues all of it again.
#include "stream.hpp"

using namespace hayate::runner;

struct CUgraph_st {
  std::shared_ptr<const Graph> graph;
};
struct CUgraphExec_st {
  std::shared_ptr<const Graph> graph;
};

namespace {

void count_launch(const Counts& captured) {
  Counts& counts = control().counts;
  ++counts.graph_launches;
  counts.kernels_in_last_graph = captured.kernel_launches;
  counts.products_in_last_graph = captured.products;
  for (const auto field :
       {&Counts::copies_to_device, &Counts::bytes_to_device, &Counts::copies_to_host, &Counts::bytes_to_host,
        &Counts::products, &Counts::epilogue_products, &Counts::tf32_products, &Counts::convolutions,
        &Counts::tf32_convolutions, &Counts::winograd_convolutions, &Counts::unsound_convolutions}) {
    counts.*field += captured.*field;
  }
}

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return runtime_call(__func__, [&] {
    require(mode == cudaStreamCaptureModeThreadLocal, cudaErrorNotSupported, "a capture must be thread-local");
    Stream& target = any_stream(stream);
    require(!target.capture, cudaErrorIllegalState, "the stream is already capturing");
    target.capture.emplace().graph.device = target.device;
    ++control().counts.captures;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  return runtime_call(__func__, [&] {
    *pGraph = nullptr;
    Stream& target = any_stream(stream);
    require(target.capture.has_value(), cudaErrorIllegalState, "the stream is not capturing");
    require(target.capture->thread == std::this_thread::get_id(), cudaErrorStreamCaptureWrongThread,
            "another thread began the capture");
    Capture capture = *std::exchange(target.capture, std::nullopt);
    require(!capture.invalidated, cudaErrorStreamCaptureInvalidated);
    *pGraph = Handles<CUgraph_st>::create({std::make_shared<Graph>(std::move(capture.graph))});
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* pGraphExec, cudaGraph_t graph, unsigned long long flags) {
  return runtime_call(__func__, [&] {
    require(flags == 0, cudaErrorNotSupported, "the runner takes no flags");
    *pGraphExec = Handles<CUgraphExec_st>::create({Handles<CUgraph_st>::at(graph).graph});
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    const auto graph = Handles<CUgraphExec_st>::at(graphExec).graph;
    Stream& target = current_stream(stream);
    target.forbid_capture();
    require(graph->device == target.device, cudaErrorInvalidValue, "the graph was captured on another device");
    target.submit([graph] {
      for (const Work& work : graph->work) work();
    });
    count_launch(graph->counts);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return runtime_call(__func__, [&] { Handles<CUgraph_st>::destroy(graph); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
  return runtime_call(__func__, [&] { Handles<CUgraphExec_st>::destroy(graphExec); });
}
