// Products choose among kernels by size, layout and density, so these trials vary all three.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "hayate/core.hpp"
#include "ops/plain.hpp"
#include "ops/table/input.hpp"
#include "ops/trial.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"

namespace hayate::test {
namespace {

constexpr double tolerance = 1e-5;

struct Sizes {
  std::int64_t rows;
  std::int64_t inner;
  std::int64_t columns;
};

Sizes pick_sizes(Trial& trial, std::int64_t least = 0) {
  const auto size = [&] { return trial.chance(0.07) ? 512 + trial.size(600) : std::max(trial.size(300), least); };
  return {size(), size(), size()};
}

double pick_density(Trial& trial) { return trial.pick({0.0, 0.02, 0.2, 0.2, 0.5, 0.8, 1.0, 1.0}); }

Tensor leaf(const Tensor& value) { return value.detach().set_requires_grad(); }

Tensor with_element(const Tensor& x, std::int64_t index, double value) {
  std::vector<float> values = x.to_vector<float>();
  values[index] = static_cast<float>(value);
  return tensor(std::move(values), x.shape());
}

Tensor poisoned(Trial& trial, const Tensor& x) {
  const std::int64_t index = trial.pick<std::int64_t>({0, x.numel() - 1, trial.integer(0, x.numel() - 1)});
  return with_element(x, index, trial.pick({nan, inf, -inf}));
}

Tensor plain_linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  const Tensor product = plain::matmul(x, plain::transpose(weight));
  return plain::map(product, bias, product.shape(), [](double a, double b) { return a + b; });
}

}  // namespace

TEST_CASE("matmul and its gradients equal the plain product") {
  for_each_trial(150, [](Trial& trial) {
    const auto [rows, inner, columns] = pick_sizes(trial);
    const DType dtype = trial.chance(0.15) ? float64 : float32;
    const bool flip_a = trial.chance(0.4);
    const bool flip_b = trial.chance(0.4);
    const Tensor a = trial.values({rows, inner}, pick_density(trial));
    const Tensor b = trial.values({inner, columns}, pick_density(trial));
    const Tensor gradient = trial.values({rows, columns}, pick_density(trial));
    CAPTURE(rows, inner, columns, dtype, flip_a, flip_b);

    const auto flipped = [](const Tensor& x, bool flip) { return flip ? plain::transpose(x) : x; };
    const Tensor stored_a = leaf(flipped(a, flip_a).to(dtype));
    const Tensor stored_b = leaf(flipped(b, flip_b).to(dtype));
    const Tensor product = matmul(flip_a ? stored_a.t() : stored_a, flip_b ? stored_b.t() : stored_b);
    product.backward(gradient.to(dtype));

    const double allowed = dtype == float64 ? 1e-13 : tolerance;
    CHECK(relative_error(product, plain::matmul(a, b)) <= allowed);
    CHECK(relative_error(flipped(stored_a.grad(), flip_a), plain::matmul(gradient, plain::transpose(b))) <= allowed);
    CHECK(relative_error(flipped(stored_b.grad(), flip_b), plain::matmul(plain::transpose(a), gradient)) <= allowed);
  });
}

TEST_CASE("a weight gives the plain results before and after it is packed, and reads back unchanged") {
  for_each_trial(90, [](Trial& trial) {
    const Sizes sizes = pick_sizes(trial);
    const Tensor values = trial.values({sizes.columns, sizes.inner});
    Tensor weight = leaf(values);
    Tensor bias = leaf(trial.values({sizes.columns}));
    for (const std::int64_t rows : {sizes.rows, trial.size(40)}) {
      const Tensor x = trial.values({rows, sizes.inner}, pick_density(trial)).set_requires_grad(trial.chance(0.6));
      const Tensor gradient = trial.values({rows, sizes.columns}, pick_density(trial));
      CAPTURE(rows, sizes.inner, sizes.columns, x.requires_grad());
      const Tensor y = linear(x, weight, bias);
      y.backward(gradient);

      const Tensor by_column = plain::transpose(gradient);
      CHECK(relative_error(y, plain_linear(x, values, bias)) <= tolerance);
      CHECK(relative_error(weight.grad(), plain::matmul(by_column, x)) <= tolerance);
      CHECK(relative_error(bias.grad().unsqueeze(1), plain::matmul(by_column, ones({rows, 1}))) <= tolerance);
      if (x.requires_grad()) CHECK(relative_error(x.grad(), plain::matmul(gradient, values)) <= tolerance);
      weight.zero_grad();
      bias.zero_grad();
    }
    CHECK(identical(weight, values));
    CHECK(identical(weight.t() + 1, values.t() + 1));
  });
}

TEST_CASE("skipping zeros loses no NaN of an optimizer's state") {
  Tensor weight = randn({64, 64}).set_requires_grad();
  const Tensor zero_rows = zeros({32, 64});
  SgdState state;
  for (const double scale : {1.0, nan}) {
    synchronize();
    (linear(ones({4, 64}), weight) * scale).sum().backward();
    sgd_update(weight, state, {.momentum = 0.9});
    if (scale == 1) state.momentum_buffer = weight.detach();
  }
  synchronize();
  CHECK(isnan(linear(zero_rows, state.momentum_buffer)).all().item<bool>());
}

