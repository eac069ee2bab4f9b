#include "hayate/nn/loss.hpp"

#include "hayate/ops/softmax.hpp"

namespace hayate::nn {

Tensor CrossEntropy::operator()(const Tensor& logits, const Tensor& target, CrossEntropyOptions options) const {
  Tensor losses = cross_entropy_per_sample(logits, target);
  if (options.reduction == Reduction::mean) return losses.mean();
  if (options.reduction == Reduction::sum) return losses.sum();
  return losses;
}

}  // namespace hayate::nn
