#include "hayate/nn/optimizer.hpp"

#include <fmt/format.h>

#include <cmath>

#include "hayate/execution.hpp"
#include "without_shared.hpp"

namespace hayate::nn {
namespace {

void check_not_negative(std::string_view optimizer, std::string_view option, double value) {
  if (!std::isfinite(value) || value < 0) {
    throw Error(optimizer, fmt::format("expected a finite {} of 0 or more, got {}", option, value));
  }
}

void check_decay_rate(std::string_view optimizer, std::string_view option, double value) {
  if (!(value >= 0 && value < 1)) throw Error(optimizer, fmt::format("expected 0 <= {} < 1, got {}", option, value));
}

}  // namespace

Optimizer::Optimizer(std::string_view name, const std::vector<Tensor>& parameters, double lr)
    : name_(name), parameters_(without_shared(parameters)) {
  set_lr(lr);
  if (parameters.empty()) throw Error(name, "got no parameters; does the module name them in members()?");
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const Tensor& parameter = parameters[index];
    if (!parameter.defined()) throw Error(name, fmt::format("parameter {} is undefined", index));
    if (!parameter.is_leaf()) {
      throw Error(name, fmt::format("parameter {} is the result of an op, and only a leaf gets a gradient", index));
    }
  }
  finish_step(0);  // Initialisation stays out of the first step's plan and its time.
}

void Optimizer::step() {
  record_updates();
  finish_step(steps_ + 1);
  ++steps_;
}

void Optimizer::step(MovingAverage& average) {
  average.check_not_swapped();
  record_updates();
  average.update();
  step();  // No gradient is left, so it only flushes and counts.
}

void Optimizer::record_updates() {
  // Last layer first: its operands are still in cache, and the first layer's weights will be for the next step.
  for (std::size_t index = parameters_.size(); index-- > 0;) {
    if (parameters_[index].has_grad()) update(parameters_[index], index);
  }
}

void Optimizer::zero_grad() {
  for (Tensor& parameter : parameters_) parameter.zero_grad();
}

void Optimizer::set_lr(double lr) {
  check_not_negative(name_, "lr", lr);
  lr_ = lr;
}

void Optimizer::set_momentum(double /*momentum*/) { throw Error(name_, "this optimizer has no momentum"); }

SGD::SGD(const std::vector<Tensor>& parameters, SgdOptions options)
    : Optimizer("sgd", parameters, options.lr), options_(options), states_(this->parameters().size()) {
  check_not_negative("sgd", "momentum", options.momentum);
  check_not_negative("sgd", "weight_decay", options.weight_decay);
}

void SGD::set_momentum(double momentum) {
  check_not_negative("sgd", "momentum", momentum);
  options_.momentum = momentum;
}

void SGD::update(Tensor& parameter, std::size_t index) {
  options_.lr = lr();
  sgd_update(parameter, states_[index], options_);
}

Adam::Adam(const std::vector<Tensor>& parameters, AdamOptions options)
    : Optimizer("adam", parameters, options.lr), options_(options), states_(this->parameters().size()) {
  check_decay_rate("adam", "beta1", options.beta1);
  check_decay_rate("adam", "beta2", options.beta2);
  check_not_negative("adam", "eps", options.eps);
  check_not_negative("adam", "weight_decay", options.weight_decay);
}

void Adam::set_momentum(double momentum) {
  check_decay_rate("adam", "beta1", momentum);
  options_.beta1 = momentum;
}

void Adam::update(Tensor& parameter, std::size_t index) {
  options_.lr = lr();
  adam_update(parameter, states_[index], options_);
}

}  // namespace hayate::nn
