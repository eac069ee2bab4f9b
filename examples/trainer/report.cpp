#include "report.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <hayate/execution.hpp>
#include <hayate/staged_file.hpp>
#include <nlohmann/json.hpp>
#include <string>

namespace trainer {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

double peak_memory_mb() {
#ifdef __linux__
  // Here getrusage() would count the peak of the process that started this one.
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
#else
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / (1024 * 1024);
#endif
}

Json figures(std::int64_t steps, double train_seconds, const hayate::nn::EpochResult& last) {
  return {{"steps", steps},
          {"train_seconds", train_seconds},
          {"step_ms", 1000 * train_seconds / static_cast<double>(steps)},
          {"loss", last.train.loss},
          {"accuracy", last.train.accuracy},
          {"test_loss", last.validation.value().loss},
          {"test_accuracy", last.validation.value().accuracy}};
}

void add_profile(const Report& run, Json& report) {
  const auto step = std::ranges::max_element(
      run.plans, {}, [](const hayate::PlanProfile& plan) { return plan.trains ? plan.runs : 0; });
  report["flop_per_step"] = step->flop;
  for (const auto& [name, seconds] : step->kernels) {
    report["kernels"].push_back({{"name", name}, {"seconds", seconds / static_cast<double>(step->runs)}});
  }
  for (const hayate::Tensor& loss : run.first_losses) report["losses"].push_back(loss.item<double>());
}

}  // namespace

void write_report(const fs::path& path, const Report& run) {
  const hayate::nn::History& history = run.history;
  Json report{{"device", to_string(run.device)}, {"threads", hayate::num_threads()}};
  report.update(figures(history.steps, history.train_seconds, history.epochs.back()));
  report["device_start_seconds"] = run.device_start_seconds;
  if (const std::int64_t later = history.steps - hayate::nn::History::warm_up_steps; later > 0) {
    report["warm_step_ms"] = 1000 * (history.train_seconds - history.warm_up_seconds) / static_cast<double>(later);
  }
  report["peak_memory_mb"] = peak_memory_mb();
  if (!run.plans.empty()) add_profile(run, report);
  for (const hayate::nn::EpochResult& epoch : history.epochs) {
    Json record{{"epoch", epoch.epoch}};
    record.update(figures(epoch.steps, epoch.train_seconds, epoch));
    report["history"].push_back(record);
  }

  hayate::StagedFile file(path);
  file.append(report.dump(2) + '\n');
  file.publish();
}

}  // namespace trainer
