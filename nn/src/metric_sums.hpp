#pragma once

#include <cstdint>

#include "hayate/nn/fit.hpp"
#include "hayate/tensor.hpp"

namespace hayate::nn {

/// Loss and accuracy over batches, summed in tensors so that adding a batch reads nothing.
class MetricSums {
 public:
  explicit MetricSums(Device device);

  void add(const Tensor& mean_loss, const Tensor& outputs, const Tensor& targets);
  [[nodiscard]] Metrics read() const;

 private:
  // Losses are weighed against the first batch's size, which spares every full batch a multiplication.
  std::int64_t first_batch_size_ = 0;
  double total_weight_ = 0;
  Tensor weighted_loss_;  // float64
  std::int64_t predictions_ = 0;
  Tensor correct_;  // int64
};

}  // namespace hayate::nn
