#include "cuda/module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "cuda/backend.hpp"
#include "cuda/kernels/kernels.hpp"
#include "cuda/status.hpp"
#include "cuda/survey.hpp"

namespace hayate::cuda {
namespace {

std::unique_ptr<backend::Backend> open(Device device) {
  const CudaStatus status = survey_gpus();
  if (status.problem) refuse(device, *status.problem);
  if (device.index() >= std::ssize(status.gpus)) {
    refuse(device, {fmt::format("there is no such GPU among the {} visible", status.gpus.size()),
                    fmt::format("choose from cuda:0 to cuda:{}", status.gpus.size() - 1)});
  }
  const GpuStatus& gpu = status.gpus[device.index()];
  if (gpu.problem) refuse(device, *gpu.problem);

  HAYATE_CUDA(cudaSetDevice, device.index());
  const cudaError_t loaded = load_kernels();
  constexpr std::array wrong_build{cudaErrorNoKernelImageForDevice, cudaErrorInvalidDeviceFunction, cudaErrorInvalidPtx,
                                   cudaErrorUnsupportedPtxVersion, cudaErrorJitCompilerNotFound};
  if (std::ranges::count(wrong_build, loaded) > 0) refuse(device, kernels_problem(gpu.info, loaded));
  check(loaded, "loading the kernels");
  return make_backend(device.index(), gpu.info);
}

class CudaModule final : public Module {
 public:
  CudaStatus status() override { return survey_gpus(); }
  std::vector<CudaLibrary> libraries(bool with_optional) override { return survey_libraries(with_optional); }

  backend::Backend& backend(Device device) override {
    const std::lock_guard lock(mutex_);
    std::unique_ptr<backend::Backend>& backend = backends_[device.index()];
    if (!backend) backend = open(device);
    return *backend;
  }

 private:
  std::mutex mutex_;
  std::map<int, std::unique_ptr<backend::Backend>> backends_;
};

}  // namespace
}  // namespace hayate::cuda

hayate::cuda::Module* hayate_cuda_module(const char* version) {
  static auto* const instance = new hayate::cuda::CudaModule;  // never destroyed: static tensors free through it
  return std::string_view(version) == HAYATE_VERSION ? instance : nullptr;
}
