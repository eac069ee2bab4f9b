#pragma once

#include "hayate/backend/backend.hpp"

namespace hayate::cuda {

/// Loads the module at the first call. Throws, naming the cause, if it or the GPU cannot be used.
backend::Backend& cuda_backend(Device device);

}  // namespace hayate::cuda
