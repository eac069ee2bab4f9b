// cuBLASLt is column-major, so it sees each of our matrices transposed, and is asked for result' = b' a'.
#include "cuda/library_product.hpp"

#include <cstdint>

#include "cuda/allocator.hpp"

namespace hayate::cuda {
namespace {

template <class T>
void set(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t attribute, const T& value) {
  HAYATE_BLAS(cublasLtMatmulDescSetAttribute, operation, attribute, static_cast<const void*>(&value), sizeof(T));
}

template <class T>
void set(cublasLtMatmulPreference_t preference, cublasLtMatmulPreferenceAttributes_t attribute, const T& value) {
  HAYATE_BLAS(cublasLtMatmulPreferenceSetAttribute, preference, attribute, &value, sizeof(T));
}

std::int32_t operation_for(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

template <class T>
constexpr T one = 1;
template <class T>
constexpr T zero = 0;

}  // namespace

LibraryProduct::LibraryProduct(cublasLtHandle_t handle, const planner::Product& product, bool has_bias, bool allow_tf32)
    : handle_(handle),
      type_(product.a.dtype == float32 ? CUDA_R_32F : CUDA_R_64F),
      a_(layout_of(product.a.shape)),
      b_(layout_of(product.b.shape)),
      result_(layout_of({product.rows(), product.columns()})) {
  const cublasComputeType_t in_float32 = allow_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
  cublasLtMatmulDesc_t operation = nullptr;
  HAYATE_BLAS(cublasLtMatmulDescCreate, &operation, type_ == CUDA_R_32F ? in_float32 : CUBLAS_COMPUTE_64F, type_);
  operation_.reset(operation);
  set(operation, CUBLASLT_MATMUL_DESC_TRANSA, operation_for(product.transpose_b));
  set(operation, CUBLASLT_MATMUL_DESC_TRANSB, operation_for(product.transpose_a));
  if (has_bias) {
    set(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, std::uint32_t{CUBLASLT_EPILOGUE_BIAS});
    // The heuristic reads only this pointer's alignment. Each launch sets the real one.
    set(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, std::uintptr_t{alignment});
  }
  choose_algorithm();
}

LibraryProduct::Layout LibraryProduct::layout_of(const Shape& shape) const {
  cublasLtMatrixLayout_t layout = nullptr;
  HAYATE_BLAS(cublasLtMatrixLayoutCreate, &layout, type_, shape[1], shape[0], shape[1]);
  return Layout(layout);
}

void LibraryProduct::choose_algorithm() {
  cublasLtMatmulPreference_t preference = nullptr;
  HAYATE_BLAS(cublasLtMatmulPreferenceCreate, &preference);
  const BlasOwned<cublasLtMatmulPreference_t, &Blas::cublasLtMatmulPreferenceDestroy> owned(preference);
  set(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{32} << 20);
  // A split inner dimension is then summed in the workspace, in a fixed order.
  set(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});

  int found = 0;
  const cublasStatus_t status = blas().cublasLtMatmulAlgoGetHeuristic(
      handle_, operation_.get(), b_.get(), a_.get(), result_.get(), result_.get(), preference, 1, &choice_, &found);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return;
  check(status, "cublasLtMatmulAlgoGetHeuristic");
  has_algorithm_ = found > 0 && choice_.state == CUBLAS_STATUS_SUCCESS;
}

void LibraryProduct::launch(std::span<void* const> addresses, cudaStream_t stream) const {
  if (storages.bias != planner::no_storage)
    set(operation_.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, addresses[storages.bias]);
  const bool is_single = type_ == CUDA_R_32F;
  const void* alpha = is_single ? static_cast<const void*>(&one<float>) : &one<double>;
  const void* beta = is_single ? static_cast<const void*>(&zero<float>) : &zero<double>;
  void* result = addresses[storages.result];
  void* workspace = storages.workspace == planner::no_storage ? nullptr : addresses[storages.workspace];
  HAYATE_BLAS(cublasLtMatmul, handle_, operation_.get(), alpha, addresses[storages.b], b_.get(), addresses[storages.a],
              a_.get(), beta, result, result_.get(), result, result_.get(), &choice_.algo, workspace, workspace_bytes(),
              stream);
}

}  // namespace hayate::cuda
