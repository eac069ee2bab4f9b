// Whole steps on the GPU, against the CPU's.
#include <algorithm>
#include <cstdint>
#include <future>
#include <iterator>
#include <optional>
#include <vector>

#include "cuda/gpu.hpp"
#include "execution/perceptron.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"

namespace hayate::test {
namespace {

struct Trained {
  Tensor losses;
  Tensor weights;
};

Trained twenty_steps(bool is_deep, Device device, DType dtype) {
  manual_seed(3);
  nn::Sequential model =
      is_deep ? nn::Sequential{nn::Flatten{}, nn::Dense{784, 1000}, nn::ReLU{},         nn::Dense{1000, 1000},
                               nn::ReLU{},    nn::Dropout{0.2},     nn::Dense{1000, 10}}
              : nn::Sequential{nn::Flatten{}, nn::Dense{784, 128}, nn::ReLU{}, nn::Dropout{0.2}, nn::Dense{128, 10}};
  model.to(dtype);
  model.to(device);
  nn::Adam adam{model.parameters()};
  const std::int64_t batch_size = is_deep ? 100 : 32;
  const datasets::Dataset data = datasets::by_name("sample").train.take(20 * batch_size);

  std::vector<Tensor> losses;
  for (const auto [x, y] : datasets::Loader{data, {.batch_size = batch_size, .shuffle = true, .device = device}}) {
    const Tensor loss = nn::cross_entropy(model(x.to(dtype)), y);
    loss.backward();
    adam.step();
    losses.push_back(loss.detach());
  }
  std::vector<double> loss_values;
  std::ranges::transform(losses, std::back_inserter(loss_values), &Tensor::item<double>);
  std::vector<double> weights;
  for (const Tensor& parameter : model.parameters())
    std::ranges::copy(parameter.to_vector<double>(), std::back_inserter(weights));
  return {tensor(loss_values), tensor(weights)};
}

}  // namespace

TEST_CASE("twenty steps of each perceptron match the CPU's, with dropout", "[training][large]") {
  const bool is_deep = GENERATE(false, true);
  CAPTURE(is_deep);
  const Trained exact = twenty_steps(is_deep, {}, float64);
  const Trained on_cpu = twenty_steps(is_deep, {}, float32);
  const Trained on_gpu = twenty_steps(is_deep, gpu(), float32);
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
