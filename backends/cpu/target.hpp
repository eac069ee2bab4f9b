#pragma once

#include "cpu/kernels/conv.hpp"
#include "cpu/kernels/panels.hpp"
#include "planner/planner.hpp"

namespace hayate::cpu {

class CpuTarget final : public planner::Target {
 public:
  explicit CpuTarget(const backend::Settings& settings) : allows_winograd_(settings.allow_winograd) {}

  // A result of one column is computed as a row, which a chain does not expect.
  [[nodiscard]] bool fuses_product(const backend::Node& product) const override {
    return product.dtype == float32 && product.shape[1] > 1;
  }

  [[nodiscard]] bool fuses_update(backend::Layout parameter) const override {
    return parameter != backend::Layout::row_major;
  }

  [[nodiscard]] bool hoists_invariants() const override { return true; }

  // Padding would multiply the size of a weight with very few outputs.
  [[nodiscard]] backend::Layout weight_layout(const backend::Node& weight, bool transposed) const override {
    if (weight.dtype != float32 || weight.shape[transposed ? 0 : 1] < strip / 2) return backend::Layout::row_major;
    return transposed ? planner::weight_row_panels : planner::weight_column_panels;
  }

  // In rows, the panels of two threads would interleave, and each core's prefetcher would take the other's lines.
  [[nodiscard]] backend::Layout activation_layout(const backend::Node& value) const override {
    const bool has_panels = value.dtype == float32 && value.shape[0] > 1 && value.shape[1] > panel_width;
    return has_panels ? planner::activation_panels : backend::Layout::row_major;
  }

  // The sum over a batch that makes a bias's gradient.
  [[nodiscard]] bool reads_activation_layout(const backend::Node& primitive) const override {
    return primitive.op == Op::sum && primitive.attributes == backend::Attributes{0, 1};
  }

  [[nodiscard]] bool reads_pooled_gradient(const planner::Sliding& conv, DType dtype, double nonzeros) const override {
    return dtype == float32 && prefers_sparse_gradient(conv, nonzeros, allows_winograd_);
  }

  // A short plane would not fill the vectors.
  [[nodiscard]] bool reads_planes(Op op, const Shape& images) const override {
    return backend::family_of(op) == backend::Family::norm && op != Op::lrn && op != Op::lrn_backward &&
           images[0] > 0 && images.product(2, 4) >= 64;
  }

  [[nodiscard]] bool has_dense_panels(const planner::Operand& weight) const override {
    return Panels(weight).breadth() % strip == 0;
  }

  [[nodiscard]] std::size_t bytes_of(const planner::Operand& operand) const override { return stored_bytes(operand); }

 private:
  bool allows_winograd_;
};

}  // namespace hayate::cpu
