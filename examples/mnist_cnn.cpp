// The network of TensorFlow's "Deep MNIST": two 5 x 5 convolutions, each pooled, then 1,024 units with dropout.
#include <hayate/hayate.hpp>

#include "trainer/trainer.hpp"
#include "truncated.hpp"

namespace nn = hayate::nn;

int main(int argc, char** argv) {
  const trainer::Recipe recipe{
      .summary = "Trains TensorFlow's deep MNIST network: two convolutions and a hidden layer.",
      .dataset = "mnist",
      .steps = 5000,
      .batch_size = 50,
      .lr = 1e-4,
      .weight_uses = 4,
  };

  return trainer::run(argc, argv, recipe, [](const trainer::Job& job) {
    nn::Sequential model{
        truncated(nn::Conv2d{1, 32, 5, {.padding = 2}}, 0.1, 0.1),
        nn::ReLU{},
        nn::MaxPool2d{2},
        truncated(nn::Conv2d{32, 64, 5, {.padding = 2}}, 0.1, 0.1),
        nn::ReLU{},
        nn::MaxPool2d{2},
        nn::Flatten{},
        truncated(nn::Dense{64 * 7 * 7, 1024}, 0.1, 0.1),
        nn::ReLU{},
        nn::Dropout{0.5},
        truncated(nn::Dense{1024, job.classes}, 0.1, 0.1),
    };
    job.move_to_device(model);

    nn::Adam adam{model.parameters(), {.lr = job.lr}};
    // The tutorial holds out the first 5,000 images.
    return nn::fit(model, job.train.slice(-55'000), adam, nn::cross_entropy, job.fit_options);
  });
}
