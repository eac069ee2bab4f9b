// Whole training steps, and the parts of a step that are not arithmetic.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "networks.hpp"
#include "rows.hpp"
#include "training.hpp"

namespace bench {
namespace {

struct Recipe {
  std::string name;  ///< After the batch's size, in a row's name.
  std::function<nn::Sequential()> make_model;
  std::int64_t batch;
  std::int64_t steps;  ///< Fixed, because how many activations are zero changes as a network learns.
  std::optional<hy::Shape> random_input{};  ///< In place of the bundled sample.
  std::optional<hy::SgdOptions> sgd{};      ///< In place of Adam.
  double adam_lr = 1e-3;
};

Recipe perceptron(const PerceptronSizes& sizes, std::int64_t batch, std::int64_t steps) {
  return {fmt::format("{}", fmt::join(sizes.widths, "x")), [sizes] { return make_sequential(sizes); }, batch, steps};
}

Recipe mnist_mlp(std::int64_t width, std::int64_t steps) { return perceptron({{784, width, 10}, 0.2}, 32, steps); }

hy::datasets::Dataset data_of(const Recipe& recipe) {
  if (recipe.random_input) return random_data(16 * recipe.batch, *recipe.random_input, 10);
  static const hy::datasets::Dataset sample = hy::datasets::sample().train;
  return sample;
}

std::unique_ptr<nn::Optimizer> make_optimizer(const Recipe& recipe, nn::Module& model) {
  if (recipe.sgd) return std::make_unique<nn::SGD>(model.parameters(), *recipe.sgd);
  return std::make_unique<nn::Adam>(model.parameters(), hy::AdamOptions{.lr = recipe.adam_lr});
}

/// A fresh network with its optimizer and its batches.
class Run {
 public:
  Run(const Recipe& recipe, hy::Device device)
      : model_(recipe.make_model()),
        optimizer_(make_optimizer(recipe, model_)),
        loader_(data_of(recipe), {.batch_size = recipe.batch, .shuffle = true, .drop_last = true, .device = device}) {
    model_.to(device);
    hy::synchronize();
  }

  void train(std::int64_t steps) { train_by_hand(model_, loader_, *optimizer_, steps); }

 private:
  nn::Sequential model_;
  std::unique_ptr<nn::Optimizer> optimizer_;
  hy::datasets::Loader loader_;
};

// The first steps create the optimizer's state and the plans. A GPU goes on to capture its graphs.
std::int64_t unsteady_steps(hy::Device device) { return device.is_cpu() ? 3 : 20; }

void time_steps(benchmark::State& state, const Recipe& recipe, hy::Device device) {
  Run run(recipe, device);
  run.train(unsteady_steps(device));
  while (state.KeepRunningBatch(recipe.steps)) run.train(recipe.steps);
  state.SetItemsProcessed(state.iterations() * recipe.batch);
}

/// Recording, backward() and the plan's look-up: a step's time outside its plan.
void time_recording(benchmark::State& state, const Recipe& recipe, hy::Device device) {
  Run run(recipe, device);
  run.train(unsteady_steps(device));
  while (state.KeepRunningBatch(recipe.steps)) {
    const hy::Profiler profiler;
    const auto start = std::chrono::steady_clock::now();
    run.train(recipe.steps);
    double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    for (const hy::PlanProfile& plan : profiler.plans()) seconds -= plan.seconds;
    state.SetIterationTime(seconds);
  }
}

/// Planning a step of mnist_mlp that the cache has not seen. Each iteration widens the network by one to make it so.
void time_planning(benchmark::State& state, const Recipe& recipe, hy::Device device) {
  static std::int64_t width = 128;
  for ([[maybe_unused]] const auto iteration : state) {
    Run run(mnist_mlp(++width, recipe.steps), device);
    const double before = hy::execution_stats().planning_seconds;
    run.train(1);
    state.SetIterationTime(hy::execution_stats().planning_seconds - before);
  }
}

template <class Timer>
auto* add_row(std::string_view what, Timer timer, const Recipe& recipe, hy::Device device) {
  const std::string name = fmt::format("{}/{}/{}x{}", what, row_name(device), recipe.batch, recipe.name);
  return benchmark::RegisterBenchmark(name.c_str(), timer, recipe, device)
      ->Iterations(recipe.steps)
      ->Unit(benchmark::kMicrosecond);
}

}  // namespace

void register_steps(hy::Device device) {
  const hy::SgdOptions with_momentum{.lr = 0.02, .momentum = 0.9, .weight_decay = 5e-4};
  for (const Recipe& recipe : {
           mnist_mlp(128, 3000),
           mnist_mlp(1280, 1000),
           mnist_mlp(3840, 400),
           perceptron({{784, 1000, 1000, 10}}, 100, 300),
           Recipe{.name = "mnist_cnn", .make_model = mnist_cnn, .batch = 50, .steps = 100, .adam_lr = 1e-4},
           Recipe{"cifar10_cnn", cifar10_cnn, 128, 30, hy::Shape{3, 24, 24}, hy::SgdOptions{.lr = 0.1}},
           Recipe{"cifar10_resnet", cifar10_resnet, 128, 20, hy::Shape{3, 32, 32}, with_momentum},
       }) {
    add_row("train_step", time_steps, recipe, device)->UseRealTime();
  }
  // A GPU runs one step while the next is recorded, so there the difference would mean nothing.
  if (device.is_cpu()) add_row("record_step", time_recording, mnist_mlp(128, 5000), device)->UseManualTime();
  add_row("plan_step", time_planning, mnist_mlp(128, 50), device)->UseManualTime();
}

}  // namespace bench
