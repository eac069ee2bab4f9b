// Whole training steps on the bundled sample, and the parts of a step that are not arithmetic.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "rows.hpp"
#include "training.hpp"

namespace bench {
namespace {

struct Recipe {
  Network network;
  std::int64_t batch;
  std::int64_t steps;  ///< Fixed, because how many activations are zero changes as a network learns.
};

Recipe mnist_mlp(std::int64_t width, std::int64_t steps) { return {{{784, width, 10}, 0.2}, 32, steps}; }

/// A fresh network with its optimizer and its batches.
class Run {
 public:
  Run(const Recipe& recipe, hy::Device device)
      : model_(make_sequential(recipe.network)),
        adam_(model_.parameters()),
        loader_(sample(), {.batch_size = recipe.batch, .shuffle = true, .drop_last = true, .device = device}) {
    model_.to(device);
    hy::synchronize();
  }

  void train(std::int64_t steps) { train_by_hand(model_, loader_, adam_, steps); }

 private:
  static const hy::datasets::Dataset& sample() {
    static const hy::datasets::Dataset data = hy::datasets::sample().train;
    return data;
  }

  nn::Sequential model_;
  nn::Adam adam_;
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

/// Planning a step that the cache has not seen. Each iteration widens the network by one to make it so.
void time_planning(benchmark::State& state, Recipe recipe, hy::Device device) {
  static std::int64_t widened_by = 0;
  recipe.network.widths[1] += widened_by;
  for ([[maybe_unused]] const auto iteration : state) {
    ++widened_by;
    ++recipe.network.widths[1];
    Run run(recipe, device);
    const double before = hy::execution_stats().planning_seconds;
    run.train(1);
    state.SetIterationTime(hy::execution_stats().planning_seconds - before);
  }
}

template <class Timer>
auto* add_row(std::string_view what, Timer timer, const Recipe& recipe, hy::Device device) {
  const std::string name =
      fmt::format("{}/{}/{}x{}", what, row_name(device), recipe.batch, fmt::join(recipe.network.widths, "x"));
  return benchmark::RegisterBenchmark(name.c_str(), timer, recipe, device)
      ->Iterations(recipe.steps)
      ->Unit(benchmark::kMicrosecond);
}

}  // namespace

void register_steps(hy::Device device) {
  const Recipe deep_mlp{{{784, 1000, 1000, 10}}, 100, 300};
  for (const Recipe& recipe : {mnist_mlp(128, 3000), mnist_mlp(1280, 1000), mnist_mlp(3840, 400), deep_mlp}) {
    add_row("train_step", time_steps, recipe, device)->UseRealTime();
  }
  // A GPU runs one step while the next is recorded, so there the difference would mean nothing.
  if (device.is_cpu()) add_row("record_step", time_recording, mnist_mlp(128, 5000), device)->UseManualTime();
  add_row("plan_step", time_planning, mnist_mlp(128, 50), device)->UseManualTime();
}

}  // namespace bench
