// The boundary between the library and the CUDA module, which it loads on demand. It names nothing of CUDA's.
#pragma once

#include <string>
#include <vector>

#include "hayate/backend/backend.hpp"
#include "hayate/cuda.hpp"
#include "hayate/error.hpp"

namespace hayate::cuda {

class Module {
 public:
  virtual ~Module() = default;
  [[nodiscard]] virtual CudaStatus status() = 0;
  [[nodiscard]] virtual std::vector<CudaLibrary> libraries(bool with_optional) = 0;
  /// Lasts as long as the process. Throws, naming the cause, if the GPU cannot be used.
  [[nodiscard]] virtual backend::Backend& backend(Device device) = 0;
};

[[noreturn]] inline void refuse(Device device, const CudaProblem& problem) {
  throw Error("cuda:" + std::to_string(device.index()),
              "CUDA cannot be used: " + problem.cause + "; " + problem.remedy);
}

}  // namespace hayate::cuda

/// The module's only symbol. Null unless `version` is the one that it was built with, since ops and nodes may differ.
extern "C" [[gnu::visibility("default")]] hayate::cuda::Module* hayate_cuda_module(const char* version);
