// The trainers as a user runs them. Every run names its data, so none can start a download.
#include <filesystem>
#include <fstream>
#include <hayate/hayate.hpp>
#include <iterator>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "examples.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

using nlohmann::json;

struct Trained {
  std::string out;
  json report;
};

Trained train(const std::string& trainer, Arguments arguments, std::optional<int> terminal_columns = {}) {
  const TempFolder folder;
  arguments.insert(arguments.end(), {"--json", folder / "report.json"});
  const Outcome outcome = run_on_sample(trainer, arguments, terminal_columns);
  CHECK(outcome.err.empty());
  REQUIRE(outcome.status == 0);
  return {outcome.out, json::parse(read_file(folder / "report.json"))};
}

TEST_CASE("mnist_mlp learns the sample and reports its figures") {
  const auto [out, report] = train("mnist_mlp", {"--threads", "1"});
  CHECK_THAT(out, Mentions({"data: sample", "5000 training and 1000 test", "epoch 5/5", "test accuracy"}));
  CHECK(out.find_first_of("\r\x1b") == std::string::npos);

  CHECK(report.at("device") == "cpu");
  CHECK(report.at("threads") == 1);
  CHECK(report.at("steps") == 5 * 157);
  CHECK_THAT(report.at("test_accuracy").get<double>(), WithinAbs(0.83, 0.06));
  CHECK(report.at("peak_memory_mb") > 4);  // The images alone.
  CHECK_THAT(report.at("step_ms").get<double>(),
             WithinRel(1000 * report.at("train_seconds").get<double>() / (5 * 157)));

  const json& history = report.at("history");
  REQUIRE(history.size() == 5);
  CHECK(history.front().at("loss") > history.back().at("loss"));
  for (const char* name : {"loss", "test_accuracy"}) CHECK(history.back().at(name) == report.at(name));
  for (const char* name : {"steps", "train_seconds", "step_ms"}) CHECK(history.back().at(name) > 0);
}

TEST_CASE("mnist_deep_mlp learns the sample, with a row for each epoch") {
  const auto [out, report] = train("mnist_deep_mlp", {"--epochs", "1", "--device", "cpu"});
  CHECK_THAT(out, Mentions({"epoch 1/1  loss ", "  acc ", "  val loss ", "  val acc "}));
  CHECK(report.at("steps") == 50);
  CHECK(report.at("test_accuracy") > 0.7);
}

TEST_CASE("--steps overrides --epochs, and may span epochs") {
  const json report = train("mnist_mlp", {"--epochs", "1", "--steps", "12", "--batch-size", "1000"}).report;
  CHECK(report.at("steps") == 12);
  REQUIRE(report.at("history").size() == 3);
  CHECK(report.at("history").back().at("steps") == 2);
}

TEST_CASE("The same flags give the same bits, and each flag of the recipe changes them") {
  const auto loss_with = [](Arguments arguments) {
    arguments.insert(arguments.end(), {"--steps", "5"});
    return train("mnist_mlp", arguments).report.at("loss").get<double>();
  };
  const double usual = loss_with({});
  CHECK(loss_with({"--seed", "0", "--lr", "0.001", "--batch-size", "32", "--width", "128"}) == usual);
  CHECK(loss_with({"--batch-size", "032", "--width", "0128"}) == usual);
  CHECK(loss_with({"--seed", "1"}) != usual);
  CHECK(loss_with({"--lr", "0.01"}) != usual);
  CHECK(loss_with({"--batch-size", "31"}) != usual);
  CHECK(loss_with({"--width", "37"}) != usual);
  CHECK(loss_with({"--second-softmax"}) > usual);
}

TEST_CASE("A terminal gets a progress bar that fits, and the same results") {
  const Arguments arguments{"--epochs", "1"};
  const int columns = GENERATE(120, 40, 12);
  const auto [out, report] = train("mnist_mlp", arguments, columns);
  CHECK(report.at("loss") == train("mnist_mlp", arguments).report.at("loss"));

  const std::size_t start = out.find("\repoch 1/1");
  REQUIRE(start != std::string::npos);
  const std::string bar = out.substr(start + 1, out.find("\x1b[K", start) - start - 1);
  CHECK(std::ssize(bar) < columns);
  if (columns >= 40) CHECK_THAT(bar, Mentions({"%", "loss"}));
  if (columns >= 120) CHECK_THAT(bar, Mentions({"[", "left", "steps/s"}));
}

