#include "training.hpp"

#include <cstddef>
#include <string>

namespace bench {

nn::Sequential make_sequential(const Network& network) {
  nn::Sequential model{nn::Flatten{}};
  for (std::size_t i = 1; i < network.widths.size(); ++i) {
    if (i > 1) model.append(nn::ReLU{});
    if (i > 1 && network.dropout > 0) model.append(nn::Dropout{network.dropout});
    model.append(nn::Dense{network.widths[i - 1], network.widths[i]});
  }
  return model;
}

Perceptron::Perceptron(const Network& network) : dropout_(network.dropout) {
  for (std::size_t i = 1; i < network.widths.size(); ++i)
    layers_.emplace_back(network.widths[i - 1], network.widths[i]);
}

hy::Tensor Perceptron::forward(const hy::Tensor& input) {
  hy::Tensor x = layers_.front()(input.flatten(1));
  for (std::size_t i = 1; i < layers_.size(); ++i) x = layers_[i](hy::dropout(hy::relu(x), dropout_, is_training()));
  return x;
}

void Perceptron::members(nn::Visitor& visit) {
  for (std::size_t i = 0; i < layers_.size(); ++i) visit(std::to_string(i), layers_[i]);
}

double train_by_hand(nn::Module& model, hy::datasets::Loader& loader, nn::Optimizer& optimizer, std::int64_t steps) {
  hy::Tensor loss_sum = hy::zeros({}, {.device = loader.dataset().device()});
  for (std::int64_t done = 0;;) {
    for (auto [x, y] : loader) {
      const hy::Tensor loss = nn::cross_entropy(model(x), y);
      loss_sum += loss.detach();
      loss.backward();
      optimizer.step();
      if (++done >= steps) return loss_sum.item<double>() / static_cast<double>(done);
    }
  }
}

}  // namespace bench
