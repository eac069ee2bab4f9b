// A nine-layer residual network, written as a module of one's own and trained in one short cycle of SGD.
#include <cstdint>
#include <hayate/hayate.hpp>

#include "trainer/trainer.hpp"

namespace data = hayate::datasets;
namespace nn = hayate::nn;
using hayate::Tensor;

// It pools before it normalises, which leaves a quarter of the values to normalise.
struct Unit : nn::Module {
  Unit(std::int64_t in, std::int64_t out) : conv{in, out, 3, {.padding = 1, .bias = false}}, norm{out} {}

  Tensor forward(const Tensor& x) override { return relu(norm(pools ? max_pool2d(conv(x), 2) : conv(x))); }
  void members(nn::Visitor& visit) override {
    visit("conv", conv);
    visit("norm", norm);
  }

  nn::Conv2d conv;
  nn::BatchNorm2d norm;
  bool pools = false;
};

static Unit halving(std::int64_t in, std::int64_t out) {
  Unit unit{in, out};
  unit.pools = true;
  return unit;
}

struct Residual : nn::Module {
  explicit Residual(std::int64_t width) : first{width, width}, second{width, width} {}

  Tensor forward(const Tensor& x) override { return x + second(first(x)); }
  void members(nn::Visitor& visit) override {
    visit("first", first);
    visit("second", second);
  }

  Unit first;
  Unit second;
};

int main(int argc, char** argv) {
  std::int64_t w = 32;
  const trainer::Recipe recipe{
      .summary = "Trains a small residual network with batch normalisation, on a one-cycle schedule.",
      .dataset = "cifar10",
      .images = trainer::Images::cifar,
      .epochs = 3,
      .batch_size = 128,
      .lr = 0.2,
      .weight_uses = 58,
      .sizes = {{"--width", &w, "Channels in the first layer; the last has eight times as many"}},
  };

  return trainer::run(argc, argv, recipe, [&](const trainer::Job& job) {
    nn::Sequential model{
        Unit{3, w},      halving(w, 2 * w), Residual{2 * w}, halving(2 * w, 4 * w),        halving(4 * w, 8 * w),
        Residual{8 * w}, nn::MaxPool2d{4},  nn::Flatten{},   nn::Dense{8 * w, job.classes}};
    job.move_to_device(model);

    // Small logits let the rate be high from the start.
    const auto loss = [](const Tensor& scores, const Tensor& labels) { return nn::cross_entropy(scores / 8, labels); };
    const data::Transform centre = data::normalize({0.47}, {0.25});
    const data::Dataset train =
        job.train.transformed({centre, data::random_crop(32, {.padding = 2}), data::random_horizontal_flip()});

    nn::SGD sgd{model.parameters(), {.momentum = 0.9, .weight_decay = 5e-4}};
    nn::OneCycleLR cycle{
        sgd, job.lr, job.total_steps(train), {.pct_start = 0.25, .anneal_strategy = nn::Anneal::linear}};
    nn::FitOptions options = job.fit_options;
    options.scheduler = &cycle;
    options.validation = job.test.transformed({centre});
    return nn::fit(model, train, sgd, loss, options);
  });
}
