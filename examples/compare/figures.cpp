#include "figures.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "answers.hpp"
#include "charts.hpp"

namespace comparison {
namespace {

/// A processor, with the label and colour that it has in every chart.
struct Series {
  const Machine* machine;
  const Processor* processor;
  std::string label;
  int colour;

  [[nodiscard]] bool is_cpu() const { return processor->device == "cpu"; }
  [[nodiscard]] const Row* row_of(const Experiment& experiment) const {
    return machine->row_of(experiment.name, processor->device);
  }
  [[nodiscard]] std::vector<Point> sweep(std::string_view study) const {
    return sweep_of(*machine, study, processor->device);
  }
};

std::vector<Series> series_of(const Machines& machines) {
  std::vector<Series> all;
  for (const Machine& machine : machines) {
    for (const Processor& processor : machine.processors) {
      const std::string label = title_of(processor, machine) + (machines.size() > 1 ? " · " + machine.name : "");
      all.push_back({&machine, &processor, label, static_cast<int>(all.size())});
    }
  }
  return all;
}

Markup card(const std::string& title, const Markup& chart, const std::string& remark) {
  return Markup("<figure><figcaption>{}</figcaption>{}{}</figure>\n", title, chart,
                remark.empty() ? Markup{} : Markup("<p>{}</p>", remark));
}
Markup card(const std::string& title, const std::vector<Bar>& bars, const std::string& remark = {}) {
  return bars.empty() ? Markup{} : card(title, bar_chart(title, bars), remark);
}
Markup card(const std::string& title, LineChart chart, const std::string& remark = {}) {
  std::erase_if(chart.lines, [](const Line& line) { return line.points.empty(); });
  return chart.lines.empty() ? Markup{} : card(title, line_chart(title, chart), remark);
}

Bar whole_run_bar(const Series& series, const Row& row) {
  const WholeRun run = whole_run_of(row);
  return {series.label, to_string(run), series.colour, run.seconds, run.least, run.most, !run.is_measured};
}

// A card for each experiment, with a bar for each processor. With one processor, that would be cards of one bar.
Markup by_experiment(const Machines& machines, const std::string& title_if_alone,
                     const std::function<Bar(const Series&, const Row&)>& bar_of) {
  const std::vector<Series> all = series_of(machines);
  Markup cards;
  std::vector<Bar> bars;
  for (const Experiment& experiment : experiments) {
    for (const Series& series : all) {
      const Row* row = series.row_of(experiment);
      bars.push_back(row != nullptr ? bar_of(series, *row) : Bar{series.label, "not measured"});
    }
    if (all.size() == 1) {
      bars.back().label = experiment.name;
    } else {
      cards += card(std::string(experiment.name), std::exchange(bars, {}));
    }
  }
  return cards += card(title_if_alone, bars);
}

std::vector<BarGroup> contests_as_bars(const Machines& machines) {
  std::vector<BarGroup> groups;
  for (const Machine& machine : machines) {
    for (const auto& [contenders, ratio] : contests_of(machine)) {
      BarGroup& group = groups.emplace_back(BarGroup{contenders[0]->workload + " on " + contenders[0]->device, {}});
      if (ratio) group.heading += fmt::format(": {:.1f}x", *ratio);
      if (machines.size() > 1) group.heading += " · " + machine.name;
      for (const Contender* each : contenders) {
        const bool is_ours = each->name == our_name;
        const std::string name = each->name.substr(0, each->name.find(" on "));  // The table has Keras's backend.
        const std::string label = is_ours || each->mode.empty() ? name : name + ", " + each->mode;
        group.bars.push_back(each->step_ms.empty() ? Bar{label, each->error}
                                                   : bar_of_times(label, each->step_ms, is_ours ? 0 : grey));
      }
    }
  }
  return groups;
}

Markup sweep_card(const Machines& machines, std::string_view study, const std::string& title,
                  const std::string& x_title) {
  LineChart chart{x_title, "Milliseconds a step", true};
  std::string remark;
  for (const Series& series : series_of(machines)) {
    chart.lines.push_back({series.label, series.colour, series.sweep(study)});
    if (series.is_cpu()) continue;
    const auto [where, words] = overtaking(sweep_of(*series.machine, study, "cpu"), series.sweep(study));
    if (where) chart.crossings.push_back(*where);
    remark += fmt::format("{} {}. ", series.label, words);
  }
  return card(title, chart, remark.empty() ? "With no GPU, there is no crossing to mark." : remark);
}

Markup threads_card(const Series& cpu) {
  LineChart chart{"Threads", "Milliseconds a step", true, {{cpu.label, cpu.colour, cpu.sweep(study::threads)}}};
  if (chart.lines[0].points.size() < 2) return {};
  const Point first = chart.lines[0].points.front();
  const Point last = chart.lines[0].points.back();
  chart.lines.push_back({"Perfect scaling", grey, {first, {last.x, first.y * first.x / last.x}}, "dashed"});
  return card("Threads", chart,
              fmt::format("{} threads are {:.2f} times as fast as {}.", last.x, first.y / last.y, first.x));
}

Markup instruction_sets_card(const Series& cpu) {
  std::vector<Bar> bars;
  for (const Row* row : cpu.machine->rows_of(study::instruction_set, "cpu")) {
    bars.push_back(bar_of_times(row->instruction_set, row->step_ms, cpu.colour));
  }
  if (bars.size() < 2) return {};
  return card(
      "Instruction sets, " + cpu.label, bars,
      fmt::format("{} is {:.1f} times as fast as {}. Hayate picks the best at run time, so a native build would "
                  "add nothing.",
                  bars.front().label, bars.back().value / bars.front().value, bars.back().label));
}

Bar kernel_bar(const hayate::KernelProfile& kernel, double total, int colour) {
  Bar bar{kernel.name, fmt::format("{:.0f}%", 100 * kernel.seconds / total), colour, kernel.seconds};
  bar.tooltip = kernel.name;
  // Where several kernels run as one, their shapes would crowd out their names.
  if (std::ranges::count(kernel.name, '[') < 2) return bar;
  bar.label.clear();
  for (bool is_in_shape = false; const char c : kernel.name) {
    if (c == '[' && bar.label.ends_with(' ')) bar.label.pop_back();
    if (!is_in_shape && c != '[') bar.label += c;
    is_in_shape = c == '[' || (is_in_shape && c != ']');
  }
  return bar;
}

Markup kernels_card(const Series& series, const Row& row) {
  constexpr std::ptrdiff_t most_shown = 5;
  std::vector<hayate::KernelProfile> kernels = row.kernels;
  std::ranges::sort(kernels, std::greater{}, &hayate::KernelProfile::seconds);
  double total = 0;
  hayate::KernelProfile rest{fmt::format("{} other kernels", std::ssize(kernels) - most_shown)};
  for (std::ptrdiff_t i = 0; i < std::ssize(kernels); ++i) {
    total += kernels[i].seconds;
    if (i >= most_shown) rest.seconds += kernels[i].seconds;
  }
  std::vector<Bar> bars;
  for (std::ptrdiff_t i = 0; i < std::min(std::ssize(kernels), most_shown); ++i) {
    bars.push_back(kernel_bar(kernels[i], total, series.colour));
  }
  if (rest.seconds > 0) bars.push_back(kernel_bar(rest, total, grey));

  const double flops = row.flop_per_step / row.median_ms() * 1e3;
  const double peak = series.processor->peak_flops;
  std::string remark = figure(flops / 1e9) + " GFLOP/s";
  if (peak > 0)
    remark += fmt::format(", or {}% of the measured peak of {}", figure(100 * flops / peak), figure(peak / 1e9));
  return card(fmt::format("{}, {}", row.experiment, series.label), bars, remark + '.');
}

}  // namespace

Markup step_figures(const Machines& machines) {
  return by_experiment(machines, "A step on the CPU", [](const Series& series, const Row& row) {
    return bar_of_times(series.label, row.step_ms, series.colour);
  });
}

Markup whole_run_figures(const Machines& machines) {
  return by_experiment(machines, "A whole run on the CPU", whole_run_bar);
}

Markup peer_figures(const Machines& machines) {
  Markup cards;
  for (const auto& [heading, bars] : contests_as_bars(machines)) cards += card(heading, bars);
  return cards;
}

Markup peer_chart_file(const Machines& machines) {
  return bar_chart_file("Time of a training step in Hayate and its peers", contests_as_bars(machines));
}

Markup sweep_figures(const Machines& machines) {
  return sweep_card(machines, study::width, "Layer width", "Units in the hidden layer") +=
         sweep_card(machines, study::batch_size, "Batch size", "Samples in a batch");
}

Markup cpu_figures(const Machines& machines) {
  Markup cards;
  for (const Series& series : series_of(machines)) {
    if (series.is_cpu()) (cards += threads_card(series)) += instruction_sets_card(series);
  }
  return cards;
}

Markup loss_figures(const Machines& machines) {
  Markup cards;
  for (const Experiment& experiment : experiments) {
    LineChart chart{"Step", "Loss"};
    double widest_gap = 0;
    bool is_same_data = true;
    for (const Series& series : series_of(machines)) {
      const Row* row = series.row_of(experiment);
      if (row == nullptr || row->losses.empty()) continue;
      is_same_data = is_same_data && series.machine->data == machines[0].data;
      Line& line = chart.lines.emplace_back(Line{series.label, series.colour, {}});
      for (const double loss : row->losses) line.points.push_back({static_cast<double>(line.points.size() + 1), loss});
      for (std::size_t i = 0; i < std::min(line.points.size(), chart.lines[0].points.size()); ++i) {
        widest_gap = std::max(widest_gap, std::abs(line.points[i].y - chart.lines[0].points[i].y));
      }
    }
    if (chart.lines.size() > 1) chart.lines[0].style = "wide";  // so that it shows under the others
    const std::string gap = fmt::format("The curves are at most {:.2g} apart.", widest_gap);
    cards += card(std::string(experiment.name), chart,
                  chart.lines.size() < 2 ? ""
                  : is_same_data         ? gap
                                         : "These machines ran on different data.");
  }
  return cards;
}

Markup kernel_figures(const Machines& machines) {
  Markup cards;
  for (const Experiment& experiment : experiments) {
    for (const Series& series : series_of(machines)) {
      if (const Row* row = series.row_of(experiment)) cards += kernels_card(series, *row);
    }
  }
  return cards;
}

Markup published_figures(const Machines& machines) {
  Markup cards;
  for (const Experiment& experiment : experiments) {
    std::vector<Bar> bars;
    for (const auto& [name, hardware, software, seconds] : published) {
      if (name == experiment.name)
        bars.push_back({fmt::format("{}; {}", hardware, software), duration(seconds), grey, seconds});
    }
    if (bars.empty()) continue;
    for (const Series& series : series_of(machines)) {
      const Row* row = series.row_of(experiment);
      if (row == nullptr) continue;
      bars.push_back(whole_run_bar(series, *row));
      bars.back().label = "Hayate here: " + series.label;
    }
    cards += card(std::string(experiment.name), bars);
  }
  return cards;
}

}  // namespace comparison
