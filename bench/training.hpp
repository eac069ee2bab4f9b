// Networks, and ways to train them, as a user would write them.
#pragma once

#include <cstdint>
#include <hayate/hayate.hpp>
#include <utility>
#include <vector>

namespace bench {

namespace hy = hayate;
namespace nn = hayate::nn;

/// Dense layers from `widths.front()` features to `widths.back()` classes, with ReLU and dropout between them.
struct PerceptronSizes {
  std::vector<std::int64_t> widths;
  double dropout = 0;
};

nn::Sequential make_sequential(const PerceptronSizes& sizes);

/// The same network as a user's own module.
class Perceptron : public nn::Module {
 public:
  explicit Perceptron(const PerceptronSizes& sizes);

  hy::Tensor forward(const hy::Tensor& input) override;

 private:
  void members(nn::Visitor& visit) override;

  std::vector<nn::Dense> layers_;
  double dropout_;
};

/// x + body(x)
class Residual : public nn::Module {
 public:
  explicit Residual(nn::Sequential body) : body_(std::move(body)) {}

  hy::Tensor forward(const hy::Tensor& input) override { return input + body_(input); }

 private:
  void members(nn::Visitor& visit) override { visit("body", body_); }

  nn::Sequential body_;
};

/// Draws a layer's weights again, normal within two `sigma`, and sets its bias.
template <class Layer>
Layer truncated_normal(Layer layer, double sigma, double bias) {
  nn::init::trunc_normal(layer.weight, {.std = sigma, .a = -2 * sigma, .b = 2 * sigma});
  if (layer.bias.defined()) nn::init::constant(layer.bias, bias);
  return layer;
}

/// `count` samples of that shape.
hy::Shape batch_shape(std::int64_t count, const hy::Shape& sample);

/// Standard normal inputs, with uniform labels.
hy::datasets::Dataset random_data(std::int64_t count, const hy::Shape& sample, std::int64_t classes);

/// A hand-written loop of `steps` steps, over as many epochs as that takes. Returns their mean loss.
double train_by_hand(nn::Module& model, hy::datasets::Loader& loader, nn::Optimizer& optimizer, std::int64_t steps);

/// As a server would: `calls` batches in evaluation mode, each result read before the next. Returns the last one's
/// mean.
double infer(nn::Module& model, hy::datasets::Loader& loader, std::int64_t calls);

}  // namespace bench
