// Whole steps on the GPU, against the CPU's.
#include <algorithm>
#include <cstdint>
#include <future>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "cuda/gpu.hpp"
#include "execution/perceptron.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

// Rounding decides on which side of zero the nearest inputs of a ReLU fall, and one flip outweighs all other error. So
// the float64 run notes the samples that have one within 1e-5, and every run leaves those out.
class TwentySteps {
 public:
  struct Trained {
    Tensor losses;
    Tensor weights;
  };

  TwentySteps(std::vector<std::int64_t> widths, std::int64_t batch_size)
      : widths_(std::move(widths)), batch_size_(batch_size) {}

  Trained run(Device device, DType dtype) {
    manual_seed(3);
    nn::Sequential layers{nn::Dense{widths_[0], widths_[1]}};
    for (std::size_t i = 2; i < widths_.size(); ++i) layers.append(nn::Dense{widths_[i - 1], widths_[i]});
    layers.to(dtype);
    layers.to(device);
    nn::Adam adam{layers.parameters()};

    const datasets::Dataset data = datasets::by_name("sample").train.take(20 * batch_size_);
    std::vector<Tensor> losses;
    for (const auto [x, y] : datasets::Loader{data, {.batch_size = batch_size_, .shuffle = true, .device = device}}) {
      losses.push_back(loss_of(layers, x.flatten(1).to(dtype), y, losses.size()));
      losses.back().backward();
      adam.step();
    }
    return {joined(losses), joined(layers.parameters())};
  }

 private:
  Tensor loss_of(nn::Sequential& layers, Tensor x, const Tensor& labels, std::size_t step) {
    const bool is_first_run = step == kept_.size();
    if (is_first_run) kept_.push_back(full({batch_size_}, true));
    const std::size_t last = widths_.size() - 2;
    for (std::size_t i = 0; i < last; ++i) {
      x = layers.at<nn::Dense>(i)(x);
      if (is_first_run) kept_[step] = logical_and(kept_[step], x.detach().abs().amin(1) > 1e-5);
      x = dropout(relu(x), 0.2);
    }
    return (cross_entropy_per_sample(layers.at<nn::Dense>(last)(x), labels) * kept_[step].to(x.device())).mean();
  }

  static Tensor joined(const std::vector<Tensor>& tensors) {
    std::vector<double> all;
    for (const Tensor& each : tensors) std::ranges::copy(each.to_vector<double>(), std::back_inserter(all));
    return tensor(all);
  }

  std::vector<std::int64_t> widths_;
  std::int64_t batch_size_;
  std::vector<Tensor> kept_;  // by step
};

}  // namespace

TEST_CASE("twenty steps of each perceptron match the CPU's, with dropout", "[training][large]") {
  const bool is_deep = GENERATE(false, true);
  CAPTURE(is_deep);
  TwentySteps steps = is_deep ? TwentySteps({784, 1000, 1000, 10}, 100) : TwentySteps({784, 128, 10}, 32);
  const auto exact = steps.run({}, float64);
  const auto on_cpu = steps.run({}, float32);
  const auto on_gpu = steps.run(gpu(), float32);
  CHECK(relative_error(on_gpu.losses, exact.losses) <= allowed_error(relative_error(on_cpu.losses, exact.losses)));
  CHECK(relative_error(on_gpu.weights, exact.weights) <= allowed_error(relative_error(on_cpu.weights, exact.weights)));
}

TEST_CASE("a replayed graph, with Adam and a changing rate, gives the weights of plain steps", "[training][products]") {
  const auto weights_of = [](Device device, bool replays) {
    Perceptron job(40);
    job.move_to(device);
    for (int step = 0; step < 8; ++step) {
      std::optional<Profiler> profiler;  // Under one, each kernel is launched by itself.
      if (!replays) profiler.emplace();
      job.adam.set_lr(0.01 / (step + 1));
      job.step();
    }
    return tensor(job.weights());
  };
  const Tensor replayed = weights_of(gpu(), true);
  CHECK(relative_error(replayed, weights_of({}, true)) < 1e-5);
  in_each_order([&] { CHECK(identical(replayed, weights_of(gpu(), false))); });
}

