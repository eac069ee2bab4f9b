#include "survey.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <hayate/core.hpp>
#include <tuple>

#include "doctor/findings.hpp"
#include "experiments.hpp"

namespace comparison {
namespace {

namespace hy = hayate;

std::string cpu_name(const std::string& architecture) {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return architecture + " CPU";
}

// The best rate of ever larger products, until one takes long enough to hide its start.
double measure_peak(hy::Device device) {
  double peak = 0;
  for (std::int64_t side = 512; side <= 8192; side *= 2) {
    const auto make_product = [side](hy::Device where) {
      return [square = hy::rand({side, side}, {.device = where}), product = hy::Tensor{}]() mutable {
        product = matmul(square, square);
      };
    };
    const hy::Timing timing = hy::time_steps(make_product, {{device}, 8, 0})[0];
    if (!timing.error.empty()) break;
    const double seconds = std::ranges::min(timing.step_ms) / 1e3;
    peak = std::max(peak, timing.flop_per_step / seconds);
    if (seconds > 0.004) break;
  }
  hy::release_cached_memory();
  return peak;
}

std::string why_no_gpu(const doctor::Findings& findings) {
  // The module is not built for a machine without one, and its absence is then not the cause.
  const bool has_driver = std::filesystem::exists("/dev/nvidiactl") || std::filesystem::exists("/dev/dxg");
  if (findings.cuda.module_path.empty() && !has_driver) return "this machine has no NVIDIA driver";
  std::optional<hy::CudaProblem> problem = findings.cuda.problem;
  for (const hy::GpuStatus& gpu : findings.cuda.gpus) problem = problem ? problem : gpu.problem;
  for (const hy::CudaLibrary& library : findings.libraries) {
    if (!problem && !library.is_optional) problem = library.problem;
  }
  const auto [cause, remedy] = problem.value();
  return remedy.empty() ? cause : fmt::format("{}; {}", cause, remedy);
}

std::string versions_of(const doctor::Findings& findings) {
  std::string versions = fmt::format("Hayate {}, built by {}", HAYATE_VERSION, HAYATE_COMPILER);
  if (!doctor::can_use_gpu(findings)) return versions;
  versions += fmt::format("; CUDA {} on a driver for {}", findings.cuda.toolkit_version, findings.cuda.driver_version);
  for (const hy::CudaLibrary& library : findings.libraries) {
    if (!library.problem) versions += fmt::format("; {} {}", library.name, library.version);
  }
  return versions;
}

// Studies that ask for the same run share its row.
class Planner {
 public:
  explicit Planner(bool is_quick) : is_quick_(is_quick) {}

  [[nodiscard]] Row recipe(std::string_view name, const std::string& device) const {
    Row row;
    row.experiment = name;
    row.device = device;
    row.threads = hy::num_threads();
    row.instruction_set = hy::device_info(hy::Device{device}).instruction_set;
    if (name == "mnist_mlp") std::tie(row.width, row.batch_size) = std::pair(128, 32);
    return row;
  }

  /// `cost` is roughly that of its step on a CPU, over the recipe's.
  void add(std::string_view study, Row row, double cost = 1) {
    const auto key = [](const Row& each) {
      return std::tie(each.experiment, each.device, each.threads, each.instruction_set, each.width, each.batch_size);
    };
    auto found = std::ranges::find(rows, key(row), key);
    if (found == rows.end()) {
      const double usual = static_cast<double>(find_experiment(row.experiment)->quick_steps) * (is_quick_ ? 1 : 5);
      const double steps =
          row.device == "cpu" ? usual / cost : std::clamp(30 * usual, 200.0, is_quick_ ? 2000.0 : 9000.0);
      row.steps = std::max<std::int64_t>(static_cast<std::int64_t>(steps), 7);
      found = rows.insert(found, std::move(row));
    }
    found->studies.emplace_back(study);
  }

  std::vector<Row> rows;

 private:
  bool is_quick_;
};

void add_sweeps(const std::string& device, Planner& planner) {
  for (const int width : {128, 1280, 2560, 3840}) {
    Row row = planner.recipe("mnist_mlp", device);
    row.width = width;
    planner.add(study::width, row, width / 256.0);
  }
  for (const int batch_size : {1, 8, 32, 200, 1000}) {
    Row row = planner.recipe("mnist_mlp", device);
    row.batch_size = batch_size;
    planner.add(study::batch_size, row, 1 + batch_size / 50.0);
  }
}

void add_cpu_studies(Planner& planner) {
  const Row usual = planner.recipe("mnist_cnn", "cpu");
  for (int threads = 1; threads < 2 * usual.threads; threads *= 2) {
    Row row = usual;
    row.threads = std::min(threads, usual.threads);
    planner.add(study::threads, row, 2);
  }
  bool is_available = false;
  for (const std::string instruction_set : {"avx512", "avx2", "portable"}) {
    is_available = is_available || instruction_set == usual.instruction_set;
    Row row = usual;
    row.instruction_set = instruction_set;
    if (is_available) planner.add(study::instruction_set, row, instruction_set == "portable" ? 4 : 2);
  }
}

}  // namespace

Machine survey(const std::optional<std::string>& name) {
  const doctor::Findings findings = doctor::examine();
  utsname system{};
  uname(&system);
  const int cores = findings.cpu.usable_cores;
  const std::string cpu = fmt::format("{}, {} core{}", cpu_name(system.machine), cores, cores == 1 ? "" : "s");
  Machine machine{
      .name = name.value_or(cpu),
      .date = fmt::format("{:%Y-%m-%d}", fmt::gmtime(std::time(nullptr))),
      .system = fmt::format("{} on {}, {} kernels", system.sysname, system.machine, findings.cpu.instruction_set),
      .versions = versions_of(findings),
      .processors = {{"cpu", cpu, measure_peak({})}}};
  if (!doctor::can_use_gpu(findings)) {
    machine.gpu_absence = why_no_gpu(findings);
    return machine;
  }
  for (int index = 0; const auto& [info, problem] : findings.cuda.gpus) {
    const hy::Device gpu = hy::Device::cuda(index++);
    if (!problem) machine.processors.push_back({to_string(gpu), info.name, measure_peak(gpu)});
  }
  return machine;
}

std::vector<Row> plan_rows(const std::vector<Processor>& processors, bool is_quick) {
  Planner planner(is_quick);
  for (const Experiment& experiment : experiments) {
    for (const Processor& each : processors) planner.add(study::recipe, planner.recipe(experiment.name, each.device));
  }
  for (const Processor& each : processors) add_sweeps(each.device, planner);
  add_cpu_studies(planner);
  return planner.rows;
}

}  // namespace comparison
