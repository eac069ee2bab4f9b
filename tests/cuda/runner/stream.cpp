#include "stream.hpp"

#include <limits>

#include "grid.hpp"

using namespace hayate::runner;

void Stream::submit(Work work) {
  if (!capture) return queue_.push_back(std::move(work));
  require(!capture->invalidated, cudaErrorStreamCaptureInvalidated);
  capture->graph.work.push_back(std::move(work));
}

Counts& Stream::counts() { return capture ? capture->graph.counts : control().counts; }

void Stream::run_until(std::uint64_t count) {
  while (!has_run(count)) {
    const Work work = std::move(queue_.front());
    queue_.pop_front();
    ++started_;
    work();
  }
}

void Stream::forbid_capture() {
  if (capture) capture->invalidated = true;
  require(!capture, cudaErrorStreamCaptureUnsupported, "not allowed during a capture");
}

namespace hayate::runner {

Stream& any_stream(cudaStream_t handle) { return Handles<Stream>::at(handle); }

Stream& current_stream(cudaStream_t handle) {
  Stream& stream = any_stream(handle);
  require(stream.device == current_device(), cudaErrorInvalidResourceHandle, "the stream's device is not current");
  return stream;
}

void forbid_capturing_thread() {
  for (const auto& [handle, stream] : Handles<Stream>::live()) {
    if (stream->capture && stream->capture->thread == std::this_thread::get_id()) stream->forbid_capture();
  }
}

cudaError_t launch_kernel(Kernel kernel, unsigned blocks, unsigned threads, cudaStream_t stream) {
  return runtime_call("launch", [&] {
    Stream& target = current_stream(stream);
    require(!control().settings.no_kernel_image, cudaErrorNoKernelImageForDevice);
    require(blocks >= 1 && blocks <= std::numeric_limits<int>::max() && threads >= 1 && threads <= 1024,
            cudaErrorInvalidConfiguration, "a grid has 1 to 2^31 - 1 blocks, of 1 to 1024 threads");
    target.submit([body = std::move(kernel), blocks, threads] {
      if (!control().kernel_failed) control().kernel_failed = !run_grid(body, blocks, threads);
    });
    ++target.counts().kernel_launches;
  });
}

}  // namespace hayate::runner

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned flags) {
  return runtime_call(__func__, [&] {
    require(flags == cudaStreamNonBlocking, cudaErrorNotSupported, "a stream must be non-blocking");
    *pStream = Handles<Stream>::create({});
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    any_stream(stream).run_all();  // a device finishes a destroyed stream's work
    Handles<Stream>::destroy(stream);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    forbid_capturing_thread();
    Stream& target = any_stream(stream);
    target.forbid_capture();
    ++control().counts.stream_waits;
    target.run_all();
  });
}
