#include <cmath>
#include <hayate/hayate.hpp>
#include <vector>

#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

// Each step takes one from the weight.
struct Descent {
  void record_gradient() const { weight.sum().backward(); }

  nn::Parameter weight{full({1}, 8.0)};
  nn::SGD sgd{{weight}, {.lr = 1}};
};

TEST_CASE("A moving average starts at the weights, and takes in each step's new ones") {
  const bool is_within_step = GENERATE(true, false);
  Descent job;
  nn::MovingAverage average{{job.weight, job.weight}, {.decay = 0.75}};
  for (int step = 0; step < 2; ++step) {
    job.record_gradient();
    is_within_step ? job.sgd.step(average) : job.sgd.step();
    if (!is_within_step) average.update();
  }
  CHECK(average.updates() == 2);
  average.swap();
  CHECK(job.weight.item<double>() == (8 * 0.75 + 7 * 0.25) * 0.75 + 6 * 0.25);
  average.swap();
  CHECK(job.weight.item<double>() == 6);
  CHECK(job.weight.requires_grad());
}

TEST_CASE("A moving average's warm-up is TensorFlow's, up to the decay") {
  Descent job;
  nn::MovingAverage average{{job.weight}, {.decay = 0.2, .warm_up = true}};
  double expected = 8;
  for (const double decay : {1.0 / 10, 2.0 / 11, 0.2}) {
    job.record_gradient();
    job.sgd.step(average);
    expected = decay * expected + (1 - decay) * job.weight.item<double>();
  }
  average.swap();
  CHECK_THAT(job.weight.item<double>(), WithinRel(expected, 1e-6));
}

TEST_CASE("A moving average follows its weights to another dtype") {
  Descent job;
  nn::MovingAverage average{{job.weight}, {.decay = 0.5}};
  job.weight.move_to(float64);
  job.record_gradient();
  job.sgd.step(average);
  average.swap();
  CHECK(identical(job.weight, tensor<double>({7.5})));
}

TEST_CASE("A step is refused while the averages are swapped in, and changes nothing") {
  Descent job;
  nn::MovingAverage average{{job.weight}, {.decay = 0.5}};
  job.record_gradient();
  job.sgd.step(average);
  average.swap();
  job.record_gradient();
  CHECK_ERROR(job.sgd.step(average), "moving_average", "swap()");
  CHECK(job.weight.item<double>() == 7.5);
  CHECK(job.sgd.steps() == 1);
}

TEST_CASE("A moving average refuses what cannot work") {
  const Descent job;
  CHECK_ERROR((nn::MovingAverage{{job.weight}, {.decay = 1.5}}), "moving_average", "1.5");
  CHECK_ERROR((nn::MovingAverage{{job.weight}, {.decay = NAN}}), "moving_average", "nan");
  CHECK_ERROR(nn::MovingAverage{std::vector<Tensor>{}}, "moving_average", "no parameters");
}

}  // namespace
}  // namespace hayate::test
