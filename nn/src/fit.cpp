#include "hayate/nn/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <string_view>
#include <utility>

#include "hayate/autograd.hpp"
#include "hayate/datasets/loader.hpp"
#include "hayate/execution.hpp"
#include "metric_sums.hpp"
#include "progress.hpp"

namespace hayate::nn {
namespace {

// Holds a model in one mode, then gives each of its modules back the mode that it had.
class ModeGuard {
 public:
  ModeGuard(ModuleBase& model, bool training) {
    for (const NamedModule& named : model.named_modules())
      modes_.emplace_back(named.module, named.module->is_training());
    model.train(training);
  }
  ~ModeGuard() {
    for (const auto& [module, training] : modes_) module->train(training);  // Each before its members.
  }
  ModeGuard(const ModeGuard&) = delete;
  ModeGuard& operator=(const ModeGuard&) = delete;

 private:
  std::vector<std::pair<ModuleBase*, bool>> modes_;
};

void check_positive(std::string_view op, std::string_view what, std::int64_t value) {
  if (value < 1) throw Error(op, fmt::format("expected {} to be at least 1, got {}", what, value));
}

Device device_of(ModuleBase& model, const datasets::Dataset& data) {
  const std::vector<Tensor> parameters = model.parameters();
  return parameters.empty() ? data.device() : parameters.front().device();
}

Tensor mean_loss(std::string_view op, const LossFunction& loss, const Tensor& outputs, const Tensor& targets) {
  Tensor value = loss(outputs, targets);
  if (value.numel() != 1) {
    throw Error(
        op, fmt::format("expected one loss for the batch, got shape {}; return its mean", to_string(value.shape())));
  }
  return value;
}

RunLength run_length(const FitOptions& options, std::int64_t steps_per_epoch) {
  if (options.steps) return {(*options.steps - 1) / steps_per_epoch + 1, *options.steps, steps_per_epoch};
  const std::int64_t epochs = std::min(options.epochs, INT64_MAX / steps_per_epoch);
  return {epochs, epochs * steps_per_epoch, steps_per_epoch};
}

// The batch and the outputs die here, before step() flushes: a value with a live handle must be stored,
// which would keep the planner from fusing through it.
StepResult record_forward_and_backward(Module& model, const datasets::Loader::Iterator& position,
                                       const LossFunction& loss, MetricSums& sums) {
  const auto [inputs, targets] = *position;
  const Tensor outputs = model(inputs);
  const Tensor value = mean_loss("fit", loss, outputs, targets);
  sums.add(check_finite_loss(value), outputs, targets);
  value.backward();
  return {.samples = targets.size(0), .loss = value.detach()};
}

void take_step(Optimizer& optimizer, StepResult result, const FitOptions& options) {
  if (!options.on_step_end) result.loss = {};
  options.average != nullptr ? optimizer.step(*options.average) : optimizer.step();
  if (options.scheduler != nullptr) options.scheduler->step();
  if (options.on_step_end) options.on_step_end(result);
}

Metrics validate(Module& model, const datasets::Dataset& data, const LossFunction& loss, MovingAverage* average) {
  if (average == nullptr) return evaluate(model, data, loss);
  average->swap();
  Metrics metrics;
  try {
    metrics = evaluate(model, data, loss);
  } catch (...) {
    average->swap();
    throw;
  }
  average->swap();
  return metrics;
}

}  // namespace

History fit(Module& model, const datasets::Dataset& data, Optimizer& optimizer, const LossFunction& loss,
            const FitOptions& options) {
  check_positive("fit", options.steps ? "steps" : "epochs", options.steps.value_or(options.epochs));
  check_positive("fit", "batch_size", options.batch_size);
  check_positive("fit", "the number of samples", data.size());
  if (options.validation) check_positive("fit", "the number of validation samples", options.validation->size());

  const Device device = device_of(model, data);
  datasets::Loader loader{
      data,
      {.batch_size = options.batch_size, .shuffle = options.shuffle, .drop_last = options.drop_last, .device = device}};
  if (loader.size() == 0) {
    throw Error("fit", fmt::format("drop_last leaves no batch of {} from {} samples", options.batch_size, data.size()));
  }
  const auto validation = options.validation ? std::optional(options.validation->to(device)) : std::nullopt;
  const RunLength length = run_length(options, loader.size());
  const ModeGuard mode(model, true);
  Progress progress(options.verbosity, length);
  optimizer.zero_grad();  // Whatever an earlier backward() left would join the first step.

  History history;
  for (std::int64_t epoch = 1; epoch <= length.epochs; ++epoch) {
    const auto start = std::chrono::steady_clock::now();
    const auto seconds = [start] {
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    EpochResult result{.epoch = epoch, .steps = std::min(loader.size(), length.steps - history.steps)};
    MetricSums sums(device);
    bool has_updated = epoch > 1;
    model.train();  // A callback may have left it in evaluation mode.
    auto position = loader.begin();
    for (std::int64_t step = 0; step < result.steps; ++step, ++position) {
      StepResult recorded = record_forward_and_backward(model, position, loss, sums);
      has_updated = has_updated || std::ranges::any_of(optimizer.parameters(), &Tensor::has_grad);
      recorded.step = ++history.steps;
      take_step(optimizer, std::move(recorded), options);
      if (options.time_warm_up && history.steps == History::warm_up_steps) {
        synchronize();
        history.warm_up_seconds = history.train_seconds + seconds();
      }
      // Nothing is pending now, so this read cannot move a flush and change the rounding.
      if (progress.bar_is_due()) progress.draw_bar(epoch, history.steps, sums.read().loss);
    }
    result.train = sums.read();
    result.train_seconds = seconds();
    if (!has_updated) {
      throw Error("fit",
                  "none of the optimizer's parameters got a gradient; was it made from this model's parameters()?");
    }

    if (validation) result.validation = validate(model, *validation, loss, options.average);
    history.train_seconds += result.train_seconds;
    history.epochs.push_back(result);
    progress.print(result);
    if (options.on_epoch_end) options.on_epoch_end(result);
  }
  return history;
}

Metrics evaluate(Module& model, const datasets::Dataset& data, const LossFunction& loss, EvaluateOptions options) {
  check_positive("evaluate", "batch_size", options.batch_size);
  check_positive("evaluate", "the number of samples", data.size());

  const Device device = device_of(model, data);
  const ModeGuard mode(model, false);
  const NoGrad no_grad;
  MetricSums sums(device);
  for (const auto [inputs, targets] : datasets::Loader{data, {.batch_size = options.batch_size, .device = device}}) {
    const Tensor outputs = model(inputs);
    sums.add(mean_loss("evaluate", loss, outputs, targets), outputs, targets);
  }
  return sums.read();
}

}  // namespace hayate::nn
