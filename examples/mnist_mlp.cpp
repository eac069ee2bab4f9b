// The network of the Keras tutorial: 784 -> 128 ReLU -> dropout 0.2 -> 10.
#include <cstdint>
#include <hayate/hayate.hpp>

#include "trainer/trainer.hpp"

namespace nn = hayate::nn;

static nn::Dense glorot_dense(std::int64_t in_features, std::int64_t out_features) {
  nn::Dense dense{in_features, out_features};
  nn::init::xavier_uniform(dense.weight);
  nn::init::zeros(dense.bias);
  return dense;
}

int main(int argc, char** argv) {
  std::int64_t width = 128;
  bool second_softmax = false;
  const trainer::Recipe recipe{
      .summary = "Trains the Keras tutorial's network: one hidden layer, with dropout.",
      .dataset = "mnist",
      .epochs = 5,
      .batch_size = 32,
      .lr = 1e-3,
      .sizes = {{"--width", &width, "Units in the hidden layer"}},
      .switches = {{"--second-softmax", &second_softmax, "End in a softmax, which the loss repeats, as published"}},
  };

  return trainer::run(argc, argv, recipe, [&](const trainer::Job& job) {
    nn::Sequential model{nn::Flatten{}, glorot_dense(784, width), nn::ReLU{}, nn::Dropout{0.2},
                         glorot_dense(width, 10)};
    if (second_softmax) model.append(nn::Softmax{});
    job.move_to_device(model);

    nn::Adam adam{model.parameters(), {.lr = job.lr, .eps = 1e-7}};
    return nn::fit(model, job.train, adam, nn::cross_entropy, job.fit_options);
  });
}
