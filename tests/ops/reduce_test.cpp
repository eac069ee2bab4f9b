#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hayate/core.hpp"
#include "ops/plain.hpp"
#include "ops/table/input.hpp"
#include "ops/trial.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

/// The first NaN, or else the first of the largest.
double position_of_largest(plain::Line line) {
  const auto first_nan = std::ranges::find_if(line, [](double value) { return std::isnan(value); });
  return static_cast<double>((first_nan != line.end() ? first_nan : std::ranges::max_element(line)) - line.begin());
}

double largest(plain::Line line) { return line[static_cast<std::size_t>(position_of_largest(line))]; }

std::vector<std::int64_t> dims_in(int mask, const Shape& shape) {
  std::vector<std::int64_t> dims;
  for (int dim = 0; dim < shape.rank(); ++dim) {
    if ((mask >> dim & 1) != 0) dims.push_back(dim);
  }
  return dims;
}

}  // namespace

TEST_CASE("sums and extrema over any dimensions equal plain loops") {
  for_each_trial(90, [](Trial& trial) {
    const Shape shape = trial.shape(trial.pick({500, 500, 100'000}));
    const DType dtype = trial.pick({float32, float32, float32, float64, int64, uint8, boolean});
    // Whole numbers, so that every order of adding is exact.
    const Tensor x = (trial.values(shape, 0.7).abs() * 100).to(int64).to(dtype);
    for (int round = 0; round < 3; ++round) {
      const auto dims = dims_in(static_cast<int>(trial.integer(1, (1 << shape.rank()) - 1)), shape);
      CAPTURE(shape, dtype, dims);
      CHECK(relative_error(x.sum(Dims(dims), true), plain::reduce(x, dims, plain::sum)) == 0);
      CHECK(relative_error(x.amax(Dims(dims), true), plain::reduce(x, dims, largest)) == 0);
      const auto smallest = [](plain::Line line) { return std::ranges::min(line); };
      CHECK(relative_error(x.amin(Dims(dims), true), plain::reduce(x, dims, smallest)) == 0);
    }
  });
}

TEST_CASE("the gradient of max() goes to a NaN, as PyTorch's does") {
  const Tensor x = tensor(std::vector<double>{1, nan, 3}).set_requires_grad();
  x.max().backward();
  CHECK(x.grad().to_vector<double>() == std::vector<double>{0, 1, 0});
}

TEST_CASE("along each dimension, extrema keep a NaN and their positions are the first") {
  for_each_trial(60, [](Trial& trial) {
    const Shape shape = trial.shape(trial.pick({500, 100'000}));
    const Tensor few_values = (trial.values(shape) * 20).to(int64).to(trial.pick({float32, float32, float64}));
    const Tensor x = where(trial.values(shape, trial.pick({0.0, 1e-4, 0.01})) != 0, nan, few_values);
    for (int dim = 0; dim < shape.rank(); ++dim) {
      CAPTURE(shape, x.dtype(), dim);
      const std::vector<std::int64_t> dims{dim};
      const Tensor peaks = plain::reduce(x, dims, largest);
      const Tensor positions = plain::reduce(x, dims, position_of_largest);
      CHECK(relative_error(x.amax(dim, true), peaks) == 0);
      CHECK(relative_error(-(-x).amin(dim, true), peaks) == 0);
      CHECK(relative_error(x.argmax(dim, true), positions) == 0);
      CHECK(relative_error((-x).argmin(dim, true), positions) == 0);
    }
    CHECK(x.argmax().item<double>() == position_of_largest(x.to_vector<double>()));
  });
}

TEST_CASE("sums, means and variances of very many values stay accurate in every layout") {
  // PyTorch is within this in all but the last layout. A running float32 total is off by 1e-5 to 1e-3.
  constexpr double tolerance = 1e-6;
  struct Layout {
    Shape shape;
    std::vector<std::int64_t> dims;
  };
  const std::vector<Layout> layouts{{{1'500'000}, {0}},  {{500'000, 3}, {0}},    {{3, 500'000}, {1}},
                                    {{20'000, 67}, {0}}, {{2, 300'000, 2}, {1}}, {{40'000, 3, 10}, {0, 2}}};
  Trial trial(0);
  for (const Layout& layout : layouts) {
    const ScopedThreads threads(trial.pick({1, 2, 3}));
    const Dims dims(layout.dims);
    const Tensor noise = trial.values(layout.shape);
    for (const double centre : {1.0, 1e4}) {
      CAPTURE(layout.shape, layout.dims, centre);
      const Tensor x = noise + centre;
      CHECK(relative_error(x.sum(dims, true), plain::reduce(x, layout.dims, plain::sum)) <= tolerance);
      CHECK(relative_error(x.mean(dims, true), plain::reduce(x, layout.dims, plain::mean)) <= tolerance);
      CHECK(relative_error(x.var(dims, {.keepdim = true}), plain::reduce(x, layout.dims, plain::var)) <= tolerance);
    }
    // With one value throughout, every rounding goes the same way.
    const Tensor means = full(layout.shape, 0.1).mean(dims);
    CHECK(relative_error(means, full(means.shape(), 0.1)) <= tolerance);
  }
}

TEST_CASE("sums count past where float32 and 32 bits stop") {
  constexpr std::int64_t count = (1 << 24) + (1 << 20);
  CHECK(ones({count}).sum().item<std::int64_t>() == count);
  CHECK(full({count}, 255, {uint8}).sum().item<std::int64_t>() == 255 * count);
}

}  // namespace hayate::test
