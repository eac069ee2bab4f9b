// hayate_compare. Most tests give it scripts in place of the trainers, which would take a minute.
#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "compare/answers.hpp"
#include "compare/page.hpp"
#include "comparison_fixture.hpp"
#include "examples.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

namespace fs = std::filesystem;

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

struct Comparison {
  /// Each trainer reports 2 ms a step, after running `before` with its own name in $name.
  Outcome run(const std::string& before, const Arguments& more = {}) const {
    const std::string script = "#!/bin/sh\nname=${0##*/}\n" + before + R"(
while [ "$1" != --json ]; do shift; done
echo '{"step_ms": 2, "warm_step_ms": 2, "device_start_seconds": 0, "train_seconds": 7, "test_accuracy": 0.5,
  "flop_per_step": 1e6, "losses": [2, 1], "kernels": [{"name": "matmul", "seconds": 0.002}]}' >"$2")";
    for (const comparison::Experiment& experiment : comparison::experiments) {
      write_file(folder.path() / "bin" / experiment.name, script);
      fs::permissions(folder.path() / "bin" / experiment.name, fs::perms::owner_all);
    }
    Arguments command{path_of("hayate_compare"), "--quick", "--out", out, "--trainers", folder.path() / "bin"};
    command.insert(command.end(), more.begin(), more.end());
    return run_with({"CUDA_VISIBLE_DEVICES="}, command);
  }
  [[nodiscard]] Outcome merge(Arguments files) const {
    files.insert(files.begin(), {path_of("hayate_compare"), "--out", out, "--merge"});
    return run_process(files);
  }

  [[nodiscard]] comparison::Machine machine() const { return comparison::read_results(out / "results.json").at(0); }
  [[nodiscard]] std::string page() const { return read_file(out / "report.html"); }

  TempFolder folder;
  fs::path out = folder.path() / "out";
};

}  // namespace

TEST_CASE("the answer names the faster device, counting its start") {
  comparison::Machine machine = made_up_machine("Desk", "Card");
  CHECK(answer(machine, comparison::experiments[0]) ==
        "The CPU is 3.2 times as fast: it takes about 0.600 s, and the Card about 1.94 s.");
  CHECK_THAT(answer(machine, comparison::experiments[3]),
             Mentions({"The Card is 29.1 times as fast", "about 2.30 min"}));
  machine.rows[0].step_ms = {0.1, 0.2, 0.3};
  CHECK_THAT(answer(machine, comparison::experiments[0]), Mentions({"Neither is clearly faster"}));
  machine.rows[0].whole_seconds = 30;
  machine.processors.pop_back();
  CHECK(answer(machine, comparison::experiments[0]) == "The CPU takes 30.0 s; no GPU was measured.");
}

TEST_CASE("a GPU overtakes where it takes the lead for good") {
  const std::vector<comparison::Point> cpu{{1, 1}, {10, 10}, {100, 100}, {1000, 1000}};
  const auto flat = [](double y) { return std::vector<comparison::Point>{{1, y}, {10, y}, {100, y}, {1000, y}}; };
  CHECK(overtaking(cpu, flat(30)).words == "overtakes between 10 and 100, at about 30");
  CHECK(overtaking(cpu, flat(0.5)).words == "is ahead at every size tried");
  CHECK_FALSE(overtaking(cpu, flat(2000)).where);
  CHECK_THAT(overtaking(cpu, {{1, 0.5}, {10, 5}, {100, 200}, {1000, 200}}).words, Mentions({"between 100 and 1000"}));
  CHECK(overtaking(cpu, {}).words == "cannot be compared");
}

TEST_CASE("the page has both devices, the crossings and the peers") {
  const std::string page = comparison::page_of({made_up_machine("Desk", "Card")});
  CHECK_THAT(page, Mentions({"Card overtakes between 128 and 1280, at about 200", "between 32 and 200, at about 50",
                             "mnist_mlp on cpu: 3.0x", "could not be installed", "at most 1e-06 apart", "extrapolated",
                             "other people&#39;s hardware"}));
  CHECK(occurrences(page, "nan") + occurrences(page, "inf") == 0);
}

TEST_CASE_METHOD(Comparison, "with no GPU the report is whole, and says why") {
  write_file(out / "peers.svg", "of an earlier comparison");
  const Outcome outcome =
      run(R"(case "$*" in *--steps*) ;; *) exit 1 ;; esac)", {"--whole-within", "15", "--name", "Desk"});
  CHECK_FALSE(fs::exists(out / "peers.svg"));
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Mentions({"Desk", "No GPU: ", "mnist_mlp: The CPU takes about 18.8 s",
                                    "mnist_cnn: The CPU takes 7.00 s"}));
  CHECK(machine().is_complete);
  CHECK(machine().processors.at(0).peak_flops > 0);
  CHECK(occurrences(page(), "<svg") >= 4);
  CHECK_THAT(page(), Mentions({"There is no GPU in these results", "bundled sample of Fashion-MNIST"}));
}

