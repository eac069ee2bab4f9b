// The convolutional programs as a user runs them. Each trainer ends by scoring 1,000 images, which takes too long under
// a sanitizer for all but the narrow residual network.
#include <hayate/hayate.hpp>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "examples.hpp"
#include "own_loop.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/sanitizers.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

using nlohmann::json;

// Catch2 runs a test with the tag [.] only when asked to.
constexpr const char* slow = is_sanitized ? "[.]" : "";

struct Trained {
  Trained(const std::string& trainer, Arguments arguments) {
    arguments.insert(arguments.end(), {"--device", "cpu", "--json", folder / "report", "--save", weights});
    const Outcome outcome = run_on_sample(trainer, arguments);
    CHECK(outcome.err.empty());
    REQUIRE(outcome.status == 0);
    out = outcome.out;
    report = json::parse(read_file(folder / "report"));
  }

  TempFolder folder;
  std::string weights = folder / "weights";
  std::string out;
  json report;
};

TEST_CASE("cifar10_resnet trains on the sample, and saves its running statistics") {
  const Trained run("cifar10_resnet", {"--steps", "3", "--batch-size", "8", "--width", is_sanitized ? "1" : "4"});
  CHECK_THAT(run.out, Mentions({"data: sample", "trained 3 steps", "test accuracy"}));
  CHECK(run.report.at("steps") == 3);
  CHECK_THAT(run.report.at("loss").get<double>(), WithinAbs(2.3, 0.3));
  CHECK_THAT(read_file(run.weights), Mentions({"0.conv.weight", "2.second.norm.running_var", "num_batches_tracked"}));
}

TEST_CASE("mnist_cnn learns the sample, and saves the weights that it tested", slow) {
  const Trained run("mnist_cnn", {"--steps", "30"});
  CHECK(run.report.at("steps") == 30);
  CHECK(run.report.at("test_accuracy") > 0.4);

  nn::Sequential model{nn::Conv2d{1, 32, 5, {.padding = 2}},
                       nn::ReLU{},
                       nn::MaxPool2d{2},
                       nn::Conv2d{32, 64, 5, {.padding = 2}},
                       nn::ReLU{},
                       nn::MaxPool2d{2},
                       nn::Flatten{},
                       nn::Dense{3136, 1024},
                       nn::ReLU{},
                       nn::Dropout{0.5},
                       nn::Dense{1024, 10}};
  nn::load(model, run.weights);
  CHECK_THAT(nn::evaluate(model, datasets::sample().test, nn::cross_entropy).loss,
             WithinRel(run.report.at("test_loss").get<double>(), 1e-5));
}

TEST_CASE("cifar10_cnn starts at the published loss, with a line every ten steps", slow) {
  const Trained run("cifar10_cnn", {"--steps", "11"});
  CHECK_THAT(run.out, Mentions({"step 10, loss = ", "examples/sec", "sec/batch"}) && !Mentions({"step 1,"}));
  const std::string first = "step 0, loss = ";
  REQUIRE_THAT(run.out, Mentions({first}));
  CHECK_THAT(std::stod(run.out.substr(run.out.find(first) + first.size())), WithinAbs(4.67, 0.03));
  CHECK(run.report.at("steps") == 11);
  CHECK_THAT(read_file(run.weights), Mentions({"[64,3,5,5]", "13.bias"}));
}

TEST_CASE("A program with its own tensors and loop trains, and saves what it learnt", slow) {
  const TempFolder folder;
  const Outcome outcome = run_process({path_of("own_loop"), "cpu", folder / "weights"});
  REQUIRE(outcome.status == 0);
  std::istringstream lines(outcome.out);
  std::vector<double> losses;
  for (double loss = 0; lines >> loss;) losses.push_back(loss);
  REQUIRE(losses.size() == 3);
  CHECK(losses.back() < 1e-3);

  nn::Sequential network = own_network();
  nn::load(network, folder / "weights");
  CHECK(network.at<nn::BatchNorm2d>(1).stats.batches.item<int>() == 3 * (1000 / 64));
  network.eval();
  CHECK((network(randn({5, 3, 24, 24})).argmax(1) == 7).all().item<bool>());
}

}  // namespace
}  // namespace hayate::test
