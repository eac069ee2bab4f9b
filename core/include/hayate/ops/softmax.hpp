#pragma once

#include <cstdint>

#include "hayate/tensor.hpp"

namespace hayate {

[[nodiscard]] Tensor softmax(const Tensor& x, int dim);
[[nodiscard]] Tensor log_softmax(const Tensor& x, int dim);
[[nodiscard]] Tensor logsumexp(const Tensor& x, const Dims& dims, bool keepdim = false);

/// The cross-entropy of each sample, unreduced. Logits are [classes], [batch, classes] or [batch, classes, ...].
///
/// The target holds class numbers (int64 or uint8, shaped as the logits without their classes) or probabilities (shaped
/// as the logits). A class number out of range is a data error: see update.hpp.
[[nodiscard]] Tensor cross_entropy_per_sample(const Tensor& logits, const Tensor& target);

}  // namespace hayate
