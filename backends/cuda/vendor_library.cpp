#include "cuda/vendor_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "hayate/error.hpp"

namespace hayate::cuda {

VendorLibrary::VendorLibrary(std::string_view name, const char* file, std::string_view remedy)
    : name_(name), remedy_(remedy), handle_(found(dlopen(file, RTLD_NOW | RTLD_LOCAL))) {}

void* VendorLibrary::symbol(const char* name) const { return found(dlsym(handle_, name)); }

void* VendorLibrary::found(void* result) const {
  if (result != nullptr) return result;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the message is the thread's own
  throw Error("CUDA", fmt::format("{} is missing ({}); {}", name_, dlerror(), remedy_));
}

}  // namespace hayate::cuda