TEST_CASE("fit and evaluate give the CPU's results with every layer and optimizer", "[training][products]") {
  const bool uses_adam = GENERATE(false, true);
  const auto results_on = [&](Device device) {
    manual_seed(4);
    const auto data = datasets::from_tensors(randn({45, 3, 5}), randint(0, 4, {45}));
    nn::Sequential model{
        nn::Flatten{}, nn::Dense{15, 70}, nn::ReLU{}, nn::Dropout{0.3}, nn::Dense{70, 4, {.bias = false}},
        nn::Softmax{}};
    model.to(device);
    nn::Adam adam{model.parameters(), {.lr = 0.01, .weight_decay = 0.01}};
    nn::SGD sgd{model.parameters(), {.lr = 0.1, .momentum = 0.9, .weight_decay = 0.01}};
    const nn::History history =
        nn::fit(model, data, uses_adam ? static_cast<nn::Optimizer&>(adam) : sgd, nn::cross_entropy,
                {.epochs = 3, .batch_size = 8, .validation = data, .verbosity = nn::Verbosity::silent});
    const nn::EpochResult& last = history.epochs.back();
    return std::vector{last.train.loss, last.train.accuracy, last.validation.value().loss,
                       last.validation.value().accuracy};
  };
  in_each_order([&] { CHECK(relative_error(results_on(gpu()), results_on({})) < 1e-5); });
}

TEST_CASE("a model and its optimizer move to the GPU and back in mid-training", "[training]") {
  const auto weights_via = [](Device device) {
    Perceptron job(40);
    for (const Device place : {Device{}, device, Device{}}) {
      job.move_to(place);
      job.step();
    }
    return tensor(job.weights());
  };
  CHECK(relative_error(weights_via(gpu()), weights_via({})) < 1e-5);
}

TEST_CASE("a bad label under a replayed graph freezes training at its step", "[training][products]") {
  const auto weights_after = [](bool has_bad_step) {
    Perceptron job(40);
    job.move_to(gpu());
    for (int step = 0; step < 4; ++step) job.step();
    if (has_bad_step) {
      const Tensor good_labels = job.labels;
      job.labels = full({32}, 10).to(gpu());
      job.step();
      job.labels = good_labels;
      job.step();
      CHECK_ERROR(job.weights(), "label 10", "at training step 5");
    }
    manual_seed(2);
    job.step();
    return job.weights();
  };
  in_each_order([&] { CHECK(weights_after(true) == weights_after(false)); });
}

TEST_CASE("threads serve one model on the GPU", "[training][products]") {
  Perceptron job(40);
  job.move_to(gpu());
  job.model.eval();
  const auto serve = [&] {
    const NoGrad no_grad;
    std::vector<float> outputs;
    for (int request = 0; request < 10; ++request) outputs = job.model(job.inputs).to_vector<float>();
    return outputs;
  };
  std::vector<std::future<std::vector<float>>> answers(3);
  for (auto& answer : answers) answer = std::async(std::launch::async, serve);
  for (auto& answer : answers) CHECK(answer.get() == serve());
}

TEST_CASE("the host runs far ahead of the GPU without overwriting what it has yet to read", "[training]") {
  constexpr int runs = 3000;  // several times round the ring of frames
  Tensor total = full({}, 0, {.device = gpu()});
  for (int run = 1; run <= runs; ++run) {
    for (int i = 0; i < 15 * (run % 5); ++i) total += run;
    flush();
  }
  std::int64_t expected = 0;
  for (int run = 1; run <= runs; ++run) expected += std::int64_t{15} * (run % 5) * run;
  CHECK(total.item<std::int64_t>() == expected);
}

TEST_CASE("a second GPU has its own memory, and tensors cross to it", "[training]") {
  const Tensor first = arange(100, {.device = gpu()}) * 2;
  if (cuda_status().gpus.size() > 1) {
    const Tensor second = first.to(Device::cuda(1)) + 1;
    CHECK_ERROR(first + second, "cuda:0", "cuda:1");
    CHECK(identical(second.to(gpu()) - first, full({100}, 1)));
  }
  CHECK_ERROR(first.to(Device::cuda(200)), "cuda:200", "CUDA", "no such GPU");
}

}  // namespace hayate::test
