// Twenty steps of each convolutional trainer's network and recipe, augmentation included, against PyTorch's from
// ../oracle/make_conv_training_fixture.py. Nothing is read until the end, so each step runs as one plan.
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "hayate/hayate.hpp"
#include "images/subject.hpp"
#include "support/compare.hpp"
#include "support/errors.hpp"
#include "support/fixture.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

constexpr std::int64_t samples = 500;

using Results = std::map<std::string, Tensor>;

/// Three grey images of the sample, with their faint pixels zeroed, make the channels of one.
datasets::Dataset sample_with(std::int64_t channels) {
  const auto [images, labels] = datasets::sample().train.batch(0, 3 * samples);
  return datasets::from_tensors((images * (images > 0.25)).reshape({samples, 3, 28, 28}).slice(1, 0, channels),
                                labels.slice(0, 0, 3 * samples, 3));
}

struct Job {
  void start(nn::Module& model) const {
    manual_seed(1);
    const NoGrad no_grad;
    for (auto [name, parameter] : model.named_parameters()) {
      const Shape shape = parameter.shape();
      const Tensor centred = rand(shape) - 0.5;
      parameter.assign(shape.rank() > 1 ? centred * (3 / std::sqrt(shape.product(1, shape.rank())))
                                        : centred / 8 + (name.ends_with("weight") ? 1 : 0));
    }
    model.to(device);
  }

  /// Takes a step on each row of `batches`, and returns the losses and the model's state.
  Results train(nn::Module& model, const datasets::Dataset& data, const nn::LossFunction& loss,
                const std::function<void()>& update) {
    const datasets::Dataset placed = data.to(device);
    const Tensor rows = batches.to(placed.storage_device());
    flush();
    std::vector<Tensor> losses;
    const auto take_step = [&] {
      {
        const auto [images, labels] = placed.batch(rows[std::ssize(losses)]);
        losses.push_back(loss(model(images), labels));
      }
      losses.back().backward();
      update();
    };
    kernels = kernel_names(take_step);
    while (std::ssize(losses) < rows.size(0)) take_step();
    std::vector<float> values;
    values.reserve(losses.size());
    for (const Tensor& each : losses) values.push_back(each.item<float>());
    Results results{{"losses", tensor(values)}};
    for (const auto& [name, value] : nn::state_dict(model)) results[name] = value.detach();
    return results;
  }

  std::int64_t width;
  Device device;
  Tensor batches;
  std::string kernels{};  ///< Of the first step.
};

Results mnist_cnn(Job& job) {
  const std::int64_t w = job.width;
  nn::Sequential model{nn::Conv2d{1, w, 5, {.padding = 2}},
                       nn::ReLU{},
                       nn::MaxPool2d{2},
                       nn::Conv2d{w, 2 * w, 5, {.padding = 2}},
                       nn::ReLU{},
                       nn::MaxPool2d{2},
                       nn::Flatten{},
                       nn::Dense{2 * w * 7 * 7, 32 * w},
                       nn::ReLU{},
                       nn::Dropout{0.5},
                       nn::Dense{32 * w, 10}};
  job.start(model);
  nn::Adam adam{model.parameters(), {.lr = 1e-4}};
  return job.train(model, sample_with(1), nn::cross_entropy, [&] { adam.step(); });
}

Results cifar10_cnn(Job& job) {
  const std::int64_t w = job.width;
  const nn::MaxPool2d pool{3, {.stride = 2, .ceil_mode = true}};
  const nn::LocalResponseNorm norm{9, {.alpha = 0.001}};
  const nn::ReLU relu;
  const nn::Conv2d conv1{3, w, 5, {.padding = 2}};
  const nn::Conv2d conv2{w, w, 5, {.padding = 2}};
  const nn::Dense dense1{w * 6 * 6, 6 * w};
  const nn::Dense dense2{6 * w, 3 * w};
  nn::Sequential model{conv1, relu,          pool,   norm, conv2,  relu, norm,
                       pool,  nn::Flatten{}, dense1, relu, dense2, relu, nn::Dense{3 * w, 10}};
  job.start(model);

  const auto loss = [&](const Tensor& logits, const Tensor& labels) {
    return nn::cross_entropy(logits, labels) +
           0.004 / 2 * (dense1.weight.square().sum() + dense2.weight.square().sum());
  };
  const datasets::Dataset data = sample_with(3).transformed(
      {datasets::pad(2), datasets::random_crop(24), datasets::random_horizontal_flip(),
       datasets::random_brightness(63.0 / 255), datasets::random_contrast(0.2, 1.8), datasets::standardize()});
  nn::SGD sgd{model.parameters(), {.lr = 0.1}};
  nn::MovingAverage average{model.parameters(), {.decay = 0.9999, .warm_up = true}};
  Results results = job.train(model, data, loss, [&] { sgd.step(average); });
  average.swap();
  for (const auto& [name, value] : model.named_parameters()) results["averaged " + name] = value.detach();
  return results;
}

