// Trains on the bundled sample and saves the weights, both of which must work from a moved prefix.
#include <hayate/hayate.hpp>
#include <iostream>
#include <string>

namespace nn = hayate::nn;

// At namespace scope, it is destroyed after main() has returned and the thread's own state is gone.
static nn::Sequential model{nn::Flatten{}, nn::Dense{784, 64}, nn::ReLU{}, nn::Dropout{0.1}, nn::Dense{64, 10}};

int main(int /*argc*/, char** argv) {
  const auto [train, test] = hayate::datasets::sample();
  nn::Adam adam{model.parameters(), {.lr = 2e-3}};
  nn::fit(model, train, adam, nn::cross_entropy, {.epochs = 3, .batch_size = 50});
  const std::string weights = std::string(argv[0]) + ".safetensors";
  nn::save(model, weights);
  nn::load(model, weights);
  std::cout << "accuracy " << nn::evaluate(model, test, nn::cross_entropy).accuracy << '\n';
}
