// Bad data inside a kernel freezes training, and the next read says so.
#include <limits>
#include <string>
#include <thread>
#include <vector>

#include "execution/perceptron.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"

namespace hayate::test {

TEST_CASE("a label out of range freezes weights and optimizer state until it has been reported") {
  const auto finish = [](Perceptron& job) {
    manual_seed(2);
    job.step();
    return job.weights();
  };
  Perceptron clean;
  for (int step = 0; step < 2; ++step) clean.step();
  const std::vector<float> expected = finish(clean);

  Perceptron job;
  for (int step = 0; step < 2; ++step) job.step();
  const Tensor good_labels = job.labels;
  const std::int64_t bad = GENERATE(10, -1);
  job.labels = where(arange(32) == 20, bad, good_labels);
  job.step();
  job.labels = good_labels;
  job.step();

  CHECK_ERROR(job.weights(), "cross_entropy", "label " + std::to_string(bad), "[0, 10)", "at training step 3");
  CHECK(finish(job) == expected);
}

TEST_CASE("a bad label in evaluation is not blamed on a training step") {
  Perceptron job;
  job.step();
  const auto data = datasets::from_tensors(job.inputs, full({32}, 10));
  CHECK(error_of([&] { (void)nn::evaluate(job.model, data, nn::cross_entropy); }) ==
        "cross_entropy: label 10 is outside [0, 10)");
}

TEST_CASE("a hand-written update is frozen too") {
  Tensor weight = ones({3}).set_requires_grad();
  const Tensor checked = check_finite_loss(full({}, std::numeric_limits<double>::infinity()));
  {
    const NoGrad no_grad;
    weight -= 1;
  }
  CHECK_ERROR(synchronize(), "loss", "not finite");
  CHECK(weight.to_vector<float>() == std::vector<float>{1, 1, 1});
}

TEST_CASE("an index out of range is reported, and no memory is touched for it") {
  const Tensor x = ones({4, 100}).set_requires_grad();
  const Tensor index = tensor(std::vector<std::int64_t>{0, 1'000'000'000'000});
  CHECK_ERROR(x.index_select(0, index).sum().item<float>(), "index_select", "1000000000000", "[0, 4)");
  x.index_select(0, index).sum().backward();
  CHECK_ERROR(x.grad().sum().item<float>(), "index_select", "[0, 4)");
}

TEST_CASE("a fault stays with its thread, unless that ends without reading it") {
  const auto spoil = [] {
    const Tensor loss = nn::cross_entropy(zeros({1, 2}), full({1}, 7));
    flush();
  };
  spoil();
  std::string elsewhere;
  std::thread([&] { elsewhere = error_of([] { (void)ones({}).item<float>(); }); }).join();
  CHECK(elsewhere.empty());
  CHECK_ERROR(synchronize(), "label 7");

  std::thread(spoil).join();
  CHECK_ERROR(ones({}).item<float>(), "label 7");
  CHECK(ones({}).item<float>() == 1);
}

TEST_CASE("a fault follows its tensor to another thread, and still stands for its own") {
  const Tensor sound = ones({}) * 2;
  synchronize();
  const Tensor spoilt = ones({4}).index_select(0, full({1}, 9));
  if (GENERATE(false, true)) flush();
  std::vector<std::string> errors;
  std::thread([&] {
    errors.push_back(error_of([&] { (void)spoilt.item<float>(); }));
    errors.push_back(error_of([&] { (void)(spoilt + 1); }));
    errors.push_back(error_of([&] { (void)(sound + 1).item<float>(); }));
  }).join();
  const std::string expected = error_of([] { synchronize(); });
  CHECK_THAT(expected, Mentions({"index 9"}));
  CHECK(errors == std::vector<std::string>{expected, expected, ""});
}

}  // namespace hayate::test
