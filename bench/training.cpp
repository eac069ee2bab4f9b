#include "training.hpp"

#include <cstddef>
#include <numeric>
#include <string>

namespace bench {

nn::Sequential make_sequential(const PerceptronSizes& sizes) {
  nn::Sequential model{nn::Flatten{}};
  for (std::size_t i = 1; i < sizes.widths.size(); ++i) {
    if (i > 1) model.append(nn::ReLU{});
    if (i > 1 && sizes.dropout > 0) model.append(nn::Dropout{sizes.dropout});
    model.append(nn::Dense{sizes.widths[i - 1], sizes.widths[i]});
  }
  return model;
}

Perceptron::Perceptron(const PerceptronSizes& sizes) : dropout_(sizes.dropout) {
  for (std::size_t i = 1; i < sizes.widths.size(); ++i) layers_.emplace_back(sizes.widths[i - 1], sizes.widths[i]);
}

hy::Tensor Perceptron::forward(const hy::Tensor& input) {
  hy::Tensor x = layers_.front()(input.flatten(1));
  for (std::size_t i = 1; i < layers_.size(); ++i) x = layers_[i](hy::dropout(hy::relu(x), dropout_, is_training()));
  return x;
}

void Perceptron::members(nn::Visitor& visit) {
  for (std::size_t i = 0; i < layers_.size(); ++i) visit(std::to_string(i), layers_[i]);
}

hy::Shape batch_shape(std::int64_t count, const hy::Shape& sample) {
  hy::Shape shape{count};
  for (const std::int64_t size : sample) shape.push_back(size);
  return shape;
}

hy::datasets::Dataset random_data(std::int64_t count, const hy::Shape& sample, std::int64_t classes) {
  return hy::datasets::from_tensors(hy::randn(batch_shape(count, sample)), hy::randint(0, classes, {count}));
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

double infer(nn::Module& model, hy::datasets::Loader& loader, std::int64_t calls) {
  model.eval();
  const hy::NoGrad no_grad;
  for (std::int64_t done = 0;;) {
    for (const hy::datasets::Batch& batch : loader) {
      const std::vector<float> result = model(batch.inputs).to_vector<float>();
      if (++done >= calls) return std::reduce(result.begin(), result.end(), 0.0) / static_cast<double>(result.size());
    }
  }
}

}  // namespace bench
