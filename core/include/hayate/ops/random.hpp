// Random numbers are a function of the seed, the draw's number and the element's index, so they are the same on
// every device and thread count.
#pragma once

#include <cstdint>

#include "hayate/ops/creation.hpp"

namespace hayate {

/// Restarts the process's sequence of draws. A program that never calls this runs as with seed 0.
void manual_seed(std::uint64_t seed);

/// One draw, as a seed for something with a sequence of its own, such as a loader.
[[nodiscard]] std::uint64_t random_seed();

/// Uniform in [0, 1).
[[nodiscard]] Tensor rand(const Shape& shape, TensorOptions options = {});
/// The same in float32, but fixed by `seed` and `draw` alone, leaving the process's sequence as it is.
[[nodiscard]] Tensor rand(const Shape& shape, std::uint64_t seed, std::uint64_t draw, Device device = {});
/// Standard normal.
[[nodiscard]] Tensor randn(const Shape& shape, TensorOptions options = {});
/// Integers in [low, high), a range of at most 2^32; int64 by default.
[[nodiscard]] Tensor randint(std::int64_t low, std::int64_t high, const Shape& shape, TensorOptions options = {});

/// 0 to n - 1, shuffled, as int64 on the CPU.
[[nodiscard]] Tensor randperm(std::int64_t n);
/// The same, but fixed by `seed` and `draw` alone, leaving the process's sequence as it is.
[[nodiscard]] Tensor randperm(std::int64_t n, std::uint64_t seed, std::uint64_t draw);

/// In training, zeroes each element with probability `p` and scales the rest by 1 / (1 - p).
[[nodiscard]] Tensor dropout(const Tensor& input, double p = 0.5, bool training = true);

}  // namespace hayate
