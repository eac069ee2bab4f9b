#include "cpu/backend.hpp"
#include "hayate/error.hpp"

namespace hayate::backend {

Backend& backend_for(Device device) {
  if (!device.is_cpu()) throw Error(to_string(device), "this version of Hayate has no CUDA backend; use the CPU");
  return cpu::cpu_backend();
}

}  // namespace hayate::backend
