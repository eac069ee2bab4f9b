// The ops as plain loops over doubles: slow, and plainly right. Each returns float64.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hayate/tensor.hpp"

namespace hayate::test::plain {

using Line = std::span<const double>;

/// Both operands broadcast to `shape`.
Tensor map(const Tensor& a, const Tensor& b, const Shape& shape, double (*function)(double, double));
Tensor map(const Tensor& x, double (*function)(double));

/// Keeps the reduced dimensions, at size 1. `function` gets the elements in row-major order.
Tensor reduce(const Tensor& x, std::span<const std::int64_t> dims, double (*function)(Line));
double sum(Line line);
double mean(Line line);
double var(Line line);
double logsumexp(Line line);

Tensor permute(const Tensor& x, std::span<const std::int64_t> dims);
Tensor transpose(const Tensor& matrix);
Tensor index_select(const Tensor& x, int dim, std::span<const std::int64_t> index);
/// The gradient of index_select, for an input of `shape`.
Tensor index_add(const Tensor& gradient, int dim, std::span<const std::int64_t> index, const Shape& shape);

Tensor matmul(const Tensor& a, const Tensor& b);

}  // namespace hayate::test::plain
