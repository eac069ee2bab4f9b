// cuBLASLt, loaded at its first use: it is hundreds of megabytes, and a small model never calls it.
#pragma once

#include <cublasLt.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <type_traits>

#include "cuda/vendor_library.hpp"

/// Calls a function of cuBLASLt, and throws an Error that names it if it fails.
#define HAYATE_BLAS(function, ...) ::hayate::cuda::check(::hayate::cuda::blas().function(__VA_ARGS__), #function)

// clang-format off
#define HAYATE_BLAS_FUNCTIONS(X) \
  X(cublasLtCreate) \
  X(cublasLtDestroy) \
  X(cublasLtGetStatusString) \
  X(cublasLtGetVersion) \
  X(cublasLtMatmul) \
  X(cublasLtMatmulAlgoGetHeuristic) \
  X(cublasLtMatmulDescCreate) \
  X(cublasLtMatmulDescDestroy) \
  X(cublasLtMatmulDescSetAttribute) \
  X(cublasLtMatmulPreferenceCreate) \
  X(cublasLtMatmulPreferenceDestroy) \
  X(cublasLtMatmulPreferenceSetAttribute) \
  X(cublasLtMatrixLayoutCreate) \
  X(cublasLtMatrixLayoutDestroy)
// clang-format on

namespace hayate::cuda {

struct Blas {
  HAYATE_BLAS_FUNCTIONS(HAYATE_VENDOR_MEMBER)
};

/// Throws, naming the cause, if it cannot be loaded.
const Blas& blas();
std::string blas_version();

void check(cublasStatus_t status, std::string_view call);
void check_cleanup(cublasStatus_t status) noexcept;

template <auto destroy>
struct BlasDestroy {
  template <class Handle>
  void operator()(Handle handle) const noexcept {
    check_cleanup((blas().*destroy)(handle));
  }
};

template <class Handle, auto destroy>
using BlasOwned = std::unique_ptr<std::remove_pointer_t<Handle>, BlasDestroy<destroy>>;

/// One device's handle, made when first asked for while that device is current.
class BlasHandle {
 public:
  cublasLtHandle_t get();

 private:
  std::mutex mutex_;
  BlasOwned<cublasLtHandle_t, &Blas::cublasLtDestroy> handle_;
};

}  // namespace hayate::cuda
