#include "metric_sums.hpp"

#include <limits>

#include "hayate/core.hpp"

namespace hayate::nn {
namespace {

// Whether `targets` [batch, ...] picks one of the classes of `outputs` [batch, classes, ...].
bool are_class_numbers(const Tensor& targets, const Tensor& outputs) {
  const Shape scores = outputs.shape();
  if (is_floating(targets.dtype()) || scores.rank() < 2 || scores[1] < 2) return false;
  Shape expected{scores[0]};
  for (int dim = 2; dim < scores.rank(); ++dim) expected.push_back(scores[dim]);
  return targets.shape() == expected;
}

}  // namespace

MetricSums::MetricSums(Device device)
    : weighted_loss_(zeros({}, {.dtype = float64, .device = device})),
      correct_(zeros({}, {.dtype = int64, .device = device})) {}

void MetricSums::add(const Tensor& mean_loss, const Tensor& outputs, const Tensor& targets) {
  const NoGrad no_grad;
  const std::int64_t batch_size = targets.size(0);
  if (first_batch_size_ == 0) first_batch_size_ = batch_size;
  const double weight = static_cast<double>(batch_size) / static_cast<double>(first_batch_size_);
  total_weight_ += weight;
  weighted_loss_ = weighted_loss_ + (weight == 1 ? mean_loss : mean_loss.to(float64) * weight);

  if (are_class_numbers(targets, outputs)) {
    predictions_ += targets.numel();
    correct_ = correct_ + (outputs.argmax(1) == targets).sum();
  }
}

Metrics MetricSums::read() const {
  return {.loss = weighted_loss_.item<double>() / total_weight_,
          .accuracy = predictions_ == 0 ? std::numeric_limits<double>::quiet_NaN()
                                        : correct_.item<double>() / static_cast<double>(predictions_)};
}

}  // namespace hayate::nn
