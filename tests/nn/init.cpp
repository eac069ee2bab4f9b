#include <cmath>
#include <hayate/hayate.hpp>

#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

namespace init = nn::init;

struct Weights {
  static constexpr double fan_in = 50 * 9;
  static constexpr double fan_out = 200 * 9;

  Weights() { manual_seed(1); }

  // With 90,000 values, both tolerances are over four standard errors.
  void check_moments(double mean, double std) const {
    CHECK_THAT(weight.mean().item<double>(), WithinAbs(mean, 0.015 * std));
    CHECK_THAT(weight.var().sqrt().item<double>(), WithinRel(std, 0.01));
  }
  void check_bounds(double low, double high) const {
    const double gap = 0.001 * (high - low);
    CHECK_THAT(weight.min().item<double>(), WithinAbs(low + gap, 1.001 * gap));
    CHECK_THAT(weight.max().item<double>(), WithinAbs(high - gap, 1.001 * gap));
  }
  void check_uniform(double low, double high) const {
    check_moments((low + high) / 2, (high - low) / std::sqrt(12));
    check_bounds(low, high);
  }
  void check_normal(double mean, double std) const {
    check_moments(mean, std);
    CHECK_THAT(((weight - mean).abs() < std).to(float64).mean().item<double>(), WithinAbs(0.6827, 0.007));
  }

  nn::Parameter weight{zeros({200, 50, 3, 3})};
};

TEST_CASE_METHOD(Weights, "An initialiser writes into the slot, which stays a leaf") {
  const Tensor handle = weight;
  init::constant(weight, 0.25);
  CHECK(identical(handle, full(weight.shape(), 0.25)));
  init::zeros(weight);
  CHECK(identical(handle, zeros(weight.shape())));
  CHECK(weight.is_leaf());
  CHECK(weight.requires_grad());
}

TEST_CASE_METHOD(Weights, "uniform and normal") {
  weight.move_to(GENERATE(float32, float64));
  init::uniform(weight, -1, 3);
  check_uniform(-1, 3);
  init::normal(weight, {.mean = 2, .std = 0.5});
  check_normal(2, 0.5);
}

TEST_CASE_METHOD(Weights, "trunc_normal draws again, and does not clamp") {
  init::trunc_normal(weight, {.std = 0.1, .a = -0.2, .b = 0.2});
  check_bounds(-0.2, 0.2);
  check_moments(0, 0.1 * 0.87963);  // Clamping would give 0.959.
}

TEST_CASE_METHOD(Weights, "xavier scales by both fans") {
  const double bound = std::sqrt(6 / (fan_in + fan_out));
  init::xavier_uniform(weight);
  check_uniform(-bound, bound);
  init::xavier_normal(weight, 3);
  check_normal(0, 3 * std::sqrt(2 / (fan_in + fan_out)));
}

TEST_CASE_METHOD(Weights, "kaiming scales by one fan and the nonlinearity's gain") {
  init::kaiming_uniform(weight, {.a = std::sqrt(5)});
  check_uniform(-1 / std::sqrt(fan_in), 1 / std::sqrt(fan_in));
  init::kaiming_normal(weight);
  check_normal(0, std::sqrt(2 / fan_in));
  init::kaiming_normal(weight, {.mode = init::FanMode::fan_out, .nonlinearity = init::Nonlinearity::relu});
  check_normal(0, std::sqrt(2 / fan_out));
  init::kaiming_normal(weight, {.nonlinearity = init::Nonlinearity::linear});
  check_normal(0, 1 / std::sqrt(fan_in));
  init::kaiming_normal(weight, {.nonlinearity = init::Nonlinearity::tanh});
  check_normal(0, 5 / (3 * std::sqrt(fan_in)));
}

TEST_CASE("A seed fixes a model's first weights") {
  const auto weights_for = [](std::uint64_t seed) -> Tensor {
    manual_seed(seed);
    return nn::Dense{5, 5}.weight;
  };
  CHECK(identical(weights_for(1), weights_for(1)));
  CHECK_FALSE(identical(weights_for(1), weights_for(2)));
}

TEST_CASE("Initialisers refuse what cannot work") {
  Tensor vector = zeros({3});
  Tensor integers = zeros({3, 3}, {.dtype = int64});
  CHECK_ERROR(init::xavier_uniform(vector), "xavier_uniform", "[3]");
  CHECK_ERROR(init::kaiming_normal(vector), "kaiming_normal", "[3]");
  CHECK_ERROR(init::uniform(integers), "uniform", "int64");
  CHECK_ERROR(init::uniform(vector, 2, 1), "uniform", "2 and 1");
  CHECK_ERROR(init::normal(vector, {.std = -1}), "normal", "-1");
  CHECK_ERROR(init::trunc_normal(vector, {.a = 1, .b = -1}), "trunc_normal", "[1, -1]");
  CHECK_ERROR(init::trunc_normal(vector, {.a = 10, .b = 11}), "trunc_normal", "[10, 11]");
}

}  // namespace
}  // namespace hayate::test
