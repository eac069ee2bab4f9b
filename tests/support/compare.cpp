#include "support/compare.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace hayate::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

}  // namespace

double relative_error(std::span<const double> actual, std::span<const double> expected) {
  if (actual.size() != expected.size()) return infinity;
  double squared_error = 0;
  double squared_norm = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::isfinite(actual[i]) && std::isfinite(expected[i])) {
      squared_error += (actual[i] - expected[i]) * (actual[i] - expected[i]);
      squared_norm += expected[i] * expected[i];
    } else if (!same(actual[i], expected[i])) {
      return infinity;
    }
  }
  return std::sqrt(squared_norm > 0 ? squared_error / squared_norm : squared_error);
}

double relative_error(const Tensor& actual, const Tensor& expected) {
  if (actual.shape() != expected.shape()) return infinity;
  return relative_error(actual.to_vector<double>(), expected.to_vector<double>());
}

bool identical(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape() || a.dtype() != b.dtype()) return false;
  if (!is_floating(a.dtype())) return a.to_vector<std::int64_t>() == b.to_vector<std::int64_t>();
  return std::ranges::equal(a.to_vector<double>(), b.to_vector<double>(), same);
}

double allowed_error(double pytorch_error) { return std::max(3 * pytorch_error, 1e-5); }

}  // namespace hayate::test
