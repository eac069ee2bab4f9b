#pragma once

#include "cuda/convolutions.hpp"
#include "planner/planner.hpp"

namespace hayate::cuda {

/// Matrices stay row-major, and every product takes its sink along.
class CudaTarget final : public planner::Target {
 public:
  using Layout = backend::Layout;

  [[nodiscard]] bool fuses_product(const backend::Node& /*product*/) const override { return true; }
  [[nodiscard]] bool fuses_update(Layout /*parameter*/) const override { return true; }
  // A thread meets each instruction only once.
  [[nodiscard]] bool hoists_invariants() const override { return false; }

  [[nodiscard]] Layout weight_layout(const backend::Node& /*weight*/, bool /*transposed*/) const override {
    return Layout::row_major;
  }
  [[nodiscard]] Layout activation_layout(const backend::Node& /*value*/) const override { return Layout::row_major; }
  [[nodiscard]] bool reads_activation_layout(const backend::Node& /*primitive*/) const override { return false; }
  [[nodiscard]] bool reads_pooled_gradient(const planner::Sliding& conv, DType dtype,
                                           double /*nonzeros*/) const override {
    return dtype == float32 && prefers_sparse_gradient(conv);
  }
  [[nodiscard]] std::size_t bytes_of(const planner::Operand& operand) const override {
    return static_cast<std::size_t>(operand.shape.numel()) * size_of(operand.dtype);
  }
};

}  // namespace hayate::cuda