nn::Sequential unit(std::int64_t in, std::int64_t out, bool pools = false) {
  nn::Sequential layers{nn::Conv2d{in, out, 3, {.padding = 1, .bias = false}}};
  if (pools) layers.append(nn::MaxPool2d{2});
  layers.append(nn::BatchNorm2d{out});
  layers.append(nn::ReLU{});
  return layers;
}

struct Residual : nn::Module {
  explicit Residual(std::int64_t width) : first(unit(width, width)), second(unit(width, width)) {}

  Tensor forward(const Tensor& x) override { return x + second(first(x)); }
  void members(nn::Visitor& visit) override {
    visit("first", first);
    visit("second", second);
  }

  nn::Sequential first;
  nn::Sequential second;
};

Results cifar10_resnet(Job& job) {
  const std::int64_t w = job.width;
  nn::Sequential model{
      unit(3, w),      unit(w, 2 * w, true), Residual{2 * w}, unit(2 * w, 4 * w, true), unit(4 * w, 8 * w, true),
      Residual{8 * w}, nn::MaxPool2d{4},     nn::Flatten{},   nn::Dense{8 * w, 10}};
  job.start(model);

  const auto loss = [](const Tensor& scores, const Tensor& labels) { return nn::cross_entropy(scores / 8, labels); };
  const datasets::Dataset data =
      sample_with(3).transformed({datasets::pad(2), datasets::normalize({0.47}, {0.25}),
                                  datasets::random_crop(32, {.padding = 2}), datasets::random_horizontal_flip()});
  nn::SGD sgd{model.parameters(), {.momentum = 0.9, .weight_decay = 5e-4}};
  nn::OneCycleLR cycle{sgd, 0.02, job.batches.size(0), {.pct_start = 0.25, .anneal_strategy = nn::Anneal::linear}};
  return job.train(model, data, loss, [&] {
    sgd.step();
    cycle.step();
  });
}

void check_matches_pytorch(const std::string& name, Results (*recipe)(Job&), std::int64_t wide, std::int64_t narrow) {
  const std::int64_t width = GENERATE_COPY(take(by_pace(2, 1, 1), values({narrow, wide})));
  const References expected = read_fixture("conv_training").at(name + " of width " + std::to_string(width));
  const Tensor batches = tensor(expected.at("rows").values, expected.at("rows").shape).to(int64);
  const bool uses_winograd = GENERATE(false, true);
  CAPTURE(width, uses_winograd);
  const ScopedThreads threads(2);

  with_algorithm(uses_winograd ? "winograd" : "auto", [&] {
    set_allow_winograd(uses_winograd);
    Job job{width, subject().device, batches};
    const Results actual = recipe(job);
    CHECK(Mentions({"by Winograd"}).match(job.kernels) == uses_winograd);
    REQUIRE(actual.size() + 1 == expected.size());
    const Tensor losses = actual.at("losses");
    CHECK((losses - tensor(expected.at("losses").values)).abs().max().item<double>() <= 1e-3);
    if (!subject().device.is_cpu()) {
      job.device = {};
      CHECK((losses - recipe(job).at("losses")).abs().max().item<double>() <= 1e-3);
    }
    set_allow_winograd(true);
    if (uses_winograd) return;
    for (const auto& [what, value] : actual) {
      const Reference& reference = expected.at(what);
      CAPTURE(what, reference.pytorch_error);
      CHECK(reference.error_of(value) <= allowed_error(reference.pytorch_error));
    }
  });
}

}  // namespace

TEST_CASE("mnist_cnn matches PyTorch", "[trainers]") { check_matches_pytorch("mnist_cnn", mnist_cnn, 32, 2); }

TEST_CASE("cifar10_cnn matches PyTorch", "[trainers]") { check_matches_pytorch("cifar10_cnn", cifar10_cnn, 64, 4); }

TEST_CASE("cifar10_resnet matches PyTorch", "[trainers]") {
  check_matches_pytorch("cifar10_resnet", cifar10_resnet, 8, 1);
}

}  // namespace hayate::test
