// What the machine has of CUDA, and where something cannot be used, why not and what to do.
#pragma once

#include <cuda_runtime_api.h>

#include <vector>

#include "hayate/cuda.hpp"

namespace hayate::cuda {

/// It makes no context, and so takes none of a GPU's memory.
CudaStatus survey_gpus();
std::vector<CudaLibrary> survey_libraries(bool with_optional);

/// For a GPU on which the kernels would not load.
CudaProblem kernels_problem(const DeviceInfo& gpu, cudaError_t status);

}  // namespace hayate::cuda
