#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <span>

#include "cuda/blas.hpp"
#include "cuda/library_call.hpp"

namespace hayate::cuda {

/// A product for cuBLASLt, with its algorithm chosen.
class LibraryProduct final : public LibraryCall {
 public:
  struct Storages {
    planner::StorageId a = planner::no_storage;
    planner::StorageId b = planner::no_storage;
    planner::StorageId bias = planner::no_storage;  ///< If any, it is added to each row.
    planner::StorageId result = planner::no_storage;
    planner::StorageId workspace = planner::no_storage;
  };

  LibraryProduct(cublasLtHandle_t handle, const planner::Product& product, bool has_bias, bool allow_tf32);

  /// False if cuBLASLt knows none for this product, which it may not.
  [[nodiscard]] bool has_algorithm() const { return has_algorithm_; }
  [[nodiscard]] std::size_t workspace_bytes() const { return choice_.workspaceSize; }

  [[nodiscard]] std::vector<planner::StorageId> used_storages() const override {
    return {storages.a, storages.b, storages.bias, storages.result, storages.workspace};
  }
  void launch(std::span<void* const> addresses, cudaStream_t stream) const override;

  Storages storages;

 private:
  using Layout = BlasOwned<cublasLtMatrixLayout_t, &Blas::cublasLtMatrixLayoutDestroy>;

  [[nodiscard]] Layout layout_of(const Shape& shape) const;
  void choose_algorithm();

  cublasLtHandle_t handle_;
  cudaDataType_t type_;
  BlasOwned<cublasLtMatmulDesc_t, &Blas::cublasLtMatmulDescDestroy> operation_;
  Layout a_;
  Layout b_;
  Layout result_;
  cublasLtMatmulHeuristicResult_t choice_{};
  bool has_algorithm_ = false;
};

}  // namespace hayate::cuda
