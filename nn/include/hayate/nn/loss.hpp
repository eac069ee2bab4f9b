#pragma once

#include <cstdint>

#include "hayate/tensor.hpp"

namespace hayate::nn {

enum class Reduction : std::uint8_t { mean, sum, none };

struct CrossEntropyOptions {
  Reduction reduction = Reduction::mean;
};

struct CrossEntropy {
  [[nodiscard]] Tensor operator()(const Tensor& logits, const Tensor& target, CrossEntropyOptions options = {}) const;
};

/// Of logits against class numbers or probabilities, shaped as for cross_entropy_per_sample().
/// It is an object so that it can have options and still be passed to fit() by name.
inline constexpr CrossEntropy cross_entropy{};

}  // namespace hayate::nn
