#include "api.hpp"

#include <fmt/format.h>

namespace hayate::runner {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

struct ErrorText {
  const char* name;
  const char* description;
};

ErrorText text_of(cudaError_t error) {
#define HAYATE_ERROR(name, description) \
  case name:                            \
    return { #name, description }
  switch (error) {
    HAYATE_ERROR(cudaSuccess, "no error");
    HAYATE_ERROR(cudaErrorInvalidValue, "invalid argument");
    HAYATE_ERROR(cudaErrorMemoryAllocation, "out of memory");
    HAYATE_ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument");
    HAYATE_ERROR(cudaErrorInsufficientDriver, "CUDA driver version is insufficient for CUDA runtime version");
    HAYATE_ERROR(cudaErrorNoDevice, "no CUDA-capable device is detected");
    HAYATE_ERROR(cudaErrorInvalidDevice, "invalid device ordinal");
    HAYATE_ERROR(cudaErrorNoKernelImageForDevice, "no kernel image is available for execution on the device");
    HAYATE_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle");
    HAYATE_ERROR(cudaErrorIllegalState, "the operation cannot be performed in the present state");
    HAYATE_ERROR(cudaErrorNotReady, "device not ready");
    HAYATE_ERROR(cudaErrorLaunchFailure, "unspecified launch failure");
    HAYATE_ERROR(cudaErrorNotSupported, "operation not supported");
    HAYATE_ERROR(cudaErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing");
    HAYATE_ERROR(cudaErrorStreamCaptureInvalidated, "operation failed due to a previous error during capture");
    HAYATE_ERROR(cudaErrorStreamCaptureWrongThread,
                 "attempt to terminate a thread-local capture sequence from another thread");
    default:
      return {"unrecognized error code", "unrecognized error code"};
  }
#undef HAYATE_ERROR
}

}  // namespace

std::unique_lock<std::mutex> lock_runner() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

void report(const char* call, const char* reason) {
  if (reason != nullptr) fmt::print(stderr, "host runner: {}: {}\n", call, reason);
}

void require_working_device() {
  const auto error = static_cast<cudaError_t>(control().settings.device_count_error);
  require(error == cudaSuccess, error);
  require(control().settings.device_count > 0, cudaErrorNoDevice);
  require(!control().kernel_failed, cudaErrorLaunchFailure);
}

cudaError_t runtime_call(const char* call, const std::function<void()>& body) {
  const auto lock = lock_runner();
  try {
    require_working_device();
    body();
    require_working_device();  // the body may have run kernels
    return cudaSuccess;
  } catch (const Refusal<cudaError_t>& refusal) {
    report(call, refusal.reason);
    return last_error = refusal.status;
  }
}

}  // namespace hayate::runner

using namespace hayate::runner;

Control* hayate_runner_control() {
  static Control instance;
  return &instance;
}

cudaError_t cudaGetLastError() {
  const auto lock = lock_runner();
  const cudaError_t error = std::exchange(last_error, cudaSuccess);
  return control().kernel_failed ? cudaErrorLaunchFailure : error;
}

const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }

const char* cudaGetErrorString(cudaError_t error) { return text_of(error).description; }
