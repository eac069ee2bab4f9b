#include "ops/plain.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>

#include "hayate/ops/creation.hpp"

namespace hayate::test::plain {
namespace {

using Position = std::array<std::int64_t, max_rank>;

/// Calls `visit` with each position in `shape`, in row-major order.
template <class Visit>
void for_each_position(const Shape& shape, Visit visit) {
  Position position{};
  for (std::int64_t left = shape.numel(); left > 0; --left) {
    visit(position);
    for (int dim = shape.rank() - 1; dim >= 0 && ++position[dim] == shape[dim]; --dim) position[dim] = 0;
  }
}

/// Where `position`, in `rank` dimensions, falls in a tensor of `shape` that broadcasts.
std::size_t offset_of(const Position& position, int rank, const Shape& shape) {
  std::int64_t offset = 0;
  for (int dim = 0; dim < shape.rank(); ++dim) {
    offset = offset * shape[dim] + (shape[dim] == 1 ? 0 : position[rank - shape.rank() + dim]);
  }
  return static_cast<std::size_t>(offset);
}

/// A tensor of `shape` whose element at each position is the one of `x` at `source(position)`.
template <class Source>
Tensor gather(const Tensor& x, const Shape& shape, Source source) {
  const Shape from = x.shape();
  const std::vector<double> values = x.to_vector<double>();
  std::vector<double> result;
  for_each_position(shape,
                    [&](const Position& at) { result.push_back(values[offset_of(source(at), shape.rank(), from)]); });
  return tensor(std::move(result), shape);
}

std::vector<double> broadcast(const Tensor& x, const Shape& shape) {
  return gather(x, shape, [](const Position& at) { return at; }).to_vector<double>();
}

}  // namespace

Tensor map(const Tensor& a, const Tensor& b, const Shape& shape, double (*function)(double, double)) {
  std::vector<double> result = broadcast(a, shape);
  std::ranges::transform(result, broadcast(b, shape), result.begin(), function);
  return tensor(std::move(result), shape);
}

Tensor map(const Tensor& x, double (*function)(double)) {
  std::vector<double> result = x.to_vector<double>();
  std::ranges::transform(result, result.begin(), function);
  return tensor(std::move(result), x.shape());
}

Tensor reduce(const Tensor& x, std::span<const std::int64_t> dims, double (*function)(Line)) {
  Shape shape = x.shape();
  for (const std::int64_t dim : dims) shape.set(static_cast<int>(dim), 1);
  const std::vector<double> values = x.to_vector<double>();
  std::vector<std::vector<double>> lines(static_cast<std::size_t>(shape.numel()));
  auto next = values.begin();
  for_each_position(x.shape(),
                    [&](const Position& at) { lines[offset_of(at, shape.rank(), shape)].push_back(*next++); });
  std::vector<double> result(lines.size());
  std::ranges::transform(lines, result.begin(), function);
  return tensor(std::move(result), shape);
}

double sum(Line line) { return std::accumulate(line.begin(), line.end(), 0.0); }

double mean(Line line) { return sum(line) / static_cast<double>(line.size()); }

double var(Line line) {
  const double centre = mean(line);
  double squares = 0;
  for (const double value : line) squares += (value - centre) * (value - centre);
  return squares / static_cast<double>(line.size() - 1);
}

double logsumexp(Line line) {
  const double peak = std::ranges::max(line);
  double total = 0;
  for (const double value : line) total += std::exp(value - peak);
  return peak + std::log(total);
}

Tensor permute(const Tensor& x, std::span<const std::int64_t> dims) {
  Shape shape;
  for (const std::int64_t dim : dims) shape.push_back(x.size(static_cast<int>(dim)));
  return gather(x, shape, [&](const Position& at) {
    Position from{};
    for (std::size_t i = 0; i < dims.size(); ++i) from[dims[i]] = at[i];
    return from;
  });
}

Tensor transpose(const Tensor& matrix) { return permute(matrix, std::array<std::int64_t, 2>{1, 0}); }

Tensor index_select(const Tensor& x, int dim, std::span<const std::int64_t> index) {
  Shape shape = x.shape();
  shape.set(dim, std::ssize(index));
  return gather(x, shape, [&](Position at) {
    at[dim] = index[at[dim]];
    return at;
  });
}

Tensor index_add(const Tensor& gradient, int dim, std::span<const std::int64_t> index, const Shape& shape) {
  const std::vector<double> values = gradient.to_vector<double>();
  std::vector<double> result(static_cast<std::size_t>(shape.numel()));
  auto next = values.begin();
  for_each_position(gradient.shape(), [&](Position at) {
    at[dim] = index[at[dim]];
    result[offset_of(at, shape.rank(), shape)] += *next++;
  });
  return tensor(std::move(result), shape);
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  const std::int64_t rows = a.size(0);
  const std::int64_t inner = a.size(1);
  const std::int64_t columns = b.size(1);
  const std::vector<double> left = a.to_vector<double>();
  const std::vector<double> right = b.to_vector<double>();
  std::vector<double> result(static_cast<std::size_t>(rows * columns));
  for (std::int64_t i = 0; i < rows; ++i) {
    for (std::int64_t k = 0; k < inner; ++k) {
      const double factor = left[i * inner + k];
      for (std::int64_t j = 0; j < columns; ++j) result[i * columns + j] += factor * right[k * columns + j];
    }
  }
  return tensor(std::move(result), {rows, columns});
}

}  // namespace hayate::test::plain
