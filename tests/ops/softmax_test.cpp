#include <cmath>
#include <cstdint>
#include <numbers>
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

Tensor plain_log_softmax(const Tensor& x, int dim) {
  const Tensor totals = plain::reduce(x, std::vector<std::int64_t>{dim}, plain::logsumexp);
  return plain::map(x, totals, x.shape(), [](double value, double total) { return value - total; });
}

Tensor row(const std::vector<double>& values, DType dtype) { return tensor(values).to(dtype).unsqueeze(0); }

}  // namespace

TEST_CASE("softmax and log_softmax along any dimension equal plain loops") {
  for_each_trial(60, [](Trial& trial) {
    const Shape shape = trial.shape(trial.pick({500, 50'000}));
    const int dim = trial.dim_of(shape);
    const Tensor x = trial.values(shape) * 5 + trial.pick({0, -1000, 1000});
    CAPTURE(shape, dim);
    const Tensor expected = plain_log_softmax(x, dim);
    CHECK(relative_error(x.log_softmax(dim), expected) <= tolerance);
    CHECK(relative_error(x.softmax(dim), plain::map(expected, std::exp)) <= tolerance);
  });
}

TEST_CASE("cross-entropy and its gradient equal plain loops") {
  for_each_trial(60, [](Trial& trial) {
    const std::int64_t batch = 2 + trial.size(300);
    const std::int64_t classes = 2 + trial.size(trial.pick({20, 300}));
    CAPTURE(batch, classes);
    const Tensor logits = (trial.values({batch, classes}) * 5).set_requires_grad();
    const Tensor labels = trial.indices(batch, classes);
    const Tensor weights = trial.values({batch});
    const Tensor losses = cross_entropy_per_sample(logits, labels);
    losses.backward(weights);

    const Tensor logs = plain_log_softmax(logits, 1);
    const Tensor is_label = (labels.unsqueeze(1) == arange(classes)).to(float64);
    CHECK(relative_error(losses, -(logs * is_label).sum(1)) <= tolerance);
    CHECK(relative_error(logits.grad(), (plain::map(logs, std::exp) - is_label) * weights.unsqueeze(1)) <= tolerance);
  });
}

TEST_CASE("cross-entropy of two logits of 1e8 is log 2") {
  const DType dtype = GENERATE(float32, float64);
  const Tensor target = GENERATE(true, false) ? zeros({1}, {int64}) : row({1, 0}, dtype);
  const Tensor logits = row({1e8, 1e8}, dtype).set_requires_grad();
  const Tensor loss = cross_entropy_per_sample(logits, target).mean();
  loss.backward();
  CHECK_THAT(loss.item<double>(), WithinAbs(std::numbers::ln2, 1e-6));
  CHECK(relative_error(logits.grad(), row({-0.5, 0.5}, float64)) <= 1e-6);
}

TEST_CASE("a logit of -inf with probability 0 adds nothing to the cross-entropy") {
  const DType dtype = GENERATE(float32, float64);
  const Tensor logits = row({0, 0, -inf}, dtype).set_requires_grad();
  const Tensor loss = cross_entropy_per_sample(logits, row({1, 0, 0}, dtype)).mean();
  loss.backward();
  CHECK_THAT(loss.item<double>(), WithinAbs(std::numbers::ln2, 1e-6));
  CHECK(relative_error(logits.grad(), row({-0.5, 0.5, 0}, float64)) <= 1e-6);
}

}  // namespace hayate::test
