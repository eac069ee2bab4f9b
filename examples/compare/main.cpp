// hayate_compare: times the trainers on every usable device, and writes a page that says what a GPU buys.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <hayate/staged_file.hpp>
#include <iostream>
#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include "figures.hpp"
#include "measure.hpp"
#include "page.hpp"
#include "process.hpp"
#include "survey.hpp"
#include "tables.hpp"

namespace comparison {
namespace {

namespace fs = std::filesystem;

constexpr int usage_status = 2;
constexpr int interrupted_status = 130;

struct Flags {
  bool quick = false;
  bool peers = false;
  fs::path out = "comparison";
  std::vector<std::string> data;
  std::optional<std::string> name;
  std::optional<double> whole_within;
  std::optional<fs::path> trainers;
  std::vector<std::string> peer_flags;
  std::vector<fs::path> merged;
};

void declare(CLI::App& app, Flags& flags) {
  app.add_option("--out", flags.out, "The folder for results.json and report.html")
      ->type_name("DIR")
      ->capture_default_str();
  CLI::Option* const merge =
      app.add_option("--merge", flags.merged, "Measure nothing, and put these results in one report")
          ->type_name("FILE");
  CLI::Option* const peers = app.add_flag("--peers", flags.peers, "Install and time PyTorch, JAX and Keras too");
  for (CLI::Option* option : {
           peers,
           app.add_flag("--quick", flags.quick, "Short runs on the bundled sample, with no download"),
           app.add_option("--data", flags.data, "MNIST or CIFAR files that you have; what they lack is downloaded")
               ->type_name("PATH"),
           app.add_option("--name", flags.name, "This machine's name in the report; by default, its CPU's"),
           app.add_option("--whole-within", flags.whole_within,
                          "Run whole each job that should take at most this long; 600, or 0 with --quick")
               ->type_name("SECONDS")
               ->check(CLI::NonNegativeNumber),
           app.add_option("--trainers", flags.trainers, "The folder of another build's trainers")
               ->check(CLI::ExistingDirectory),
           app.add_option("PEER_FLAGS", flags.peer_flags, "After --, flags of ratios.py, such as --peers torch")
               ->needs(peers),
       }) {
    option->excludes(merge);
  }
}

// A build has the trainers beside this program, and an installation has them in a folder of Hayate's own.
fs::path trainers_folder() {
  const fs::path own = fs::read_symlink("/proc/self/exe").parent_path();
  return fs::exists(own / "mnist_mlp") ? own : (own / HAYATE_INSTALLED_TRAINERS).lexically_normal();
}

Machine measure(const Flags& flags) {
  Machine machine = survey(flags.name);
  const Setup setup{.trainers = fs::absolute(flags.trainers.value_or(trainers_folder())),
                    .data = find_data(flags.data, flags.quick),
                    .longest_whole_run = flags.whole_within.value_or(flags.quick ? 0 : 600),
                    .save = [&] { write_results(flags.out / "results.json", {machine}); }};
  machine.data = fmt::format("{} and {}", setup.data.mnist.description, setup.data.cifar.description);
  machine.rows = plan_rows(machine.processors, flags.quick);

  catch_interruptions();
  measure_rows(setup, machine);
  if (flags.peers) {
    std::vector<std::string> command{"python3", trainers_folder() / "peers/ratios.py"};
    command.insert(command.end(), flags.peer_flags.begin(), flags.peer_flags.end());
    measure_peers(setup, command, machine);
  }
  machine.is_complete = !is_interrupted();
  return machine;
}

Machines merge(const std::vector<fs::path>& paths) {
  Machines machines;
  for (const fs::path& path : paths) std::ranges::move(read_results(path), std::back_inserter(machines));
  // Two runs on one machine must still be told apart.
  for (auto machine = machines.begin(); machine != machines.end(); ++machine) {
    const std::string name = machine->name;
    for (int number = 2; std::ranges::count(machines.begin(), machine, machine->name, &Machine::name) > 0; ++number) {
      machine->name = fmt::format("({}) {}", number, name);
    }
  }
  return machines;
}

bool has_failure(const Machine& machine) {
  const auto failed = [](const auto& each) { return !each.error.empty(); };
  return std::ranges::any_of(machine.rows, failed) || std::ranges::any_of(machine.contenders, failed);
}

int compare_and_report(const Flags& flags) {
  Machines machines = merge(flags.merged);
  fs::create_directories(flags.out);
  for (const char* name : {"results.json", "report.html"}) hayate::StagedFile::check_writable(flags.out / name);
  if (machines.empty()) machines.push_back(measure(flags));

  // An interruption before any result leaves an earlier comparison as it was.
  if (is_interrupted() && machines[0].rows[0].step_ms.empty() && !has_failure(machines[0])) return interrupted_status;
  write_results(flags.out / "results.json", machines);
  write_text(flags.out / "report.html", page_of(machines));
  if (peer_figures(machines).source().empty()) {
    fs::remove(flags.out / "peers.svg");
  } else {
    write_text(flags.out / "peers.svg", peer_chart_file(machines).source());
  }
  for (const Machine& machine : machines) std::cout << summary_of(machine) << '\n';
  std::cout << "The report is " << (flags.out / "report.html").string() << '\n';
  if (is_interrupted()) return interrupted_status;
  return flags.merged.empty() && has_failure(machines[0]) ? 1 : 0;
}

int parse_and_compare(int argc, char** argv) {
  CLI::App app{"Times the example trainers on the CPU and each GPU, and writes a report.", "hayate_compare"};
  Flags flags;
  declare(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : usage_status;
  }
  return compare_and_report(flags);
}

}  // namespace
}  // namespace comparison

int main(int argc, char** argv) try {
  return comparison::parse_and_compare(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "hayate_compare: " << error.what() << '\n';
  return 1;
}
