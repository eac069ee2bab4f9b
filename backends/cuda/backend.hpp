#pragma once

#include <memory>

#include "hayate/backend/backend.hpp"

namespace hayate::cuda {

/// Takes the GPU into use. It must be current, with its kernels loaded.
std::unique_ptr<backend::Backend> make_backend(int index, const DeviceInfo& info);

}  // namespace hayate::cuda
