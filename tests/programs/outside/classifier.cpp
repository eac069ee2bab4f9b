// Trains on the bundled sample, which must work from a moved prefix.
#include <hayate/hayate.hpp>
#include <iostream>

namespace nn = hayate::nn;

// At namespace scope, it is destroyed after main() has returned and the thread's own state is gone.
static nn::Sequential model{nn::Flatten{}, nn::Dense{784, 64}, nn::ReLU{}, nn::Dropout{0.1}, nn::Dense{64, 10}};

int main() {
  const auto [train, test] = hayate::datasets::sample();
  nn::Adam adam{model.parameters(), {.lr = 2e-3}};
  nn::fit(model, train, adam, nn::cross_entropy, {.epochs = 3, .batch_size = 50});
  std::cout << "accuracy " << nn::evaluate(model, test, nn::cross_entropy).accuracy << '\n';
}
