#include "ops/table_checks.hpp"

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/fixture.hpp"

namespace hayate::test {
namespace {

constexpr double float64_tolerance = 1e-11;  // The fixtures hold 13 digits.
constexpr double difference_step = 1e-6;
constexpr double difference_tolerance = 1e-6;

std::string input_name(std::size_t position) { return {static_cast<char>('a' + position)}; }

Case in_float64(Case inputs) {
  for (Input& input : inputs) {
    if (input.dtype == float32) input.dtype = float64;
  }
  return inputs;
}

std::vector<Tensor> make_leaves(const Case& inputs, Device device) {
  std::vector<Tensor> leaves = make_tensors(inputs, device);
  for (Tensor& leaf : leaves) leaf.set_requires_grad(is_floating(leaf.dtype()));
  return leaves;
}

Tensor call(const Op& op, const std::vector<Tensor>& inputs) {
  manual_seed(table_seed);
  return op(inputs);
}

/// The gradient that backward() starts from. It is made as a fourth input would be.
Tensor gradient_for(const Tensor& result) { return make_tensor({result.shape(), result.dtype()}, 3, result.device()); }

/// `precise` says whether the whole computation could be done in float64.
void check_values(const Tensor& actual, const Reference& expected, bool precise) {
  double allowed = 0;
  if (is_floating(actual.dtype())) {
    allowed = precise && actual.dtype() == float64 ? float64_tolerance : allowed_error(expected.pytorch_error);
  }
  INFO(actual << "\nPyTorch: " << expected.shape << ' ' << Catch::Detail::stringify(expected.values));
  CHECK(expected.error_of(actual) <= allowed);
}

/// Returns the result's dtype.
DType check_case(const Op& op, const Case& inputs, const References& expected, Device device) {
  const std::vector<Tensor> leaves = make_leaves(inputs, device);
  const Tensor result = call(op, leaves);
  const bool precise = result.dtype() == float64;
  check_values(result, expected.at("result"), precise);
  if (expected.size() == 1) return result.dtype();

  result.backward(gradient_for(result));
  for (std::size_t position = 0; position < leaves.size(); ++position) {
    const std::string name = input_name(position);
    INFO("gradient of " << name);
    CHECK(leaves[position].has_grad() == expected.contains(name));
    if (!expected.contains(name)) continue;
    CHECK(leaves[position].grad().dtype() == leaves[position].dtype());
    check_values(leaves[position].grad(), expected.at(name), precise);
  }
  return result.dtype();
}

/// Small, and away from kinks, poles and saturation.
bool suits_differences(const Input& input) {
  const bool smooth = input.fill == Fill::mixed || input.fill == Fill::positive;
  return input.shape.numel() <= 61 && (smooth || !is_floating(input.dtype));
}

std::vector<double> central_differences(const Op& op, std::vector<Tensor> inputs, std::size_t position,
                                        const std::vector<double>& weights) {
  const NoGrad no_grad;
  const Tensor input = inputs[position];
  const auto moved_by = [&](std::size_t index, double step) {
    std::vector<double> values = input.to_vector<double>();
    values[index] += step;
    inputs[position] = tensor(values, input.shape()).to(input.device());
    return call(op, inputs).to_vector<double>();
  };
  std::vector<double> gradient(static_cast<std::size_t>(input.numel()));
  for (std::size_t index = 0; index < gradient.size(); ++index) {
    const std::vector<double> above = moved_by(index, difference_step);
    const std::vector<double> below = moved_by(index, -difference_step);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      gradient[index] += weights[i] * (above[i] - below[i]) / (2 * difference_step);
    }
  }
  return gradient;
}

void check_differences(const Op& op, const Case& inputs, Device device) {
  const std::vector<Tensor> leaves = make_leaves(inputs, device);
  const Tensor result = call(op, leaves);
  if (result.dtype() != float64 || !isfinite(result).all().item<bool>()) return;
  const Tensor weights = gradient_for(result);
  result.backward(weights);
  for (std::size_t position = 0; position < leaves.size(); ++position) {
    if (!leaves[position].requires_grad()) continue;
    const std::vector<double> gradient = leaves[position].grad().to_vector<double>();
    const std::vector<double> differences = central_differences(op, leaves, position, weights.to_vector<double>());
    CAPTURE(position, gradient, differences);
    CHECK(relative_error(gradient, differences) <= difference_tolerance);
  }
}

}  // namespace

void check_against_pytorch(const Family& family, Device device) {
  const auto fixture = read_fixture(family.name);
  for (const Op& op : family.ops) {
    for (const Case& inputs : op.checked) {
      const std::string description = describe(op, inputs);
      INFO(description);
      if (!fixture.contains(description)) FAIL("The fixture lacks this case; docs/testing.md says how to remake it.");
      const References& expected = fixture.at(description);
      if (expected.empty()) {
        const std::vector<Tensor> tensors = make_tensors(inputs, device);
        CHECK_THROWS_AS(op(tensors), Error);
        continue;
      }
      try {
        CHECK(std::string(to_string(check_case(op, inputs, expected, device))) == expected.at("result").dtype);
        INFO("in float64");
        check_case(op, in_float64(inputs), expected, device);
      } catch (const Error& error) {
        FAIL_CHECK(error.what());
      }
    }
  }
}

void check_against_finite_differences(const Family& family, Device device) {
  const auto fixture = read_fixture(family.name);
  for (const Op& op : family.ops) {
    for (const Case& inputs : op.checked) {
      const std::string description = describe(op, inputs);
      INFO(description);
      const bool differentiable = fixture.at(description).size() > 1;
      if (differentiable && std::ranges::all_of(inputs, suits_differences)) {
        check_differences(op, in_float64(inputs), device);
      }
    }
  }
}

}  // namespace hayate::test
