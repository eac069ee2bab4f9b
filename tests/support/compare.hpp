// How close tensors are.
#pragma once

#include <span>

#include "hayate/tensor.hpp"

namespace hayate::test {

/// |actual - expected| / |expected| in the Euclidean norm, or just |actual| where nothing but zeros is expected.
/// Infinite if the sizes differ, or if a NaN or an infinity on one side is not the same on the other.
double relative_error(std::span<const double> actual, std::span<const double> expected);
/// The same, and infinite if the shapes differ. The dtypes may.
double relative_error(const Tensor& actual, const Tensor& expected);

/// Whether shape, dtype and every element are equal. NaN equals NaN.
bool identical(const Tensor& a, const Tensor& b);

/// The largest error against float64 PyTorch that "matches PyTorch", given the error of float32 PyTorch itself.
double allowed_error(double pytorch_error);

}  // namespace hayate::test
