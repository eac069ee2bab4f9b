// Runs a workload of workloads.py, and prints its time per step as JSON.
#include <CLI/CLI.hpp>
#include <chrono>
#include <cstdint>
#include <exception>
#include <fstream>
#include <iostream>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "description.hpp"
#include "training.hpp"

namespace bench {
namespace {

/// A workload's fields, with the defaults of workloads.py.
struct Workload {
  explicit Workload(Fields fields)
      : input(fields.required<std::vector<std::int64_t>>("input")),
        layers(fields.required<Json>("layers")),
        batch(fields.required<std::int64_t>("batch")),
        steps(fields.required<std::int64_t>("steps")),
        data(fields.optional<std::string>("data", "random")),
        samples(fields.optional<std::int64_t>("samples", 10'000)),
        inference(fields.optional("inference", false)),
        optimizer(fields.optional<std::string>("optimizer", "adam")),
        lr(fields.optional("lr", 1e-3)),
        momentum(fields.optional("momentum", 0.0)),
        weight_decay(fields.optional("weight_decay", 0.0)),
        device(fields.optional<std::string>("device", "cpu")),
        tf32(fields.optional("tf32", false)) {
    fields.optional("deterministic", true);  // It is for the peers: Hayate always is.
    fields.check_all_read();
    if (input.rank() < 1) fields.refuse("input", "cannot be empty");
    if (steps < 1) fields.refuse("steps", "must be at least 1");
    if (samples < 1) fields.refuse("samples", "must be at least 1");
  }

  hy::Shape input;
  Json layers;
  std::int64_t batch;
  std::int64_t steps;
  std::string data;
  std::int64_t samples;
  bool inference;
  std::string optimizer;
  double lr;
  double momentum;
  double weight_decay;
  hy::Device device;
  bool tf32;
};

std::unique_ptr<nn::Optimizer> make_optimizer(const Workload& workload, nn::Module& model) {
  if (workload.optimizer == "adam") {
    return std::make_unique<nn::Adam>(model.parameters(), hy::AdamOptions{.lr = workload.lr});
  }
  if (workload.optimizer != "sgd") {
    throw std::invalid_argument("optimizer: expected adam or sgd, got " + workload.optimizer);
  }
  return std::make_unique<nn::SGD>(
      model.parameters(),
      hy::SgdOptions{.lr = workload.lr, .momentum = workload.momentum, .weight_decay = workload.weight_decay});
}

double peak_memory_mb() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
}

/// Returns the loss, or the mean output of inference.
double run(const Workload& workload, nn::Module& model, const hy::datasets::Dataset& data, nn::Optimizer& optimizer,
           bool own_loop) {
  if (workload.inference || own_loop) {
    hy::datasets::Loader loader{data, {.batch_size = workload.batch, .shuffle = !workload.inference}};
    return workload.inference ? infer(model, loader, workload.steps)
                              : train_by_hand(model, loader, optimizer, workload.steps);
  }
  const nn::FitOptions options{
      .steps = workload.steps, .batch_size = workload.batch, .verbosity = nn::Verbosity::silent};
  return nn::fit(model, data, optimizer, nn::cross_entropy, options).epochs.back().train.loss;
}

Json measure(const Workload& workload, bool own_loop) {
  hy::set_allow_tf32(workload.tf32);
  Network network = build_network(workload.layers, workload.input);
  std::unique_ptr<nn::Module> model;
  if (own_loop) {
    model = std::make_unique<Perceptron>(perceptron_sizes(workload.layers, workload.input));
  } else {
    model = std::make_unique<nn::Sequential>(std::exchange(network.model, {}));
  }
  model->to(workload.device);
  const hy::datasets::Dataset data =
      (workload.data == "random" ? random_data(workload.samples, workload.input, network.outputs)
                                 : hy::datasets::mnist(workload.data).train)
          .to(workload.device);
  const auto optimizer = make_optimizer(workload, *model);
  hy::synchronize();

  const auto start = std::chrono::steady_clock::now();
  const double outcome = run(workload, *model, data, *optimizer, own_loop);
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  return {{"step_ms", elapsed.count() / static_cast<double>(workload.steps)},
          {workload.inference ? "mean_output" : "loss", outcome},
          {"peak_memory_mb", peak_memory_mb()}};
}

Json measure_input(bool own_loop) { return measure(Workload{Fields{"workload", Json::parse(std::cin)}}, own_loop); }

Json describe(const std::string& device) {
  const hy::DeviceInfo info = hy::device_info(hy::Device{device});
  return {{"name", info.name}, {"instruction_set", info.instruction_set}};
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  CLI::App app{"Reads a workload as JSON from standard input, runs it, and prints the time per step."};
  bool own_loop = false;
  app.add_flag("--own-loop", own_loop,
               "Train a perceptron as a user's own module in a hand-written loop, instead of with fit()");
  std::optional<std::string> described;
  app.add_option("--describe", described, "Print a device's name and instruction set instead")->type_name("DEVICE");
  CLI11_PARSE(app, argc, argv);
  try {
    std::cout << (described ? bench::describe(*described) : bench::measure_input(own_loop)) << '\n';
  } catch (const std::exception& error) {
    std::cerr << "hayate_workload: " << error.what() << '\n';
    return 1;
  }
}
