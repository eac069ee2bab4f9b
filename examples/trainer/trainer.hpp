// What the trainers share: their flags, their data and their report. docs/trainers.md describes all three.
#pragma once

#include <cstdint>
#include <functional>
#include <hayate/datasets/dataset.hpp>
#include <hayate/nn/fit.hpp>
#include <optional>
#include <string>
#include <vector>

namespace trainer {

/// A flag of one trainer's own. `value` holds the default, and is set before training starts.
template <class T>
struct OwnFlag {
  std::string name;
  T* value;
  std::string help;
};

/// What a trainer's model takes.
enum class Images : std::uint8_t {
  mnist,  ///< [1, 28, 28]
  cifar,  ///< [3, 32, 32]
};

/// A trainer's defaults for the shared flags, and its own flags.
struct Recipe {
  std::string summary;
  std::string dataset;
  Images images = Images::mnist;
  std::int64_t epochs = 1;
  std::optional<std::int64_t> steps{};  ///< In place of `epochs`.
  std::int64_t batch_size;
  double lr;
  double weight_uses = 1;  ///< By each sample, on average, for `auto`: a convolution uses its weights at every pixel.
  std::vector<OwnFlag<std::int64_t>> sizes{};  ///< Of layers.
  std::vector<OwnFlag<bool>> switches{};
};

/// The recipe, as the command line has changed it.
struct Job {
  hayate::datasets::Dataset train;
  hayate::datasets::Dataset test;
  int classes;
  /// Moves the model to where `--device` says. It takes the model, because `auto` goes by its size.
  /// `--save` writes the parameters and buffers of the model last given, as they are when the trainer returns.
  std::function<void(hayate::nn::Module&)> move_to_device;
  double lr;
  hayate::nn::FitOptions fit_options;  ///< With the test set as validation.

  /// How many steps fit() takes on `data` with these options.
  [[nodiscard]] std::int64_t total_steps(const hayate::datasets::Dataset& data) const;
};

using TrainFunction = std::function<hayate::nn::History(const Job&)>;

/// A trainer's main(): checks the flags, loads the data, calls `train`, and reports. Returns the exit status.
int run(int argc, char** argv, const Recipe& recipe, const TrainFunction& train);

}  // namespace trainer
