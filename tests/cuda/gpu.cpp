#include "cuda/gpu.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <iostream>

#include "hayate/core.hpp"
#include "support/catch.hpp"

namespace hayate::test {

Device gpu() {
  try {
    device_info(Device::cuda(0));
  } catch (const Error& error) {
    constexpr int skipped = 77;
    std::cout << "Not run: " << error.what() << '\n' << std::flush;
    std::_Exit(skipped);
  }
  return Device::cuda(0);
}

runner::Control* runner_control() {
  static runner::Control* const control = []() -> runner::Control* {
    void* module = dlopen(cuda_status().module_path.c_str(), RTLD_NOW | RTLD_NOLOAD);
    void* entry = module == nullptr ? nullptr : dlsym(module, "hayate_runner_control");
    return entry == nullptr ? nullptr : reinterpret_cast<decltype(&hayate_runner_control)>(entry)();
  }();
  return control;
}

void in_each_order(const std::function<void()>& body) {
  for (int order = 0; order < (runner_control() == nullptr ? 1 : 3); ++order) {
    CAPTURE(order);
    choose_order(order);
    body();
  }
}

void choose_order(int number) {
  if (runner_control() == nullptr) return;
  runner_control()->settings.order = static_cast<runner::Order>(number % 3);
  runner_control()->settings.seed = static_cast<unsigned>(number);
}

runner::Counts counts_of(const std::function<void()>& action) {
  runner_control()->counts = {};
  action();
  return runner_control()->counts;
}

}  // namespace hayate::test
