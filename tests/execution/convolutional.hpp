// A small training job with a layer of each kind on images.
#pragma once

#include "hayate/hayate.hpp"

namespace hayate::test {

struct Convolutional {
  /// One epoch of augmented batches, the last of them short.
  void train() {
    for (const auto [x, y] : loader) step(x, y);
  }
  void step(const Tensor& x, const Tensor& y) {
    nn::cross_entropy(model(x), y).backward();
    sgd.step(average);
    cycle.step();
  }

  datasets::Loader loader{
      datasets::from_tensors(rand({42, 3, 8, 8}), randint(0, 10, {42}))
          .transformed({datasets::random_crop(8, {.padding = 1}), datasets::random_horizontal_flip(),
                        datasets::cutout(2), datasets::normalize({0.4, 0.5, 0.6}, {0.25})}),
      {.batch_size = 4, .shuffle = true}};
  nn::Sequential model{nn::Conv2d{3, 16, 3, {.padding = 1}},
                       nn::ReLU{},
                       nn::MaxPool2d{2},
                       nn::LocalResponseNorm{3},
                       nn::Conv2d{16, 16, 3, {.padding = 1}},
                       nn::BatchNorm2d{16},
                       nn::ReLU6{},
                       nn::AdaptiveAvgPool2d{1},
                       nn::Flatten{},
                       nn::Dense{16, 10}};
  nn::SGD sgd{model.parameters(), {.momentum = 0.9}};
  nn::OneCycleLR cycle{sgd, 0.05, 200};
  nn::MovingAverage average{model.parameters(), {.warm_up = true}};
};

}  // namespace hayate::test
