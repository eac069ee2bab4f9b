#include "tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "answers.hpp"

namespace comparison {
namespace {

// Text from a file must not move the cursor, or end its cell.
std::string plain(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == '\x7f' || c == '|'; }, ' ');
  return text;
}

std::string to_markdown(Table table) {
  std::vector<std::size_t> widths(table[0].size());
  for (const auto& line : table) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::clamp<std::size_t>(line[i].size(), widths[i], 40);
  }
  auto& rule = *table.emplace(table.begin() + 1);
  for (const std::size_t width : widths) rule.emplace_back(width, '-');
  std::string text = "\n";
  for (const auto& line : table) {
    for (std::size_t i = 0; i < line.size(); ++i) text += fmt::format("| {:<{}} ", plain(line[i]), widths[i]);
    text += "|\n";
  }
  return text;
}

}  // namespace

Table table_of_rows(const Machine& machine) {
  Table table{{"Job", "Step", "Whole run"}};
  for (const Row& row : machine.rows) {
    const bool is_recipe = &row == machine.row_of(row.experiment, row.device);
    std::string step = row.step_ms.empty() ? "" : with_spread(row.step_ms);
    if (!row.error.empty()) step += (step.empty() ? "failed: " : ", then failed: ") + row.error;
    std::string whole = is_recipe ? to_string(whole_run_of(row)) : "";
    if (row.whole_seconds > 0) whole += fmt::format(", to {:.1f}% accuracy", 100 * row.test_accuracy);
    table.push_back({title_of(row), step.empty() ? "not run" : step, whole});
  }
  return table;
}

Table table_of_contests(const Machine& machine) {
  std::vector<std::string> header{"Milliseconds a step"};
  for (const Contender& each : machine.contenders) {
    if (std::ranges::count(header, each.name) == 0) header.push_back(each.name);
  }
  header.emplace_back("Ratio");
  Table table{header};
  for (const auto& [contenders, ratio] : contests_of(machine)) {
    auto& line = table.emplace_back(header.size());
    line.front() = fmt::format("{} on {}", contenders[0]->workload, contenders[0]->device);
    for (const Contender* each : contenders) {
      line[std::ranges::find(header, each->name) - header.begin()] =
          each->step_ms.empty() ? each->error : figure(median(each->step_ms)) + (each->step_ms.size() == 1 ? "*" : "");
    }
    if (ratio) line.back() = fmt::format("{:.1f}x", *ratio);
  }
  return table;
}

std::string summary_of(const Machine& machine) {
  std::string text = fmt::format("{}\nData: {}\n", plain(machine.name), plain(machine.data));
  if (!machine.gpu_absence.empty()) text += fmt::format("No GPU: {}\n", plain(machine.gpu_absence));
  text += to_markdown(table_of_rows(machine));
  if (!machine.contenders.empty()) {
    text += to_markdown(table_of_contests(machine)) + "\nThe ratio is the fastest peer's time over ours. * One run.\n";
  }
  text += '\n';
  for (const Experiment& each : experiments) text += fmt::format("{}: {}\n", each.name, plain(answer(machine, each)));
  return text;
}

}  // namespace comparison
