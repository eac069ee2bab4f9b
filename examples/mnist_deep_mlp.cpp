// The network of the Chainer example: 784 -> 1000 ReLU -> 1000 ReLU -> 10.
#include <cstdint>
#include <hayate/hayate.hpp>

#include "trainer/trainer.hpp"

namespace nn = hayate::nn;

// Weights are normal with sigma 1 / sqrt(in_features).
static nn::Dense lecun_dense(std::int64_t in_features, std::int64_t out_features) {
  nn::Dense dense{in_features, out_features};
  nn::init::kaiming_normal(dense.weight, {.nonlinearity = nn::init::Nonlinearity::linear});
  nn::init::zeros(dense.bias);
  return dense;
}

int main(int argc, char** argv) {
  const trainer::Recipe recipe{
      .summary = "Trains the Chainer example's network: two hidden layers of 1,000 units.",
      .dataset = "mnist",
      .epochs = 20,
      .batch_size = 100,
      .lr = 1e-3,
  };

  return trainer::run(argc, argv, recipe, [](const trainer::Job& job) {
    nn::Sequential model{
        nn::Flatten{}, lecun_dense(784, 1000), nn::ReLU{}, lecun_dense(1000, 1000), nn::ReLU{}, lecun_dense(1000, 10),
    };
    job.move_to_device(model);

    nn::Adam adam{model.parameters(), {.lr = job.lr}};
    return nn::fit(model, job.train, adam, nn::cross_entropy, job.fit_options);
  });
}
