#include "results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <hayate/staged_file.hpp>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "experiments.hpp"

namespace hayate {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelProfile, name, seconds)
}

namespace comparison {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Row, device, threads, steps, step_ms, flop_per_step, kernels, error, experiment,
                                   studies, width, batch_size, instruction_set, start_seconds, losses, whole_seconds,
                                   test_accuracy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Contender, workload, device, name, mode, step_ms, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Processor, device, name, peak_flops)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Machine, name, date, system, versions, data, gpu_absence, is_complete, processors,
                                   rows, contenders)

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::string_view format_name = "hayate-comparison";
constexpr int format_version = 1;
constexpr std::uintmax_t most_bytes = 64 << 20;

void require(bool holds, std::string_view otherwise) {
  if (!holds) throw std::runtime_error(std::string(otherwise));
}

// The charts take logarithms of these.
void check_times(const std::vector<double>& step_ms) {
  require(std::ranges::all_of(step_ms, [](double ms) { return ms > 1e-9 && ms < 1e12; }),
          "a step's time is impossible");
}

void check(const Machine& machine) {
  require(!machine.processors.empty() && machine.processors[0].device == "cpu", "a machine has no CPU");
  for (const Row& row : machine.rows) {
    require(find_experiment(row.experiment) != nullptr, "there is no experiment " + json(row.experiment).dump());
    const bool is_swept =
        std::ranges::count(row.studies, study::width) + std::ranges::count(row.studies, study::batch_size) > 0;
    require(row.threads > 0 && (!is_swept || (row.width > 0 && row.batch_size > 0)), "a row's sizes are impossible");
    check_times(row.step_ms);
  }
  for (const Contender& contender : machine.contenders) check_times(contender.step_ms);
}

std::vector<Machine> machines_in(const fs::path& path) {
  require(fs::file_size(path) <= most_bytes, fmt::format("it is over {} MiB", most_bytes >> 20));
  std::ifstream file(path);
  require(file.is_open(), "it cannot be opened");
  const json results = json::parse(file, nullptr, false);
  require(!results.is_discarded(), "it is cut off, or is not JSON");
  require(results.contains("format") && results["format"] == format_name, "it is not a results.json of this program");
  const auto version = results.at("version").get<std::int64_t>();
  require(version <= format_version,
          fmt::format("it is of version {}, and this Hayate reads up to {}; use a later one", version, format_version));
  auto machines = results.at("machines").get<std::vector<Machine>>();
  require(!machines.empty(), "it has no machine");
  std::ranges::for_each(machines, check);
  return machines;
}

}  // namespace

std::vector<const Row*> Machine::rows_of(std::string_view study, std::string_view device) const {
  std::vector<const Row*> found;
  for (const Row& row : rows) {
    if (row.device == device && !row.step_ms.empty() && std::ranges::count(row.studies, study) > 0)
      found.push_back(&row);
  }
  return found;
}

const Row* Machine::row_of(std::string_view experiment, std::string_view device) const {
  const std::vector<const Row*> recipes = rows_of(study::recipe, device);
  const auto found = std::ranges::find(recipes, experiment, &Row::experiment);
  return found == recipes.end() ? nullptr : *found;
}

std::vector<Machine> read_results(const fs::path& path) {
  try {
    return machines_in(path);
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("cannot use \"{}\": {}", path.string(), error.what()));
  }
}

void write_results(const fs::path& path, const std::vector<Machine>& machines) {
  const json results{{"format", format_name}, {"version", format_version}, {"machines", machines}};
  write_text(path, results.dump(1, ' ', false, json::error_handler_t::replace) + '\n');
}

std::vector<Contender> read_contenders(const fs::path& path) { return json::parse(std::ifstream(path)); }

void write_text(const fs::path& path, std::string_view text) {
  hayate::StagedFile file(path);
  file.append(text);
  file.publish();
}

}  // namespace comparison
