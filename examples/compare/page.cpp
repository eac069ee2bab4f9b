#include "page.hpp"

#include "answers.hpp"
#include "figures.hpp"
#include "style.hpp"
#include "tables.hpp"

namespace comparison {
namespace {

Markup section(std::string_view title, std::string_view introduction, const Markup& cards) {
  if (cards.source().empty()) return {};
  return Markup("<h2>{}</h2>\n<p>{}</p>\n<div class=\"cards\">{}</div>\n", title, introduction, cards);
}

Markup to_markup(const Table& table) {
  Markup lines;
  for (const auto& line : table) {
    Markup cells;
    for (const std::string& cell : line) cells += Markup("<{0}>{1}</{0}>", &line == table.data() ? "th" : "td", cell);
    lines += Markup("<tr>{}</tr>\n", cells);
  }
  return Markup("<table>{}</table>", lines);
}

Markup answers_of(const Machine& machine) {
  Markup list;
  for (const Experiment& each : experiments) {
    list += Markup("<dt>{} <small>{}</small></dt><dd>{}</dd>\n", each.name, each.title, answer(machine, each));
  }
  Markup notes("<p>Timed on {}.</p>", machine.data);
  if (!machine.gpu_absence.empty())
    notes += Markup("<p>There is no GPU in these results: {}.</p>", machine.gpu_absence);
  if (!machine.is_complete) notes += Markup("<p>This comparison was interrupted, and shows what it had finished.</p>");
  for (const Row& row : machine.rows) {
    if (!row.error.empty()) notes += Markup("<p>{} failed: {}</p>", title_of(row), row.error);
  }
  return Markup("<div class=\"panel\"><h3>{}</h3><dl>{}</dl>{}</div>\n", machine.name, list, notes);
}

Markup facts_of(const Machine& machine) {
  Markup list;
  const auto add = [&](std::string_view term, std::string_view text) {
    list += Markup("<dt>{}</dt><dd>{}</dd>\n", term, text);
  };
  for (const Processor& processor : machine.processors) add(processor.device, processor.name);
  add("System", machine.system);
  add("Versions", machine.versions);
  add("Data", machine.data);
  add("Date", machine.date);
  Markup tables = to_markup(table_of_rows(machine));
  if (!machine.contenders.empty()) tables += to_markup(table_of_contests(machine));
  return Markup(
      "<div class=\"panel\"><h3>{}</h3><dl>{}</dl></div>\n"
      "<details class=\"panel\"><summary>Every figure, as a table</summary>{}</details>\n",
      machine.name, list, tables);
}

Markup sections_of(const Machines& machines) {
  Markup times = step_figures(machines);
  const Markup whole_runs = whole_run_figures(machines);
  const bool is_alone = machines.size() == 1 && machines[0].processors.size() == 1;
  if (is_alone) times += whole_runs;
  Markup all = section(is_alone ? "Time per step and per whole run" : "Time per step",
                       "Shorter is faster. A bar is the median of the repeats, and its whisker their range.", times);
  all += section("Time per whole run", "A pale bar is extrapolated from short runs.", is_alone ? Markup{} : whole_runs);
  all += section("Beside PyTorch, JAX and Keras",
                 "The same networks, in turns, each peer in its fastest mode. The ratio is the fastest peer's time "
                 "over Hayate's. Here Hayate's time includes its first steps, and the peers' does not.",
                 peer_figures(machines));
  all += section("How much work a GPU needs",
                 "A GPU needs enough work in each step to repay its launches. These runs vary mnist_mlp. Both axes are "
                 "logarithmic.",
                 sweep_figures(machines));
  all += section("What the CPU's cores and instructions buy", "A step of mnist_cnn.", cpu_figures(machines));
  all += section("Loss curves",
                 "The loss of each of the first steps. Every device draws the same weights, batches and dropout, so "
                 "only rounding parts their curves.",
                 loss_figures(machines));
  all += section("Where a step's time goes",
                 "The longest kernels, named by the ops fused in them. The peak is the rate of a large matrix product. "
                 "A step's rate counts its products by their definitions, so skipping zeros and Winograd's algorithm "
                 "can take it past the peak.",
                 kernel_figures(machines));
  return all += section("Published figures, from other people's hardware",
                        "Grey bars are whole runs that others published for these recipes, with the software of their "
                        "day. They were not measured here.",
                        published_figures(machines));
}

}  // namespace

std::string page_of(const Machines& machines) {
  Markup answers;
  Markup facts;
  for (const Machine& machine : machines) {
    answers += answers_of(machine);
    facts += facts_of(machine);
  }
  return Markup(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>CPU or GPU? A Hayate comparison</title><style>{}{}</style></head><body>
<h1>CPU or GPU?</h1>
<p>How long five training jobs take, from start to finish. A time with “about” is extrapolated from short runs.</p>
{}{}<h2>Machine and method</h2>
<p>Each run is one of Hayate's trainers in a process of its own, in float32, with its own batches and augmentation. A
step's time is the mean over a run, without its first three steps. Runs are repeated in three rounds. A whole run is
as many steps as the recipe takes on its real data set, with the device's start, and without reading files and evaluating. Unless
it was run, it is extrapolated from the step's time. Speed depends on the data, since the CPU skips its zeros.</p>
{}</body></html>
)",
                Markup(chart_style), Markup(page_style), answers, sections_of(machines), facts)
      .source();
}

}  // namespace comparison