TEST_CASE("--help lists the flags and exits 0") {
  const Outcome outcome = run_on_sample(GENERATE("mnist_mlp", "mnist_deep_mlp"), {"--help"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Mentions({"--data ", "--dataset", "--device", "--epochs", "--steps", "--batch-size", "--lr",
                                    "--seed", "--threads", "--save", "--json", "--tf32", "--profile"}));
}

TEST_CASE("A wrong value is refused, naming its flag") {
  const std::string flag = GENERATE("--epochs", "--steps", "--batch-size", "--lr", "--threads", "--width", "--seed");
  for (const std::string value : {"-1", "nan", "inf", "many", "3x", "", "99999999999999999999", "0"}) {
    if (flag == "--seed" && value == "0") continue;
    CAPTURE(flag, value);
    check_refused(run_on_sample("mnist_mlp", {flag, value}), 2, {flag});
  }
}

TEST_CASE("A wrong command line is refused, naming the flag") {
  check_refused(run_on_sample("mnist_mlp", {"--epoch", "1"}), 2, {"--epoch", "--help"});
  check_refused(run_on_sample("mnist_mlp", {"--epochs"}), 2, {"--epochs"});
  check_refused(run_on_sample("mnist_mlp", {"--epochs", "1.5"}), 2, {"--epochs", "1.5"});
  check_refused(run_on_sample("mnist_mlp", {"--json", "--second-softmax"}), 2, {"--json", "path"});
  check_refused(run_on_sample("mnist_mlp", {"--data", "."}), 2, {"--data ", "--dataset"});
  check_refused(run_on_sample("mnist_deep_mlp", {"--width", "5"}), 2, {"--width"});
  check_refused(run_process({path_of("mnist_mlp"), "--dataset", "imagenet"}), 2, {"--dataset", "imagenet", "sample"});
}

TEST_CASE("A device that cannot be used is refused") {
  check_refused(run_on_sample("mnist_mlp", {"--device", "gpu"}), 1, {"--device", "gpu", "cuda:N", "auto"});
  check_refused(run_on_sample("mnist_mlp", {"--device", "cuda:99"}), 1, {"--device", "cuda:99", "CUDA"});
}

TEST_CASE("Without the CUDA module, cuda is refused and auto takes the CPU without a word") {
  const TempFolder folder;
  const Arguments no_module{"HAYATE_CUDA_MODULE=" + (folder / "absent.so").string()};
  check_refused(run_with(no_module, one_step({"--device", "cuda"})), 1, {"--device", "CUDA module", "absent.so"});

  const Outcome outcome = run_with(no_module, one_step());
  CHECK_THAT(outcome.out, Mentions({"device: cpu"}) && !Mentions({"auto"}));
  CHECK(outcome.err.empty());
}

TEST_CASE("A run on the CPU loads neither cuBLAS nor cuDNN") {
  check_trained_on_cpu_alone(run_with({trace_libraries}, one_step({"--device", GENERATE("cpu", "auto")})));
}

TEST_CASE("--profile lists the kernels of each plan") {
  CHECK_THAT(run_process(one_step({"--profile"})).out, Mentions({"plan: 1 runs", " us  "}));
}

TEST_CASE("--json and --save are checked before training") {
  const std::string flag = GENERATE("--json", "--save");
  const TempFolder folder;
  const std::string in_missing_folder = folder / "missing" / "file";
  check_refused(run_on_sample("mnist_mlp", {flag, in_missing_folder}), 1, {flag, in_missing_folder});
  check_refused(run_on_sample("mnist_mlp", {flag, folder.path()}), 1, {flag, "directory"});
}

TEST_CASE("--save writes the weights that the report's figures are of") {
  const TempFolder folder;
  const json report = train("mnist_mlp", {"--steps", "20", "--width", "8", "--save", folder / "weights"}).report;
  nn::Sequential model{nn::Flatten{}, nn::Dense{784, 8}, nn::ReLU{}, nn::Dropout{0.2}, nn::Dense{8, 10}};
  nn::load(model, folder / "weights");
  CHECK_THAT(nn::evaluate(model, datasets::sample().test, nn::cross_entropy).loss,
             WithinRel(report.at("test_loss").get<double>(), 1e-5));
}

TEST_CASE("An earlier report survives a failed run, and a good run replaces it") {
  const TempFolder folder;
  const std::string report = folder / "report.json";
  std::ofstream(report) << "earlier";

  const std::string missing = folder / "no data";
  check_refused(run_process({path_of("mnist_mlp"), "--data", missing, "--json", report}), 1, {"--data", missing});
  CHECK(read_file(report) == "earlier");

  CHECK(run_on_sample("mnist_mlp", {"--steps", "1", "--json", report}).status == 0);
  CHECK(json::parse(read_file(report)).at("steps") == 1);
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("--json /dev/stdout keeps what a log already holds") {
  const TempFolder folder;
  std::ofstream(folder / "log") << "earlier\n";
  const std::string script = R"("$0" --dataset sample --steps 1 --json /dev/stdout >> "$1")";
  CHECK(run_process({"/bin/sh", "-c", script, path_of("mnist_mlp"), folder / "log"}).status == 0);
  CHECK_THAT(read_file(folder / "log"), Mentions({"earlier", "epoch 1/1", "step_ms"}));
}

TEST_CASE("--json writes through a link, and leaves it a link") {
  const TempFolder folder;
  std::ofstream(folder / "report.json") << "earlier";
  std::filesystem::create_symlink("report.json", folder / "link");
  CHECK(run_on_sample("mnist_mlp", {"--steps", "1", "--json", folder / "link"}).status == 0);
  CHECK(std::filesystem::is_symlink(folder / "link"));
  CHECK(json::parse(read_file(folder / "report.json")).at("steps") == 1);
}

}  // namespace
}  // namespace hayate::test
