#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "hayate/datasets/dataset.hpp"
#include "hayate/nn/module.hpp"
#include "hayate/nn/optimizer.hpp"
#include "hayate/nn/schedule.hpp"

namespace hayate::nn {

/// From a batch's outputs and targets to the mean loss of its samples.
using LossFunction = std::function<Tensor(const Tensor& outputs, const Tensor& targets)>;

/// Means over samples, whatever the sizes of the batches.
struct Metrics {
  double loss = 0;
  double accuracy = 0;  ///< From 0 to 1. NaN unless the targets are class numbers.
};

struct StepResult {
  std::int64_t step = 0;  ///< From 1, over all epochs.
  std::int64_t samples = 0;
  Tensor loss;  ///< Of its batch. Reading it waits for the device.
};

struct EpochResult {
  std::int64_t epoch = 0;  ///< From 1.
  std::int64_t steps = 0;  ///< In this epoch.
  double train_seconds = 0;
  Metrics train{};  ///< Of each batch as it was trained on, so with dropout on.
  std::optional<Metrics> validation{};
};

struct History {
  std::vector<EpochResult> epochs;
  std::int64_t steps = 0;
  double train_seconds = 0;  ///< Wall time of the steps and their batches, without validation and on_epoch_end.

  /// The first steps make the optimizer's state, the plans and a GPU's graph, and so take longer than the rest.
  static constexpr std::int64_t warm_up_steps = 3;
  double warm_up_seconds = 0;  ///< Their part of train_seconds, if `time_warm_up` is set and the run is that long.
};

/// What fit() writes to std::cout.
enum class Verbosity : std::uint8_t {
  silent,
  epochs,    ///< A line for each epoch.
  progress,  ///< On a terminal, a progress bar as well.
};

struct FitOptions {
  std::int64_t epochs = 1;
  std::optional<std::int64_t> steps{};  ///< Overrides `epochs`: train for this many steps, over as many as that takes.
  std::int64_t batch_size = 32;
  bool shuffle = true;
  bool drop_last = false;                         ///< Leave out each epoch's last batch if it is short.
  LRScheduler* scheduler = nullptr;               ///< Stepped after each of the optimizer's steps.
  MovingAverage* average = nullptr;               ///< Updated at each step, and swapped in for validation.
  std::optional<datasets::Dataset> validation{};  ///< Evaluated after each epoch.
  std::function<void(const StepResult&)> on_step_end{};
  std::function<void(const EpochResult&)> on_epoch_end{};
  bool time_warm_up = false;  ///< For History::warm_up_seconds. It waits for the device once.
  Verbosity verbosity = Verbosity::progress;
};

/// Trains `model` in training mode on its own device, then puts each module back in the mode that it had.
/// A loss that is not finite throws an Error naming the step, and leaves the weights as they were before that step.
History fit(Module& model, const datasets::Dataset& data, Optimizer& optimizer, const LossFunction& loss,
            const FitOptions& options = {});

struct EvaluateOptions {
  std::int64_t batch_size = 250;
};

/// Measures `model` in evaluation mode with no graph, then puts each module back in the mode that it had.
[[nodiscard]] Metrics evaluate(Module& model, const datasets::Dataset& data, const LossFunction& loss,
                               EvaluateOptions options = {});

}  // namespace hayate::nn
