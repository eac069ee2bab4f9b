// A seeded program of ops, gradients, updates, reads and assignments.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include "hayate/core.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"

namespace hayate::test {

/// Every tensor is square, so any can meet any other, and every result is squashed, so none blows up. Each choice is a
/// statement of its own, since C++ leaves the order of operands open.
class RandomProgram {
 public:
  explicit RandomProgram(std::uint32_t seed, Device device = {}) : random_(seed), there_{.device = device} {
    manual_seed(seed);
    constexpr std::array sides{1, 3, 16, 20, 50, 70, 130};
    side_ = sides[below(sides.size())];
    for (Parameter& parameter : parameters_)
      parameter.value = (randn({side_, side_}, there_) / side_).set_requires_grad();
    bias_ = zeros({side_}, there_).set_requires_grad();
    for (Tensor& held : held_) held = relu(randn({side_, side_}, there_));
  }

  // Everything that the program reads, in order.
  std::vector<std::vector<double>> run() {
    for (int statement = 0; statement < 40; ++statement) run_statement();
    for (const Tensor& held : held_) read(held);
    for (const Parameter& parameter : parameters_) read(parameter.value);
    read(bias_);
    return std::move(reads_);
  }

 private:
  struct Parameter {
    Tensor value;
    AdamState adam;
    SgdState sgd;
  };

  std::size_t below(std::size_t limit) { return random_() % limit; }
  Tensor& some_held() { return held_[below(held_.size())]; }
  Parameter& some_parameter() { return parameters_[below(parameters_.size())]; }
  void read(const Tensor& tensor) { reads_.push_back(tensor.to_vector<double>()); }

  void run_statement() {
    switch (below(10)) {
      case 0:
        return read(below(2) == 0 ? some_held() : some_parameter().value);
      case 1:
      case 2: {
        const Tensor value = expression(3).detach();
        some_held() = value;
        return;
      }
      case 3: {
        const Tensor snapshot = some_parameter().value.detach();
        const bool as_view = below(2) == 0;
        some_held() = as_view ? snapshot.flatten().reshape({side_, side_}) : snapshot;
        return;
      }
      case 4: {
        const NoGrad no_grad;
        const Tensor value = expression(1);
        (below(2) == 0 ? some_held() : some_parameter().value).assign(value);
        return;
      }
      case 5:
      case 6:
        return differentiate();
      default:
        differentiate();
        return update();
    }
  }

  void differentiate() {
    const Tensor loss = expression(3).square().mean() + bias_.sum() / 100;
    if (below(4) == 0) read(loss);
    loss.backward();
    if (const Tensor& value = some_parameter().value; below(4) == 0 && value.has_grad()) some_held() = value.grad();
  }

  // A large epsilon keeps Adam from turning the rounding of a tiny gradient into a whole step.
  void update() {
    for (Parameter& parameter : parameters_) {
      if (!parameter.value.has_grad()) continue;
      if (below(2) == 0) {
        adam_update(parameter.value, parameter.adam,
                    {.lr = 0.01, .eps = 1e-2, .weight_decay = below(2) == 0 ? 0 : 0.1});
      } else {
        sgd_update(parameter.value, parameter.sgd, {.lr = 0.1, .momentum = below(2) == 0 ? 0 : 0.9});
      }
    }
    SgdState none;
    sgd_update(bias_, none, {.lr = 0.1});
    if (below(4) != 0) flush();
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  Tensor expression(int depth) {
    if (depth == 0) return below(3) == 0 ? some_parameter().value : some_held();
    const Tensor x = expression(depth - 1);
    const std::size_t choice = below(14);
    const Tensor y = choice < 5 ? some_parameter().value : expression(static_cast<int>(below(depth)));
    const Tensor result = combine(choice, x, y);
    if (below(12) == 0) some_held() = result.detach();
    return below(3) == 0 && choice > 8 ? result : tanh(result);
  }

  [[nodiscard]] Tensor combine(std::size_t choice, const Tensor& x, const Tensor& y) const {
    const double scale = 1.0 / static_cast<double>(side_);
    switch (choice) {
      case 0:
      case 1:
        return relu(linear(x, y, bias_) * scale).square();
      case 2:
        return matmul(x, y) * scale;
      case 3:
        return matmul(x, y.t()).t() * scale;
      case 4:
        return matmul(y, x) * scale;
      case 5:
        return matmul(x.t(), y) * scale + x;
      case 6:
        return x * y + x.t();
      case 7:
        return x - y.mean(0) + y.mean(1, true);
      case 8:
        return dropout(x, 0.3) + y;
      case 9:
        return softmax(x, 0) * y;
      case 10:
        return x.flatten().reshape({side_, side_}) * y;
      case 11:
        return x.slice(0, side_ / 2, side_ / 2 + 1) * y.select(1, 0).unsqueeze(1);
      case 12:
        return x.index_select(0, randint(0, side_, {side_}, there_));
      default:
        return (x.to(float64) * 0.5 + ones({side_, side_}, there_) * y.mean() * 0.5).to(float32);
    }
  }

  std::mt19937 random_;
  TensorOptions there_;
  std::int64_t side_;
  std::array<Parameter, 3> parameters_;
  Tensor bias_;
  std::array<Tensor, 4> held_;
  std::vector<std::vector<double>> reads_;
};

inline void require_same_reads(const std::vector<std::vector<double>>& actual,
                               const std::vector<std::vector<double>>& expected) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t read = 0; read < actual.size(); ++read) {
    CAPTURE(read);
    // Values this small have been through denormals, which only some kernels flush.
    const auto is_tiny = [](double value) { return std::abs(value) < 1e-30; };
    if (std::ranges::all_of(actual[read], is_tiny) && std::ranges::all_of(expected[read], is_tiny)) continue;
    REQUIRE(relative_error(actual[read], expected[read]) < 1e-4);
  }
}

}  // namespace hayate::test