TEST_CASE_METHOD(Comparison, "a job that fails or is killed costs only its row") {
  const Outcome outcome = run(R"(case "$name $*" in
    mnist_deep_mlp*) echo "no <room>" >&2; exit 1 ;;
    *"--width 3840"*) kill -KILL $$ ;;
  esac)");
  CHECK(outcome.status == 1);
  const comparison::Machine measured = machine();
  CHECK(std::ranges::count_if(measured.rows, [](const auto& row) { return row.step_ms.size() != 3; }) == 2);
  CHECK_THAT(page(), Mentions({"mnist_deep_mlp on cpu failed: no &#60;room&#62;", "width 3840 failed: it was killed"}));
}

TEST_CASE_METHOD(Comparison, "an interruption keeps the finished rows") {
  CHECK(run("[ $name != mnist_cnn ] || { kill -INT $PPID; exec sleep 30; }").status == 130);
  const comparison::Machine measured = machine();
  CHECK_FALSE(measured.is_complete);
  CHECK(measured.row_of("mnist_deep_mlp", "cpu") != nullptr);
  CHECK(measured.row_of("mnist_cnn", "cpu") == nullptr);
  CHECK(std::ranges::all_of(measured.rows, [](const auto& row) { return row.error.empty(); }));
  CHECK_THAT(page(), Mentions({"was interrupted"}));

  const std::string earlier = read_file(out / "results.json");
  CHECK(run("kill -INT $PPID; exec sleep 30").status == 130);
  CHECK(read_file(out / "results.json") == earlier);
}

TEST_CASE_METHOD(Comparison, "peers that fail are shown as such, beside our rows") {
  const Outcome outcome = run("", {"--peers", "--", "--no-such-flag"});
  CHECK(outcome.status == 1);
  CHECK(machine().row_of("mnist_mlp", "cpu") != nullptr);
  CHECK_THAT(page(), Mentions({"The peers"}));
  CHECK_FALSE(machine().contenders.at(0).error.empty());
}

TEST_CASE_METHOD(Comparison, "data that is neither MNIST nor CIFAR is refused before anything runs") {
  check_refused(run("", {"--data", folder.path() / "bin"}), 1, Mentions({"--data", "neither MNIST nor CIFAR"}));
  CHECK_FALSE(fs::exists(out / "results.json"));
}

TEST_CASE_METHOD(Comparison, "merged machines keep their results, and their names stay text") {
  const fs::path file = folder.path() / "a.json";
  comparison::write_results(file, {made_up_machine("<script>\"x\"&\x1b[2J", "'><img src=x>")});
  const Outcome outcome = merge({file, file});
  REQUIRE(outcome.status == 0);
  const std::vector<comparison::Machine> machines = comparison::read_results(out / "results.json");
  REQUIRE(machines.size() == 2);
  CHECK(machines[1].name == "(2) " + machines[0].name);
  CHECK(machines[1].rows.back().step_ms == made_up_machine("", "").rows.back().step_ms);
  for (const std::string& text : {page(), read_file(out / "peers.svg")}) {
    CHECK(occurrences(text, "<script") + occurrences(text, "<img") + occurrences(text, "\"x\"") == 0);
    CHECK_THAT(text, Mentions({"&#60;script&#62;"}));
  }
  CHECK(occurrences(outcome.out, "\x1b") == 0);
}

TEST_CASE_METHOD(Comparison, "a results file that is cut off, later or impossible is refused by name") {
  const fs::path file = folder.path() / "theirs.json";
  comparison::write_results(file, {made_up_machine("Desk", "Card")});
  const std::string whole = read_file(file);
  const auto with = [&](const std::string& pointer, const nlohmann::json& value) {
    nlohmann::json results = nlohmann::json::parse(whole);
    results[nlohmann::json::json_pointer(pointer)] = value;
    return results.dump();
  };
  const std::pair<std::string, std::string> cases[] = {{whole.substr(0, whole.size() / 2), "cut off"},
                                                       {"", "cut off"},
                                                       {"[1]", "not a results.json"},
                                                       {with("/version", 2), "version 2"},
                                                       {with("/machines/0/rows/0/step_ms/0", 0), "impossible"},
                                                       {with("/machines/0/rows/0/experiment", "x"), "no experiment"},
                                                       {with("/machines/0/name", 3), "string"}};
  for (const auto& [text, cause] : cases) {
    write_file(file, text);
    check_refused(merge({file}), 1, Mentions({"theirs.json", cause}));
  }
  check_refused(merge({folder.path() / "absent.json"}), 1, Mentions({"absent.json", "No such file"}));
  CHECK_FALSE(fs::exists(out));
}

TEST_CASE("a trainer's report has what the comparison reads") {
  const Outcome outcome = run_on_sample("mnist_mlp", {"--steps", "8", "--profile", "--json", "/dev/stderr"});
  const nlohmann::json report = nlohmann::json::parse(outcome.err);
  CHECK(report.at("warm_step_ms") > 0);
  CHECK(report.at("warm_step_ms").get<double>() * 5 < report.at("train_seconds").get<double>() * 1000);
  CHECK(report.at("device_start_seconds") >= 0);
  // The images get no gradient.
  CHECK(report.at("flop_per_step") == 2 * 32 * (2 * 784 * 128 + 3 * 128 * 10));
  CHECK_THAT(report.at("kernels").dump(), Mentions({"matmul+adam"}));
  REQUIRE(report.at("losses").size() == 8);
  double sum = 0;
  for (const double loss : report.at("losses")) sum += loss;
  CHECK(std::abs(sum / 8 - report.at("loss").get<double>()) < 1e-5);
}

}  // namespace hayate::test
