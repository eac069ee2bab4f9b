// Trains a workload of workloads.py, and prints its time per step as JSON.
#include <CLI/CLI.hpp>
#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>
#include <string>

#include "training.hpp"

namespace bench {
namespace {

using Json = nlohmann::json;

hy::datasets::Dataset load_data(const Json& workload, const Network& network) {
  const std::string data = workload.at("data");
  if (data != "random") return hy::datasets::mnist(data).train;
  constexpr std::int64_t samples = 10'000;  // RANDOM_SAMPLES in workloads.py
  return hy::datasets::from_tensors(hy::randn({samples, network.widths.front()}),
                                    hy::randint(0, network.widths.back(), {samples}));
}

std::unique_ptr<nn::Optimizer> make_optimizer(const Json& workload, nn::Module& model) {
  const std::string name = workload.at("optimizer");
  const double lr = workload.at("lr");
  if (name == "adam") return std::make_unique<nn::Adam>(model.parameters(), hy::AdamOptions{.lr = lr});
  if (name != "sgd") throw std::invalid_argument("optimizer: expected adam or sgd, got " + name);
  return std::make_unique<nn::SGD>(model.parameters(), hy::SgdOptions{.lr = lr, .momentum = workload.at("momentum")});
}

Json measure(const Json& workload, bool own_loop) {
  const Network network{workload.at("widths"), workload.at("dropout")};
  const std::int64_t batch = workload.at("batch");
  const std::int64_t steps = workload.at("steps");
  if (network.widths.size() < 2 || steps < 1) throw std::invalid_argument("expected at least two widths and one step");
  const hy::Device device{workload.value("device", "cpu")};
  hy::set_allow_tf32(workload.value("tf32", false));
  const hy::datasets::Dataset data = load_data(workload, network).to(device);
  std::unique_ptr<nn::Module> model;
  if (own_loop) {
    model = std::make_unique<Perceptron>(network);
  } else {
    model = std::make_unique<nn::Sequential>(make_sequential(network));
  }
  model->to(device);
  const auto optimizer = make_optimizer(workload, *model);
  hy::synchronize();

  const auto start = std::chrono::steady_clock::now();
  double loss = 0;
  if (own_loop) {
    hy::datasets::Loader loader{data, {.batch_size = batch, .shuffle = true}};
    loss = train_by_hand(*model, loader, *optimizer, steps);
  } else {
    const nn::FitOptions options{.steps = steps, .batch_size = batch, .verbosity = nn::Verbosity::silent};
    loss = nn::fit(*model, data, *optimizer, nn::cross_entropy, options).epochs.back().train.loss;
  }
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  return {{"step_ms", elapsed.count() / static_cast<double>(steps)}, {"loss", loss}};
}

Json describe(const std::string& device) {
  const hy::DeviceInfo info = hy::device_info(hy::Device{device});
  return {{"name", info.name}, {"instruction_set", info.instruction_set}};
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  CLI::App app{"Reads a workload as JSON from standard input, trains it, and prints the time per step."};
  bool own_loop = false;
  app.add_flag("--own-loop", own_loop, "Train a user's own module in a hand-written loop, instead of with fit()");
  std::optional<std::string> described;
  app.add_option("--describe", described, "Print a device's name and instruction set instead")->type_name("DEVICE");
  CLI11_PARSE(app, argc, argv);
  try {
    std::cout << (described ? bench::describe(*described) : bench::measure(bench::Json::parse(std::cin), own_loop))
              << '\n';
  } catch (const std::exception& error) {
    std::cerr << "hayate_workload: " << error.what() << '\n';
    return 1;
  }
}
