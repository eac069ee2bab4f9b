#include "report.hpp"

#include <sys/resource.h>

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

}  // namespace

void write_report(const fs::path& path, hayate::Device device, const hayate::nn::History& history) {
  Json report{{"device", to_string(device)}, {"threads", hayate::num_threads()}};
  report.update(figures(history.steps, history.train_seconds, history.epochs.back()));
  report["peak_memory_mb"] = peak_memory_mb();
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
