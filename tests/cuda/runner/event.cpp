// Events. A capture may not use them, since the runner's graphs are straight lines.
#include <chrono>

#include "stream.hpp"

using namespace hayate::runner;

namespace {

using Clock = std::chrono::steady_clock;

// One recording of an event. A wait keeps the one that was the latest at its call.
struct Recording {
  std::weak_ptr<Stream> stream;  // empty if never recorded, or if the stream has finished and gone
  std::uint64_t queued = 0;
  std::optional<Clock::time_point> reached;

  void wait() const {
    if (const auto source = stream.lock()) source->run_until(queued);
  }
};

}  // namespace

struct CUevent_st {
  int device;
  bool timed;
  std::shared_ptr<Recording> latest = std::make_shared<Recording>();
};
using Events = Handles<CUevent_st>;

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return runtime_call(__func__, [&] {
    *event = Events::create({.device = current_device(), .timed = (flags & cudaEventDisableTiming) == 0});
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return runtime_call(__func__, [&] { Events::destroy(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    Stream& target = any_stream(stream);
    target.forbid_capture();
    require(Events::at(event).device == target.device, cudaErrorInvalidResourceHandle,
            "the event and the stream are on different devices");
    event->latest = std::make_shared<Recording>();
    target.submit([recording = event->latest] { recording->reached = Clock::now(); });
    event->latest->stream = Handles<Stream>::owner(stream);
    event->latest->queued = target.queued();
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return runtime_call(__func__, [&] {
    require(flags == cudaEventWaitDefault, cudaErrorNotSupported, "the runner takes no flags");
    Stream& target = any_stream(stream);
    target.forbid_capture();
    target.submit([recording = Events::at(event).latest] { recording->wait(); });
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return runtime_call(__func__, [&] {
    forbid_capturing_thread();
    ++control().counts.event_waits;
    Events::at(event).latest->wait();
  });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return runtime_call(__func__, [&] {
    for (const CUevent_st* event : {start, end}) {
      require(Events::at(event).timed && event->latest->queued > 0 && event->device == start->device,
              cudaErrorInvalidResourceHandle, "both events must be timed, recorded and on one device");
    }
    require(start->latest->reached && end->latest->reached, cudaErrorNotReady);
    *ms = std::chrono::duration<float, std::milli>(*end->latest->reached - *start->latest->reached).count();
  });
}
