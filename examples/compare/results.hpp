// What a comparison has measured, and its file. docs/compare.md describes the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <hayate/timing.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace comparison {

/// The questions that a row can help to answer.
namespace study {
inline constexpr std::string_view recipe = "recipe";
inline constexpr std::string_view width = "width";
inline constexpr std::string_view batch_size = "batch_size";
inline constexpr std::string_view threads = "threads";
inline constexpr std::string_view instruction_set = "instruction_set";
}  // namespace study

/// One trainer, with one set of flags, on one device.
struct Row : hayate::Timing {
  std::string experiment{};
  std::vector<std::string> studies{};
  std::int64_t width = 0;  ///< With `batch_size`, 0 leaves it to the recipe.
  std::int64_t batch_size = 0;
  std::string instruction_set{};
  double start_seconds = 0;  ///< What starting the device and the first steps add to a run.
  std::vector<double> losses{};
  double whole_seconds = 0;  ///< With `test_accuracy`, 0 unless the whole recipe was run.
  double test_accuracy = 0;
};

/// Hayate's or a peer's times in its fastest mode, from runs that were taken in turns.
struct Contender {
  std::string workload;
  std::string device;
  std::string name;
  std::string mode{};
  std::vector<double> step_ms{};
  std::string error{};
};
inline constexpr std::string_view our_name = "Hayate";

struct Processor {
  std::string device;
  std::string name;
  double peak_flops = 0;  ///< Of a large product; 0 if that failed.
};

struct Machine {
  std::string name;
  std::string date{};
  std::string system{};
  std::string versions{};
  std::string data{};
  std::string gpu_absence{};  ///< Why there is no GPU, if there is none.
  bool is_complete = false;
  std::vector<Processor> processors{};  ///< The CPU first.
  std::vector<Row> rows{};
  std::vector<Contender> contenders{};

  /// Those that have times.
  [[nodiscard]] std::vector<const Row*> rows_of(std::string_view study, std::string_view device) const;
  /// As the recipe has it. Null if there is no time.
  [[nodiscard]] const Row* row_of(std::string_view experiment, std::string_view device) const;
};

/// Throws, naming the file, unless it is whole and of a version that this program knows.
std::vector<Machine> read_results(const std::filesystem::path& path);
void write_results(const std::filesystem::path& path, const std::vector<Machine>& machines);

/// From the file that `ratios.py --json` writes.
std::vector<Contender> read_contenders(const std::filesystem::path& path);

/// Whole or not at all.
void write_text(const std::filesystem::path& path, std::string_view text);

}  // namespace comparison
