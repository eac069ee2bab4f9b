#include <cmath>
#include <hayate/hayate.hpp>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

nn::Parameter scalar(double value) { return nn::Parameter{full({}, value, {.dtype = float64})}; }

double step_with_gradient(nn::Optimizer& optimizer, const Tensor& parameter, double gradient) {
  (parameter * gradient).backward();
  optimizer.step();
  return parameter.item<double>();
}

TEST_CASE("SGD passes on its momentum and weight decay") {
  const nn::Parameter w = scalar(1);
  nn::SGD sgd{{w}, {.lr = 0.1, .momentum = 0.5, .weight_decay = 0.25}};
  CHECK_THAT(step_with_gradient(sgd, w, 2), WithinAbs(1 - 0.1 * 2.25, 1e-12));
  CHECK_THAT(step_with_gradient(sgd, w, 2), WithinAbs(0.775 - 0.1 * (0.5 * 2.25 + 2 + 0.25 * 0.775), 1e-12));
  CHECK(sgd.steps() == 2);
}

TEST_CASE("Adam passes on its options") {
  const nn::Parameter w = scalar(1);
  nn::Adam adam{{w}, {.lr = 0.1, .beta1 = 0.5, .beta2 = 0.75, .eps = 1}};
  CHECK_THAT(step_with_gradient(adam, w, 4), WithinAbs(1 - 0.1 * 4 / (4 + 1), 1e-12));
  const double mean = 1 / (1 - 0.25);
  const double mean_square = 3 / (1 - 0.5625);
  CHECK_THAT(step_with_gradient(adam, w, 0), WithinAbs(0.92 - 0.1 * mean / (std::sqrt(mean_square) + 1), 1e-12));
}

TEMPLATE_TEST_CASE("An optimizer", "", nn::SGD, nn::Adam) {
  // With a constant gradient of 1, both move by the learning rate.
  const nn::Parameter w = scalar(1);
  const nn::Parameter unused = scalar(1);
  TestType optimizer{{w, unused, w}, {.lr = 0.25}};

  SECTION("leaves no initialisation for the first step") { CHECK(execution_stats().pending_ops == 0); }
  SECTION("updates a shared parameter once") {
    CHECK(optimizer.parameters().size() == 2);
    CHECK_THAT(step_with_gradient(optimizer, w, 1), WithinAbs(0.75, 1e-6));
  }
  SECTION("skips a parameter that has no gradient, state and all") {
    step_with_gradient(optimizer, w, 1);
    CHECK(unused.item<double>() == 1);
    CHECK_THAT(step_with_gradient(optimizer, unused, 1), WithinAbs(0.75, 1e-6));
    CHECK_THAT(w.item<double>(), WithinAbs(0.75, 1e-6));
  }
  SECTION("consumes the gradient") {
    step_with_gradient(optimizer, w, 1);
    CHECK_FALSE(w.has_grad());
    CHECK_ERROR(w.grad(), "step");
  }
  SECTION("drops gradients on request") {
    (w * 100).backward();
    optimizer.zero_grad();
    optimizer.step();
    CHECK(w.item<double>() == 1);
  }
  SECTION("follows a new learning rate with no new plan") {
    for (int step = 0; step < 3; ++step) step_with_gradient(optimizer, w, 1);
    const std::int64_t misses = execution_stats().plan_misses;
    optimizer.set_lr(0.125);
    CHECK(optimizer.lr() == 0.125);
    CHECK_THAT(step_with_gradient(optimizer, w, 1), WithinAbs(0.125, 1e-6));
    CHECK(execution_stats().plan_misses == misses);
  }
  SECTION("refuses what cannot work") {
    CHECK_ERROR(optimizer.set_lr(-1), "lr", "-1");
    CHECK_ERROR((TestType{{w}, {.lr = NAN}}), "lr", "nan");
    CHECK_ERROR((TestType{{w}, {.weight_decay = -1}}), "weight_decay", "-1");
    CHECK_ERROR(TestType{std::vector<Tensor>{}}, "no parameters", "members()");
    CHECK_ERROR((TestType{{w, Tensor{}}, {}}), "parameter 1", "undefined");
    CHECK_ERROR((TestType{{w * 2}, {}}), "parameter 0", "leaf");
  }
  SECTION("can be moved") {
    TestType moved = std::move(optimizer);
    CHECK_THAT(step_with_gradient(moved, w, 1), WithinAbs(0.75, 1e-6));
  }
}

TEST_CASE("Each optimizer checks its own options") {
  const nn::Parameter w = scalar(1);
  CHECK_ERROR((nn::SGD{{w}, {.momentum = -0.5}}), "sgd", "momentum", "-0.5");
  CHECK_ERROR((nn::Adam{{w}, {.beta1 = 1}}), "adam", "beta1");
  CHECK_ERROR((nn::Adam{{w}, {.beta2 = -0.5}}), "adam", "beta2");
  CHECK_ERROR((nn::Adam{{w}, {.eps = INFINITY}}), "adam", "eps");
}

TEST_CASE("An optimizer follows its model to another dtype") {
  nn::Dense dense{1, 1, {.bias = false}};
  nn::init::constant(dense.weight, 1);
  nn::SGD sgd{dense.parameters(), {.lr = 0.25, .momentum = 0.5}};
  for (const DType dtype : {float32, float64}) {
    dense.to(dtype);
    dense(ones({1, 1}, {.dtype = dtype})).sum().backward();
    sgd.step();
  }
  CHECK(identical(dense.weight, tensor<double>({1 - 0.25 - 0.25 * 1.5}, {1, 1})));
}

TEST_CASE("Gradients accumulated over unequal micro-batches are those of the joined batch") {
  const Tensor x = randn({7, 6});
  const Tensor y = randint(0, 3, {7});
  const auto weights_after = [&](const std::vector<std::int64_t>& ends) {
    manual_seed(1);
    nn::Sequential model{nn::Dense{6, 5}, nn::ReLU{}, nn::Dense{5, 3}};
    nn::SGD sgd{model.parameters(), {.lr = 1}};
    std::int64_t start = 0;
    for (const std::int64_t end : ends) {
      const Tensor logits = model(x.slice(0, start, end));
      (nn::cross_entropy(logits, y.slice(0, start, end), {.reduction = nn::Reduction::sum}) / 7).backward();
      start = end;
    }
    sgd.step();
    return model.parameters();
  };

  const std::vector<Tensor> joined = weights_after({7});
  const std::vector<Tensor> accumulated = weights_after({4, 6, 7});
  for (std::size_t i = 0; i < joined.size(); ++i) CHECK(relative_error(accumulated[i], joined[i]) < 1e-5);
}

}  // namespace
}  // namespace hayate::test
