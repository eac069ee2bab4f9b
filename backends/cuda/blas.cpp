#include "cuda/blas.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdio>

#include "hayate/error.hpp"

namespace hayate::cuda {
namespace {

void* found(void* result) {
  if (result != nullptr) return result;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the message is the thread's own
  throw Error("CUDA", fmt::format("cuBLASLt is missing ({}); {}", dlerror(), blas_remedy));
}

Blas load() {
  void* library = found(dlopen(HAYATE_CUBLASLT_LIBRARY, RTLD_NOW | RTLD_LOCAL));
#define HAYATE_BLAS_FUNCTION(name) reinterpret_cast<decltype(Blas::name)>(found(dlsym(library, #name))),
  return {HAYATE_BLAS_FUNCTIONS(HAYATE_BLAS_FUNCTION)};
#undef HAYATE_BLAS_FUNCTION
}

}  // namespace

const Blas& blas() {
  static const Blas loaded = load();
  return loaded;
}

void check(cublasStatus_t status, std::string_view call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw Error("CUDA", fmt::format("{} failed: {}", call, blas().cublasLtGetStatusString(status)));
}

void check_cleanup(cublasStatus_t status) noexcept {
  if (status != CUBLAS_STATUS_SUCCESS)
    (void)std::fprintf(stderr, "hayate: cuBLASLt failed to clean up: status %d\n", status);
}

cublasLtHandle_t BlasHandle::get() {
  const std::lock_guard lock(mutex_);
  if (!handle_) {
    cublasLtHandle_t handle = nullptr;
    HAYATE_BLAS(cublasLtCreate, &handle);
    handle_.reset(handle);
  }
  return handle_.get();
}

}  // namespace hayate::cuda
