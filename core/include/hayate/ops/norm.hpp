// Normalisations of input [N, C, ...].
#pragma once

#include <cstdint>

#include "hayate/tensor.hpp"

namespace hayate {

/// What batch_norm() keeps between calls. Any may be undefined, but not one of the first two alone.
struct RunningStats {
  Tensor mean;     ///< [C]
  Tensor var;      ///< [C], unbiased
  Tensor batches;  ///< An int64 scalar that counts the updates.
};

struct BatchNormOptions {
  bool training = false;
  double momentum = 0.1;  ///< The weight of the new batch.
  double eps = 1e-5;
};

/// Standardises each channel, scales it by weight [C] and adds bias [C], where those are defined. In training it uses
/// the batch's own statistics, and blends them into `stats` as blend_update() does. Otherwise it uses `stats`.
[[nodiscard]] Tensor batch_norm(const Tensor& input, RunningStats& stats, const Tensor& weight = {},
                                const Tensor& bias = {}, const BatchNormOptions& options = {});

struct LocalResponseOptions {
  double alpha = 1e-4;
  double beta = 0.75;
  double k = 1;
};

/// Divides by (k + alpha * the mean square over `size` neighbouring channels)^beta.
[[nodiscard]] Tensor local_response_norm(const Tensor& input, std::int64_t size,
                                         const LocalResponseOptions& options = {});

}  // namespace hayate
