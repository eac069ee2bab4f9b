// What this machine has of CUDA. These load the CUDA module, and report what is wrong instead of throwing it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hayate/device.hpp"

namespace hayate {

struct CudaProblem {
  std::string cause;
  std::string remedy;
};

struct GpuStatus {
  DeviceInfo info;
  std::optional<CudaProblem> problem;
};

struct CudaStatus {
  std::string module_path{};             ///< Empty if there is none.
  std::string toolkit_version{};         ///< That the module was built with.
  std::string driver_version{};          ///< The newest CUDA that the driver supports; empty without a driver.
  std::vector<GpuStatus> gpus{};         ///< By index.
  std::optional<CudaProblem> problem{};  ///< Why there are none.
};

struct CudaLibrary {
  std::string name;
  std::string version{};
  std::optional<CudaProblem> problem{};
  bool is_optional = false;  ///< Without it, Hayate's own kernels do its work.
};

struct CudaLibraryOptions {
  bool with_optional = true;
};

/// Whether there is a `cuda:0` to use.
bool cuda_is_available();

/// It takes no GPU into use, and loads none of the vendor's libraries.
CudaStatus cuda_status();

/// Loads each of the vendor's libraries that the backend may call. Empty without the module.
std::vector<CudaLibrary> cuda_libraries(const CudaLibraryOptions& options = {});

}  // namespace hayate