TEST_CASE("skipping zeros loses no NaN or infinity of the other operand") {
  for_each_trial(90, [](Trial& trial) {
    const auto [rows, inner, columns] = pick_sizes(trial, 1);
    const double density = trial.pick({0.0, 0.05, 0.3});
    const int bad = trial.pick({0, 1, 2});
    const auto operand = [&](int which, const Shape& shape) {
      return which == bad ? poisoned(trial, trial.values(shape, trial.pick({density, 1.0})))
                          : trial.values(shape, density);
    };
    const Tensor x = leaf(operand(0, {rows, inner}));
    const Tensor weight = leaf(operand(1, {columns, inner}));
    const Tensor gradient = operand(2, {rows, columns});
    CAPTURE(rows, inner, columns, density, bad);

    const Tensor expected = plain::matmul(x, plain::transpose(weight));
    CHECK(relative_error(linear(x, weight), expected) <= tolerance);
    const Tensor again = linear(x, weight);
    again.backward(gradient);
    CHECK(relative_error(again, expected) <= tolerance);
    CHECK(relative_error(x.grad(), plain::matmul(gradient, weight)) <= tolerance);
    CHECK(relative_error(weight.grad(), plain::matmul(plain::transpose(gradient), x)) <= tolerance);
  });
}

TEST_CASE("a weight that stops being finite is no longer skipped") {
  Trial trial(0);
  const Tensor x = trial.values({32, 200}, 0.1);
  Tensor weight = leaf(trial.values({130, 200}));
  linear(x, weight).backward(ones({32, 130}));
  SgdState state;
  sgd_update(weight, state, {});
  finish_step(1);

  SECTION("by assignment") {
    const NoGrad no_grad;
    weight.assign(with_element(weight, 12'345, inf));
  }
  SECTION("by an update from a stored gradient") {
    weight.set_grad(with_element(zeros_like(weight), 12'345, nan));
    sgd_update(weight, state, {});
  }
  SECTION("by an update that overflows") {
    linear(x, weight).backward(full({32, 130}, 1e20));
    sgd_update(weight, state, {.lr = 1e30});
  }
  finish_step(2);
  CHECK(isnan(linear(zeros_like(x), weight)).any().item<bool>());
}

TEST_CASE("training steps of any sizes agree with the same steps in float64") {
  for_each_trial(60, [](Trial& trial) {
    const Sizes sizes = pick_sizes(trial, 1);
    const std::int64_t classes = trial.pick<std::int64_t>({2, 10, 17, 70});
    const bool adam = trial.chance(0.5);
    const double momentum = trial.pick({0.0, 0.9});
    const double weight_decay = trial.pick({0.0, 0.1});
    const double p = trial.pick({0.0, 0.3});
    const Tensor x = trial.values({sizes.rows, sizes.inner}, pick_density(trial));
    const Tensor labels = trial.indices(sizes.rows, classes);
    const std::vector start{trial.values({sizes.columns, sizes.inner}) / std::sqrt(sizes.inner),
                            trial.values({sizes.columns}),
                            trial.values({classes, sizes.columns}) / std::sqrt(sizes.columns), trial.values({classes})};
    CAPTURE(sizes.rows, sizes.inner, sizes.columns, classes, adam, momentum, weight_decay, p);

    const auto train = [&](DType dtype) {
      std::vector<Tensor> w;
      w.reserve(start.size());
      for (const Tensor& value : start) w.push_back(leaf(value.to(dtype)));
      std::vector<AdamState> adam_states(w.size());
      std::vector<SgdState> sgd_states(w.size());
      const Tensor inputs = x.to(dtype);
      manual_seed(0);
      for (int step = 1; step <= 3; ++step) {
        cross_entropy_per_sample(linear(dropout(relu(linear(inputs, w[0], w[1])), p), w[2], w[3]), labels)
            .mean()
            .backward();
        for (std::size_t i = 0; i < w.size(); ++i) {
          // A large epsilon keeps Adam from magnifying the rounding of gradients near zero.
          if (adam) adam_update(w[i], adam_states[i], {.lr = 0.01, .eps = 1e-3, .weight_decay = weight_decay});
          if (!adam) sgd_update(w[i], sgd_states[i], {.lr = 0.1, .momentum = momentum, .weight_decay = weight_decay});
        }
        finish_step(step);
      }
      return w;
    };
    const std::vector<Tensor> actual = train(float32);
    const std::vector<Tensor> expected = train(float64);
    for (std::size_t i = 0; i < start.size(); ++i) {
      CAPTURE(i);
      CHECK(relative_error(actual[i], expected[i]) <= tolerance);
    }
  });
}

}  // namespace hayate::test
