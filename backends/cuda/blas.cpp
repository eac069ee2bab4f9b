#include "cuda/blas.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "hayate/error.hpp"

namespace hayate::cuda {
namespace {

Blas load() {
  const VendorLibrary library("cuBLASLt", HAYATE_CUBLASLT_LIBRARY,
                              "install cuBLAS for this toolkit, or add the folder that holds it to LD_LIBRARY_PATH");
  return {HAYATE_BLAS_FUNCTIONS(HAYATE_VENDOR_VALUE)};
}

}  // namespace

const Blas& blas() {
  static const Blas loaded = load();
  return loaded;
}

std::string blas_version() {
  const std::size_t version = blas().cublasLtGetVersion();
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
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
