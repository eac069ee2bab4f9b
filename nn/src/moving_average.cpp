#include "hayate/nn/moving_average.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "hayate/core.hpp"
#include "without_shared.hpp"

namespace hayate::nn {

MovingAverage::MovingAverage(const std::vector<Tensor>& parameters, MovingAverageOptions options)
    : parameters_(without_shared(parameters)), options_(options) {
  if (!(options.decay >= 0 && options.decay <= 1)) {
    throw Error("moving_average", fmt::format("expected a decay from 0 to 1, got {}", options.decay));
  }
  if (parameters.empty()) throw Error("moving_average", "got no parameters");
  for (const Tensor& parameter : parameters_) averages_.push_back(parameter.detach());
}

void MovingAverage::check_not_swapped() const {
  if (is_swapped_) throw Error("moving_average", "the model holds the averages; call swap() again before training on");
}

void MovingAverage::update() {
  check_not_swapped();
  const auto t = static_cast<double>(updates_++);
  const double decay = options_.warm_up ? std::min(options_.decay, (1 + t) / (10 + t)) : options_.decay;
  for (std::size_t i = 0; i < parameters_.size(); ++i) blend_update(averages_[i], parameters_[i], {decay, 1 - decay});
}

void MovingAverage::swap() {
  synchronize();  // A standing data error would stop the assignments, and the averages would be lost.
  const NoGrad no_grad;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    parameters_[i].assign(std::exchange(averages_[i], parameters_[i].detach()));
  }
  is_swapped_ = !is_swapped_;
  flush();
}

}  // namespace hayate::nn
