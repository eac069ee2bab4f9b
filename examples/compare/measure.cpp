#include "measure.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "answers.hpp"
#include "experiments.hpp"
#include "process.hpp"

namespace comparison {
namespace {

using nlohmann::json;
using Words = std::vector<std::string>;

constexpr int repeats = 3;

// A bar on a terminal, and a line for each run elsewhere.
class Progress {
 public:
  explicit Progress(std::size_t total) : total_(total) {}
  ~Progress() { (void)std::fputs(is_terminal_ ? "\r\033[K" : "", stderr); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void begin(const std::string& what) {
    constexpr std::size_t width = 20;
    const std::string bar(width * done_++ / total_, '#');
    const std::string line = fmt::format("[{:<{}}] {}/{} {}", bar, width, done_, total_, what);
    constexpr std::size_t columns = 79;
    (void)std::fputs((is_terminal_ ? "\r\033[K" + line.substr(0, columns) : line + '\n').c_str(), stderr);
  }

 private:
  std::size_t total_;
  std::size_t done_ = 0;
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
};

class Trainers {
 public:
  explicit Trainers(const Setup& setup) : setup_(setup) {}

  void time(Row& row) const {
    const json report = run_trainer(row, {"--steps", std::to_string(row.steps)});
    const double step_ms = report.at("warm_step_ms");
    const double warm_up = (report.at("step_ms").get<double>() - step_ms) / 1e3 * static_cast<double>(row.steps);
    row.step_ms.push_back(step_ms);
    const double start = report.at("device_start_seconds").get<double>() + std::max(warm_up, 0.0);
    row.start_seconds += (start - row.start_seconds) / static_cast<double>(row.step_ms.size());
  }

  /// Of as many steps on every device, so that their losses can be compared.
  void profile(Row& row) const {
    const json report = run_trainer(
        row, {"--profile", "--steps",
              std::to_string(std::clamp<std::int64_t>(find_experiment(row.experiment)->quick_steps, 10, 100))});
    row.flop_per_step = report.at("flop_per_step");
    report.at("losses").get_to(row.losses);
    for (const json& kernel : report.at("kernels")) row.kernels.push_back({kernel.at("name"), kernel.at("seconds")});
  }

  /// In steps, since a recipe's epochs would be shorter on a smaller data set.
  void run_whole(Row& row) const {
    const json report = run_trainer(row, {"--steps", std::to_string(find_experiment(row.experiment)->whole_steps)});
    row.whole_seconds = report.at("device_start_seconds").get<double>() + report.at("train_seconds").get<double>();
    row.test_accuracy = report.at("test_accuracy");
  }

 private:
  [[nodiscard]] json run_trainer(const Row& row, const Words& flags) const {
    const Source& source = setup_.data.of(find_experiment(row.experiment)->images);
    if (!source.error.empty()) throw std::runtime_error(source.error);
    const std::string variable = row.device == "cpu" ? "HAYATE_MAX_ISA=" + row.instruction_set : "";
    Words command{setup_.trainers / row.experiment};
    command.insert(command.end(), {(source.is_path ? "--data=" : "--dataset=") + source.name, "--device", row.device,
                                   "--threads", std::to_string(row.threads), "--json", scratch_ / "report.json"});
    if (row.width > 0) command.insert(command.end(), {"--width", std::to_string(row.width)});
    if (row.batch_size > 0) command.insert(command.end(), {"--batch-size", std::to_string(row.batch_size)});
    command.insert(command.end(), flags.begin(), flags.end());
    run(command, scratch_ / "errors.txt", variable);
    return json::parse(std::ifstream(scratch_ / "report.json"));
  }

  const Setup& setup_;
  Scratch scratch_;
};

struct Run {
  Row* row;
  void (Trainers::*method)(Row&) const;
  std::string_view what;
};

void take_runs(const Setup& setup, const std::vector<Run>& runs) {
  const Trainers trainers(setup);
  Progress progress(runs.size());
  for (const auto& [row, method, what] : runs) {
    if (is_interrupted()) return;
    progress.begin(fmt::format("{} {}", what, title_of(*row)));
    if (!row->error.empty()) continue;
    try {
      (trainers.*method)(*row);
    } catch (const std::exception& error) {
      if (is_interrupted()) return;
      row->error = error.what();
    }
    setup.save();
  }
}

void add_contenders(const Setup& setup, Words command, const std::string& device, std::vector<Contender>& contenders) {
  const Scratch scratch;
  const std::filesystem::path times = scratch / "peers.json";
  Words flags{"--device", device, "--bin", setup.trainers, "--json", times, "--trainers-only"};
  flags.insert(flags.end(), {"--data", scratch / "mnist", "--cifar-data", scratch / "cifar", "--workloads"});
  if (setup.data.mnist.error.empty()) {
    export_data(setup.data.mnist, scratch / "mnist");
    flags.emplace_back("mnist_*");
  }
  if (setup.data.cifar.error.empty()) {
    export_data(setup.data.cifar, scratch / "cifar");
    flags.insert(flags.end(), {"cifar10_cnn", "cifar10_resnet"});
  }
  // Before the user's flags, which override them.
  command.insert(command.begin() + 2, flags.begin(), flags.end());

  const auto keep_finished = [&] {
    if (std::filesystem::exists(times)) std::ranges::move(read_contenders(times), std::back_inserter(contenders));
  };
  try {
    run(command, std::nullopt);
  } catch (const std::runtime_error&) {
    keep_finished();
    throw;
  }
  keep_finished();
}

bool is_recipe(const Row& row) { return std::ranges::count(row.studies, study::recipe) > 0; }

}  // namespace

void measure_rows(const Setup& setup, Machine& machine) {
  // In rounds, so that a row's spread shows how the machine's pace drifts.
  std::vector<Run> runs;
  for (int round = 0; round < repeats; ++round) {
    for (Row& row : machine.rows) runs.push_back({&row, &Trainers::time, "timing"});
    for (Row& row : machine.rows) {
      if (round == 0 && is_recipe(row)) runs.push_back({&row, &Trainers::profile, "profiling"});
    }
  }
  take_runs(setup, runs);

  runs.clear();
  for (Row& row : machine.rows) {
    if (is_recipe(row) && !row.step_ms.empty() && whole_run_of(row).seconds <= setup.longest_whole_run)
      runs.push_back({&row, &Trainers::run_whole, "whole run of"});
  }
  take_runs(setup, runs);
}

void measure_peers(const Setup& setup, const Words& command, Machine& machine) {
  // The peers run on the first GPU only.
  for (const std::string device : {"cpu", "cuda"}) {
    if (is_interrupted() || (device == "cuda" && machine.processors.size() == 1)) break;
    try {
      add_contenders(setup, command, device, machine.contenders);
    } catch (const std::exception& error) {
      if (!is_interrupted())
        machine.contenders.push_back({.workload = "all", .device = device, .name = "The peers", .error = error.what()});
    }
    setup.save();
  }
}

}  // namespace comparison
