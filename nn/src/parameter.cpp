#include "hayate/nn/parameter.hpp"

#include "hayate/execution.hpp"

namespace hayate::nn {

detail::MemoryRelease detail::MemoryRelease::armed() {
  MemoryRelease release;
  release.copies_ = std::shared_ptr<void>(nullptr, [](void* /*nothing*/) { release_cached_memory(); });
  return release;
}

Parameter::Parameter(const Tensor& value) : MemoryRelease(armed()), Tensor(value.detach().set_requires_grad()) {}

}  // namespace hayate::nn
