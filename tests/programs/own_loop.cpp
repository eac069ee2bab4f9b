// A user's program: its own tensors and its own loop, on the device that it is given. It prints each epoch's last loss.
// usage: own_loop DEVICE WEIGHTS_FILE
#include <hayate/hayate.hpp>
#include <iostream>

#include "own_loop.hpp"

int main(int argc, char** argv) {
  using namespace hayate;
  if (argc != 3) return 2;
  const Device device{argv[1]};
  manual_seed(1);

  const datasets::Dataset sevens = datasets::from_tensors(randn({1000, 3, 24, 24}), full({1000}, 7));
  datasets::Loader batches{sevens, {.batch_size = 64, .shuffle = true, .drop_last = true, .device = device}};
  nn::Sequential network = test::own_network();
  network.to(device);
  nn::SGD optimizer{network.parameters(), {.lr = 0.01, .momentum = 0.9}};

  for (int epochs_left = 3; epochs_left > 0; --epochs_left) {
    Tensor last_loss;
    for (const auto [images, labels] : batches) {
      last_loss = nn::cross_entropy(network(images), labels);
      last_loss.backward();
      optimizer.step();
    }
    std::cout << last_loss.item<float>() << '\n';
  }
  network.eval();
  nn::save(network, argv[2]);
}
