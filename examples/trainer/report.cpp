#include "report.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <hayate/execution.hpp>
#include <nlohmann/json.hpp>
#include <string>
#include <system_error>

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

[[noreturn]] void refuse(const fs::path& path, int cause) {
  throw std::system_error(cause, std::generic_category(), "cannot write \"" + path.string() + '"');
}

// A file is written beside its place and renamed. A link, pipe or device, such as /dev/stdout, is written through.
fs::path staging_path(const fs::path& path) {
  const fs::file_status status = fs::symlink_status(path);
  if (fs::exists(status) && !fs::is_regular_file(status)) return path;
  return fs::path(path) += "." + std::to_string(getpid()) + ".tmp";
}

// Where the shell has sent a stream to a file, opening it afresh would empty that file.
bool is_own_output(const fs::path& path) {
  std::error_code not_a_file;
  return fs::equivalent(path, "/dev/stdout", not_a_file) || fs::equivalent(path, "/dev/stderr", not_a_file);
}

}  // namespace

void check_writable(const fs::path& path) {
  if (path.empty()) refuse(path, ENOENT);
  if (fs::is_directory(path)) refuse(path, EISDIR);
  if (fs::exists(fs::symlink_status(path)) && access(path.c_str(), W_OK) != 0) refuse(path, errno);
  if (const fs::path staged = staging_path(path); staged != path) {
    if (!std::ofstream(staged)) refuse(path, errno);
    fs::remove(staged);
  }
}

void write_report(const fs::path& path, hayate::Device device, const hayate::nn::History& history) {
  Json report{{"device", to_string(device)}, {"threads", hayate::num_threads()}};
  report.update(figures(history.steps, history.train_seconds, history.epochs.back()));
  report["peak_memory_mb"] = peak_memory_mb();
  for (const hayate::nn::EpochResult& epoch : history.epochs) {
    Json record{{"epoch", epoch.epoch}};
    record.update(figures(epoch.steps, epoch.train_seconds, epoch));
    report["history"].push_back(record);
  }

  const fs::path staged = staging_path(path);
  std::ofstream file(staged, is_own_output(staged) ? std::ios::app : std::ios::trunc);
  file << report.dump(2) << '\n';
  file.close();
  if (!file) {
    const int cause = errno;
    if (staged != path) fs::remove(staged);
    refuse(path, cause);
  }
  if (staged == path) return;
  if (fs::exists(path)) fs::permissions(staged, fs::status(path).permissions());
  fs::rename(staged, path);
}

}  // namespace trainer
