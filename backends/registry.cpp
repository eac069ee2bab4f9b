#include "cpu/backend.hpp"
#include "cuda/loader.hpp"

namespace hayate::backend {

Backend& backend_for(Device device) { return device.is_cpu() ? cpu::cpu_backend() : cuda::cuda_backend(device); }

}  // namespace hayate::backend
