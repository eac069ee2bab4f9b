// One network, trained in the two ways that a user would write.
#pragma once

#include <cstdint>
#include <hayate/hayate.hpp>
#include <vector>

namespace bench {

namespace hy = hayate;
namespace nn = hayate::nn;

/// Dense layers from `widths.front()` features to `widths.back()` classes, with ReLU and dropout between them.
struct Network {
  std::vector<std::int64_t> widths;
  double dropout = 0;
};

nn::Sequential make_sequential(const Network& network);

/// The same network as a user's own module.
class Perceptron : public nn::Module {
 public:
  explicit Perceptron(const Network& network);

  hy::Tensor forward(const hy::Tensor& input) override;

 private:
  void members(nn::Visitor& visit) override;

  std::vector<nn::Dense> layers_;
  double dropout_;
};

/// A hand-written loop of `steps` steps, over as many epochs as that takes. Returns their mean loss.
double train_by_hand(nn::Module& model, hy::datasets::Loader& loader, nn::Optimizer& optimizer, std::int64_t steps);

}  // namespace bench
