#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "hayate/core.hpp"
#include "ops/plain.hpp"
#include "ops/trial.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"

namespace hayate::test {
namespace {

using In = const Tensor&;

struct Link {
  Tensor (*ours)(In, In);
  double (*plain)(double, double);
};

// Each is continuous in `x`, so rounding cannot send the two sides down different branches.
constexpr std::array<Link, 9> links{{
    {[](In x, In y) { return x + y; }, [](double x, double y) { return x + y; }},
    {[](In x, In y) { return y - x; }, [](double x, double y) { return y - x; }},
    {[](In x, In y) { return x * y + 0.25; }, [](double x, double y) { return x * y + 0.25; }},
    {[](In x, In y) { return x / (y.abs() + 1); }, [](double x, double y) { return x / (std::abs(y) + 1); }},
    {[](In x, In y) { return maximum(x, y); }, [](double x, double y) { return std::max(x, y); }},
    {[](In x, In y) { return relu(x) - y; }, [](double x, double y) { return std::max(x, 0.0) - y; }},
    {[](In x, In y) { return tanh(x) * exp(y); }, [](double x, double y) { return std::tanh(x) * std::exp(y); }},
    {[](In x, In y) { return where(y > 0, x, -y); }, [](double x, double y) { return y > 0 ? x : -y; }},
    {[](In x, In y) { return x + (y * 4).to(int64); }, [](double x, double y) { return x + std::trunc(y * 4); }},
}};

/// `shape` with some sizes set to 1 and some leading dimensions dropped.
Shape broadcasting_to(Trial& trial, const Shape& shape) {
  Shape part;
  for (int dim = trial.chance(0.3) ? trial.dim_of(shape) + 1 : 0; dim < shape.rank(); ++dim) {
    part.push_back(trial.chance(0.3) ? 1 : shape[dim]);
  }
  return part;
}

double worst_relative_error(const Tensor& actual, const Tensor& expected) {
  return ((actual - expected) / expected).abs().max().item<double>();
}

}  // namespace

TEST_CASE("chains of broadcasting ops equal plain loops") {
  for_each_trial(150, [](Trial& trial) {
    const Shape shape = trial.shape(trial.pick({300, 300, 5000, 100'000}));
    const DType dtype = trial.pick({float32, float32, float64});
    CAPTURE(shape, dtype);
    Tensor actual = trial.values(broadcasting_to(trial, shape)).to(dtype);
    Tensor expected = actual.to(float64);
    // The plain side reads values, which would cut our chain short, so it runs afterwards.
    std::vector<std::pair<Link, Tensor>> chain;
    for (std::int64_t length = trial.integer(1, 8); length > 0; --length) {
      const Link link = links.at(trial.integer(0, links.size() - 1));
      chain.emplace_back(link, trial.values(broadcasting_to(trial, shape)));
      actual = link.ours(actual, chain.back().second.to(dtype));
    }
    actual = actual.expand(shape);
    for (const auto& [link, operand] : chain) expected = plain::map(expected, operand, shape, link.plain);
    CHECK(relative_error(actual, expected) <= (dtype == float32 ? 1e-5 : 1e-13));
  });
}

TEST_CASE("the gradient of a broadcast operand adds up over its copies") {
  for_each_trial(60, [](Trial& trial) {
    const Shape shape = trial.shape(trial.pick({300, 100'000}));
    const Tensor part = trial.values(broadcasting_to(trial, shape)).set_requires_grad();
    const Tensor whole = trial.values(shape).abs();
    const Tensor gradient = trial.values(shape).abs();
    CAPTURE(shape, part.shape());
    (part * whole).backward(gradient);

    std::vector<std::int64_t> copied;
    for (int dim = 0; dim < shape.rank(); ++dim) {
      const int from_end = dim - shape.rank();
      if (-from_end > part.dim() || part.size(from_end) == 1) copied.push_back(dim);
    }
    const Tensor terms = plain::map(whole, gradient, shape, [](double a, double b) { return a * b; });
    CHECK(relative_error(part.grad(), plain::reduce(terms, copied, plain::sum).reshape(part.shape())) <= 1e-5);
  });
}

TEST_CASE("each element of a float32 function is within a few units in the last place") {
  constexpr double tolerance = 4 * std::numeric_limits<float>::epsilon();
  Trial trial(0);
  const Tensor unit = trial.values({20'000});
  const Tensor magnitudes = plain::map(unit, [](double x) { return std::exp(80 * x); }).to(float32);
  const auto check = [&](std::string_view name, Tensor (*ours)(In), double (*exact)(double), const Tensor& x) {
    CAPTURE(name);
    CHECK(worst_relative_error(ours(x), plain::map(x, exact)) <= tolerance);
  };
  for (const double scale : {1e-4, 1.0, 80.0}) {
    CAPTURE(scale);
    check("exp", exp, std::exp, unit * scale);
    check("tanh", tanh, std::tanh, unit * scale);
    check("sin", sin, std::sin, unit * scale);
    check("cos", cos, std::cos, unit * scale);
  }
  check("sin", sin, std::sin, magnitudes);
  check("cos", cos, std::cos, magnitudes);
  check("tanh", tanh, std::tanh, magnitudes);
  check("sqrt", sqrt, std::sqrt, magnitudes);
  check("log", log, std::log, magnitudes);
  check("log", log, std::log, 1 + unit / 2);
}

TEST_CASE("int64 stays exact beyond 2^53") {
  constexpr std::int64_t big = (std::int64_t{1} << 60) + 1;
  const Tensor x = tensor(std::vector<std::int64_t>{big, big + 1, -big});
  CHECK((x * 3 - big).to_vector<std::int64_t>() == std::vector<std::int64_t>{2 * big, 2 * big + 3, -4 * big});
  CHECK((x == big).to_vector<bool>() == std::vector{true, false, false});
  CHECK(x.sum().item<std::int64_t>() == big + 1);
  CHECK(x.argmax().item<int>() == 1);
  CHECK(full({}, big).item<std::int64_t>() == big);
}

TEST_CASE("uint8 compares with numbers outside its range") {
  const Tensor bytes = tensor(std::vector<std::uint8_t>{0, 44, 255});
  CHECK((bytes < 300).all().item<bool>());
  CHECK((bytes > -1).all().item<bool>());
}

}  // namespace hayate::test
