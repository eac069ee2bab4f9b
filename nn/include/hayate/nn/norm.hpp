#pragma once

#include <cstdint>

#include "hayate/nn/module.hpp"
#include "hayate/ops/norm.hpp"

namespace hayate::nn {

struct BatchNormLayerOptions {
  double eps = 1e-5;
  double momentum = 0.1;  ///< The weight of the new batch in the running statistics.
  bool affine = true;
  bool track_running_stats = true;  ///< Without them, evaluation too uses the batch's own.
};

/// What BatchNorm1d and BatchNorm2d share.
class BatchNorm : public Module {
 public:
  Parameter weight;    ///< [C] of ones, or undefined
  Parameter bias;      ///< [C] of zeros, or undefined
  RunningStats stats;  ///< The buffers running_mean, running_var and num_batches_tracked.

 protected:
  BatchNorm(std::int64_t channels, const BatchNormLayerOptions& options);

  Tensor normalize(const Tensor& input);
  void members(Visitor& visit) override;

 private:
  BatchNormLayerOptions options_;
};

/// Over [N, C] or [N, C, L].
class BatchNorm1d : public BatchNorm {
 public:
  explicit BatchNorm1d(std::int64_t channels, const BatchNormLayerOptions& options = {})
      : BatchNorm(channels, options) {}

  Tensor forward(const Tensor& input) override;
};

/// Over [N, C, H, W].
class BatchNorm2d : public BatchNorm {
 public:
  explicit BatchNorm2d(std::int64_t channels, const BatchNormLayerOptions& options = {})
      : BatchNorm(channels, options) {}

  Tensor forward(const Tensor& input) override;
};

class LocalResponseNorm : public Module {
 public:
  explicit LocalResponseNorm(std::int64_t size, const LocalResponseOptions& options = {})
      : size_(size), options_(options) {}

  Tensor forward(const Tensor& input) override { return local_response_norm(input, size_, options_); }

 private:
  std::int64_t size_;
  LocalResponseOptions options_;
};

}  // namespace hayate::nn
