#include "answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace comparison {
namespace {

std::string about(const WholeRun& run) { return (run.is_measured ? "" : "about ") + duration(run.seconds); }

std::string verdict(const WholeRun& cpu, const WholeRun& gpu, const std::string& gpu_name) {
  if (cpu.least <= gpu.most && gpu.least <= cpu.most) {
    return fmt::format("Neither is clearly faster: the CPU takes {}, and the {} {}.", about(cpu), gpu_name, about(gpu));
  }
  const bool cpu_wins = cpu.seconds < gpu.seconds;
  const WholeRun& faster = cpu_wins ? cpu : gpu;
  const WholeRun& slower = cpu_wins ? gpu : cpu;
  return fmt::format("The {} is {:.1f} times as fast: it takes {}, and the {} {}.", cpu_wins ? "CPU" : gpu_name,
                     slower.seconds / faster.seconds, about(faster), cpu_wins ? gpu_name : "CPU", about(slower));
}

}  // namespace

std::string figure(double number) {
  const double decimals = number == 0 ? 0 : 2 - std::floor(std::log10(std::abs(number) * 1.0005));
  return fmt::format("{:.{}f}", number, static_cast<int>(std::fmin(std::fmax(decimals, 0), 9)));
}

std::string duration(double seconds) {
  if (seconds < 120) return figure(seconds) + " s";
  return seconds < 7200 ? figure(seconds / 60) + " min" : figure(seconds / 3600) + " h";
}

double median(const std::vector<double>& step_ms) {
  return hayate::Timing{.device = {}, .step_ms = step_ms}.median_ms();
}

std::string with_spread(const std::vector<double>& step_ms) {
  if (step_ms.size() == 1) return figure(step_ms[0]) + " ms (one run)";
  const auto [least, most] = std::ranges::minmax(step_ms);
  return fmt::format("{} ms ({} to {})", figure(median(step_ms)), figure(least), figure(most));
}

std::string title_of(const Row& row) {
  const std::string title = fmt::format("{} on {}", row.experiment, row.device);
  const std::string_view study = row.studies.empty() ? study::recipe : std::string_view(row.studies[0]);
  if (study == study::width) return fmt::format("{}, width {}", title, row.width);
  if (study == study::batch_size) return fmt::format("{}, batch {}", title, row.batch_size);
  if (study == study::threads) return fmt::format("{}, {} thread{}", title, row.threads, row.threads == 1 ? "" : "s");
  return study == study::instruction_set ? fmt::format("{}, {}", title, row.instruction_set) : title;
}

std::string title_of(const Processor& processor, const Machine& machine) {
  if (processor.device == "cpu") return "CPU";
  return machine.processors.size() > 2 ? fmt::format("{} ({})", processor.name, processor.device) : processor.name;
}

WholeRun whole_run_of(const Row& row) {
  if (row.whole_seconds > 0) return {row.whole_seconds, row.whole_seconds, row.whole_seconds, true};
  const auto at = [&](double step_ms) {
    return row.start_seconds + step_ms / 1e3 * static_cast<double>(find_experiment(row.experiment)->whole_steps);
  };
  const auto [least, most] = std::ranges::minmax(row.step_ms);
  return {at(row.median_ms()), at(least), at(most), false};
}

std::string to_string(const WholeRun& run) { return duration(run.seconds) + (run.is_measured ? "" : ", extrapolated"); }

std::string answer(const Machine& machine, const Experiment& experiment) {
  std::optional<WholeRun> gpu;
  std::string gpu_name;
  for (const Processor& processor : machine.processors) {
    const Row* row = machine.row_of(experiment.name, processor.device);
    if (processor.device == "cpu" || row == nullptr || (gpu && gpu->seconds <= whole_run_of(*row).seconds)) continue;
    gpu = whole_run_of(*row);
    gpu_name = title_of(processor, machine);
  }
  const Row* on_cpu = machine.row_of(experiment.name, "cpu");
  if (on_cpu == nullptr && !gpu) return "It was not measured.";
  if (on_cpu == nullptr) return fmt::format("The {} takes {}; the CPU was not measured.", gpu_name, about(*gpu));
  const WholeRun cpu = whole_run_of(*on_cpu);
  return gpu ? verdict(cpu, *gpu, gpu_name) : fmt::format("The CPU takes {}; no GPU was measured.", about(cpu));
}

std::vector<Point> sweep_of(const Machine& machine, std::string_view study, std::string_view device) {
  std::vector<Point> points;
  for (const Row* row : machine.rows_of(study, device)) {
    const std::int64_t size = study == study::width     ? row->width
                              : study == study::threads ? row->threads
                                                        : row->batch_size;
    points.push_back({static_cast<double>(size), row->median_ms()});
  }
  std::ranges::sort(points, {}, &Point::x);
  return points;
}

Overtaking overtaking(const std::vector<Point>& cpu, const std::vector<Point>& gpu) {
  struct Lead {
    Point on_cpu;
    double of_gpu;  // the logarithm of the times' ratio
  };
  std::vector<Lead> leads;
  for (const Point& point : cpu) {
    const auto same = std::ranges::find(gpu, point.x, &Point::x);
    if (same != gpu.end()) leads.push_back({point, std::log(point.y / same->y)});
  }
  if (leads.empty()) return {{}, "cannot be compared"};
  if (leads.back().of_gpu <= 0) return {{}, fmt::format("is behind at {}, the largest tried", leads.back().on_cpu.x)};
  auto ahead = leads.end() - 1;
  while (ahead != leads.begin() && ahead[-1].of_gpu > 0) --ahead;
  if (ahead == leads.begin()) return {{}, "is ahead at every size tried"};

  const Lead& behind = ahead[-1];
  const double share = behind.of_gpu / (behind.of_gpu - ahead->of_gpu);
  const auto between = [share](double from, double to) { return from * std::pow(to / from, share); };
  const Point where{between(behind.on_cpu.x, ahead->on_cpu.x), between(behind.on_cpu.y, ahead->on_cpu.y)};
  return {where,
          fmt::format("overtakes between {} and {}, at about {:.0f}", behind.on_cpu.x, ahead->on_cpu.x, where.x)};
}

std::vector<Contest> contests_of(const Machine& machine) {
  std::vector<Contest> contests;
  for (const Contender& contender : machine.contenders) {
    auto found = std::ranges::find_if(contests, [&](const Contest& contest) {
      return contest.contenders[0]->workload == contender.workload && contest.contenders[0]->device == contender.device;
    });
    if (found == contests.end()) found = contests.emplace(found);
    found->contenders.push_back(&contender);
  }
  for (Contest& contest : contests) {
    double ours = std::numeric_limits<double>::quiet_NaN();
    double fastest_peer = ours;
    for (const Contender* each : contest.contenders) {
      double& best = each->name == our_name ? ours : fastest_peer;
      best = std::fmin(best, median(each->step_ms));
    }
    if (!std::isnan(fastest_peer / ours)) contest.ratio = fastest_peer / ours;
  }
  return contests;
}

}  // namespace comparison
