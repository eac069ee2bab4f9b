// What the results say, in numbers and in words, for the table and the page alike.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "experiments.hpp"
#include "results.hpp"

namespace comparison {

/// With three significant digits, or all those before the point.
std::string figure(double number);
/// As in `4.20 s` or `12.5 min`.
std::string duration(double seconds);
/// As in `1.20 ms (1.10 to 1.35)`.
std::string with_spread(const std::vector<double>& step_ms);
double median(const std::vector<double>& step_ms);

/// Its trainer, its device, and what its study has changed.
std::string title_of(const Row& row);
/// `CPU`, or a GPU's name and, where there are several, its number.
std::string title_of(const Processor& processor, const Machine& machine);

struct WholeRun {
  double seconds;
  double least;
  double most;
  bool is_measured;
};
/// The row must have times.
WholeRun whole_run_of(const Row& row);
/// As in `4.20 s, extrapolated`.
std::string to_string(const WholeRun& run);

/// One sentence: how long the whole job takes, and which device is the faster.
std::string answer(const Machine& machine, const Experiment& experiment);

struct Point {
  double x;
  double y;
};
/// Each row's median time, against the size that `study` sweeps.
std::vector<Point> sweep_of(const Machine& machine, std::string_view study, std::string_view device);

struct Overtaking {
  std::optional<Point> where;  ///< Between two measured sizes, on logarithmic axes.
  std::string words;
};
/// Where the GPU takes the lead and keeps it.
Overtaking overtaking(const std::vector<Point>& cpu, const std::vector<Point>& gpu);

/// The contenders on one workload and device.
struct Contest {
  std::vector<const Contender*> contenders;
  std::optional<double> ratio;  ///< The fastest peer's time over ours.
};
std::vector<Contest> contests_of(const Machine& machine);

}  // namespace comparison
