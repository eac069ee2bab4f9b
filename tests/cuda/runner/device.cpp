// Which devices there are, and what they say of themselves: an H100's figures, except where a setting differs.
#include <string_view>

#include "api.hpp"

using namespace hayate::runner;

namespace {

constexpr int multiprocessors = 132;

thread_local int selected_device = 0;

void require_device(int device) {
  require(device >= 0 && device < control().settings.device_count, cudaErrorInvalidDevice);
}

int attribute_value(cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor:
      return control().settings.compute_major;
    case cudaDevAttrComputeCapabilityMinor:
      return control().settings.compute_minor;
    case cudaDevAttrMultiProcessorCount:
      return multiprocessors;
    case cudaDevAttrClockRate:
      return 1'980'000;  // kHz
    case cudaDevAttrMemoryClockRate:
      return 2'619'000;  // kHz
    case cudaDevAttrGlobalMemoryBusWidth:
      return 5120;  // bits
    case cudaDevAttrMemoryPoolsSupported:
      return 1;
    default:
      throw Refusal<cudaError_t>{cudaErrorNotSupported, "the runner lacks this attribute"};
  }
}

}  // namespace

int hayate::runner::current_device() { return selected_device; }

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  *driverVersion = control().settings.driver_version;
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int* runtimeVersion) {
  *runtimeVersion = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return runtime_call(__func__, [&] { *count = control().settings.device_count; });
}

cudaError_t cudaGetDevice(int* device) {
  return runtime_call(__func__, [&] { *device = selected_device; });
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call(__func__, [&] {
    require_device(device);
    selected_device = device;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  return runtime_call(__func__, [&] {
    require_device(device);
    *prop = {};
    std::string_view("host runner (no GPU)").copy(prop->name, sizeof(prop->name) - 1);
    prop->major = control().settings.compute_major;
    prop->minor = control().settings.compute_minor;
    prop->multiProcessorCount = multiprocessors;
    prop->totalGlobalMem = control().settings.memory_bytes;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  return runtime_call(__func__, [&] {
    require_device(device);
    *value = attribute_value(attr);
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attr, const void* /*func*/) {
  return runtime_call(__func__, [&] {
    require(!control().settings.no_kernel_image, cudaErrorNoKernelImageForDevice);
    *attr = {};
    attr->binaryVersion = attr->ptxVersion = 10 * control().settings.compute_major + control().settings.compute_minor;
  });
}
