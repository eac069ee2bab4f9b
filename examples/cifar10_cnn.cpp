// The network of TensorFlow's CIFAR-10 tutorial, with its augmentation, weight penalty and averaged weights.
#include <hayate/hayate.hpp>

#include "trainer/step_log.hpp"
#include "trainer/trainer.hpp"
#include "truncated.hpp"

namespace data = hayate::datasets;
namespace nn = hayate::nn;
using hayate::Tensor;

int main(int argc, char** argv) {
  const trainer::Recipe recipe{
      .summary = "Trains TensorFlow's CIFAR-10 network: two normalised convolutions and two hidden layers.",
      .dataset = "cifar10",
      .images = trainer::Images::cifar,
      .steps = 10'000,
      .batch_size = 128,
      .lr = 0.1,
      .weight_uses = 17,
  };

  return trainer::run(argc, argv, recipe, [](const trainer::Job& job) {
    const nn::MaxPool2d pool{3, {.stride = 2, .ceil_mode = true}};
    const nn::LocalResponseNorm norm{9, {.alpha = 0.001}};
    const nn::ReLU relu;
    const nn::Conv2d conv1 = truncated(nn::Conv2d{3, 64, 5, {.padding = 2}}, 0.05, 0);
    const nn::Conv2d conv2 = truncated(nn::Conv2d{64, 64, 5, {.padding = 2}}, 0.05, 0.1);
    const nn::Dense dense1 = truncated(nn::Dense{64 * 6 * 6, 384}, 0.04, 0.1);
    const nn::Dense dense2 = truncated(nn::Dense{384, 192}, 0.04, 0.1);
    const nn::Dense head = truncated(nn::Dense{192, job.classes}, 1.0 / 192, 0);
    nn::Sequential model{conv1, relu,          pool,   norm, conv2,  relu, norm,
                         pool,  nn::Flatten{}, dense1, relu, dense2, relu, head};
    job.move_to_device(model);

    const auto loss = [&](const Tensor& logits, const Tensor& labels) {
      const Tensor squares = dense1.weight.square().sum() + dense2.weight.square().sum();
      return nn::cross_entropy(logits, labels) + 0.004 / 2 * squares;
    };
    const data::Dataset train = job.train.transformed({data::random_crop(24), data::random_horizontal_flip(),
                                                       data::random_brightness(63.0 / 255),
                                                       data::random_contrast(0.2, 1.8), data::standardize()});

    nn::SGD sgd{model.parameters(), {.lr = job.lr}};
    nn::MovingAverage average{model.parameters(), {.decay = 0.9999, .warm_up = true}};
    nn::FitOptions options = job.fit_options;
    options.average = &average;
    options.validation = job.test.transformed({data::center_crop(24), data::standardize()});
    options.on_step_end = trainer::StepLog{10, options.on_step_end};
    options.verbosity = nn::Verbosity::epochs;
    nn::History history = nn::fit(model, train, sgd, loss, options);
    average.swap();  // So that --save writes the weights that were tested.
    return history;
  });
}
