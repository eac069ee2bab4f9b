#include "cuda/survey.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <optional>
#include <string>

#include "cuda/blas.hpp"
#include "cuda/dnn_handle.hpp"
#include "cuda/kernels/kernels.hpp"
#include "cuda/status.hpp"
#include "hayate/error.hpp"

namespace hayate::cuda {
namespace {

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

CudaProblem counting_problem(cudaError_t status, int driver, int toolkit) {
  const std::string said = describe(status);
  if (driver == 0 || status == cudaErrorStubLibrary) {
    return {fmt::format("no NVIDIA driver is installed ({})", said),
            "install NVIDIA's driver, or in a container, start it with access to the GPUs"};
  }
  if (status == cudaErrorInsufficientDriver) {
    return {fmt::format("the driver is too old: it supports CUDA {}, and this build uses {} ({})", version_text(driver),
                        version_text(toolkit), said),
            "update the driver, or build Hayate with a toolkit that the driver supports"};
  }
  if (status != cudaErrorNoDevice)
    return {said, "see whether nvidia-smi works; after a driver's update, restart the machine"};
  if (const char* visible =
          std::getenv("CUDA_VISIBLE_DEVICES")) {  // NOLINT(concurrency-mt-unsafe): nothing here sets it
    return {fmt::format("CUDA_VISIBLE_DEVICES=\"{}\" hides every GPU ({})", visible, said),
            "unset it, or list a GPU in it"};
  }
  return {fmt::format("the driver sees no GPU ({})", said), "see whether nvidia-smi lists one"};
}

int attribute(cudaDeviceAttr which, int index) {
  int value = 0;
  HAYATE_CUDA(cudaDeviceGetAttribute, &value, which, index);
  return value;
}

// Fused multiply-adds in float32 that a multiprocessor starts in each cycle.
int lanes_of(int architecture) { return architecture == 60 || (architecture >= 70 && architecture <= 80) ? 64 : 128; }

std::optional<CudaProblem> gpu_problem(const DeviceInfo& info, int architecture, int index) {
  if (architecture < oldest_architecture()) {
    constexpr int oldest_of_toolkit = CUDART_VERSION >= 13000 ? 75 : 50;
    if (architecture >= oldest_of_toolkit) return kernels_problem(info, cudaErrorNoKernelImageForDevice);
    return CudaProblem{fmt::format("the {} ({}) is too old for CUDA {}", info.name, info.instruction_set,
                                   version_text(CUDART_VERSION)),
                       "build Hayate with CUDA 12, which supports cards from sm_50 on"};
  }
  if (attribute(cudaDevAttrMemoryPoolsSupported, index) == 0) {
    return CudaProblem{fmt::format("the driver offers no memory pools on the {}", info.name),
                       "on a virtual GPU, have unified memory enabled; otherwise update the driver"};
  }
  return std::nullopt;
}

GpuStatus survey_gpu(int index) {
  cudaDeviceProp properties{};
  HAYATE_CUDA(cudaGetDeviceProperties, &properties, index);
  const int architecture =
      10 * attribute(cudaDevAttrComputeCapabilityMajor, index) + attribute(cudaDevAttrComputeCapabilityMinor, index);
  const int multiprocessors = attribute(cudaDevAttrMultiProcessorCount, index);
  const double hertz = 1e3 * attribute(cudaDevAttrClockRate, index);
  const double transfers_per_second = 2e3 * attribute(cudaDevAttrMemoryClockRate, index);
  const DeviceInfo info{
      .instruction_set = fmt::format("sm_{}", architecture),
      .usable_cores = multiprocessors,
      .name = properties.name,
      .memory_bytes = static_cast<std::int64_t>(properties.totalGlobalMem),
      .peak_flops = 2 * hertz * multiprocessors * lanes_of(architecture),
      .peak_bytes_per_second = transfers_per_second * attribute(cudaDevAttrGlobalMemoryBusWidth, index) / 8};
  return {info, gpu_problem(info, architecture, index)};
}

CudaLibrary survey_library(CudaLibrary library, std::string (*load_version)()) {
  try {
    library.version = load_version();
  } catch (const Error& error) {
    const std::string cause(error.cause());
    const std::size_t end = cause.rfind("; ");
    library.problem = {cause.substr(0, end), end == std::string::npos ? "install it again" : cause.substr(end + 2)};
  }
  return library;
}

}  // namespace

CudaStatus survey_gpus() {
  CudaStatus status;
  int driver = 0;
  HAYATE_CUDA(cudaDriverGetVersion, &driver);
  if (driver > 0) status.driver_version = version_text(driver);
  status.toolkit_version = version_text(CUDART_VERSION);

  int count = 0;
  const cudaError_t counted = cudaGetDeviceCount(&count);
  if (counted != cudaSuccess || count == 0) {
    status.problem = counting_problem(counted == cudaSuccess ? cudaErrorNoDevice : counted, driver, CUDART_VERSION);
    return status;
  }
  for (int index = 0; index < count; ++index) {
    try {
      status.gpus.push_back(survey_gpu(index));
    } catch (const Error& error) {  // One broken card leaves the others usable.
      status.gpus.push_back({{}, CudaProblem{std::string(error.cause()), "see what nvidia-smi says of it"}});
    }
  }
  return status;
}

std::vector<CudaLibrary> survey_libraries(bool with_optional) {
  std::vector libraries{survey_library({.name = "cuBLASLt"}, blas_version)};
  if (with_optional) libraries.push_back(survey_library({.name = "cuDNN", .is_optional = true}, dnn_version));
  return libraries;
}

CudaProblem kernels_problem(const DeviceInfo& gpu, cudaError_t status) {
  return {fmt::format("this build's kernels do not load on the {} ({})", gpu.name, describe(status)),
          fmt::format("build Hayate on this machine, or with -DCMAKE_CUDA_ARCHITECTURES={}",
                      gpu.instruction_set.substr(3))};
}

}  // namespace hayate::cuda
