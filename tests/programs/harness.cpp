// What trainer::run gives a trainer, seen from one that runs inside the test.
#include <hayate/hayate.hpp>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "examples.hpp"
#include "support/catch.hpp"
#include "support/compare.hpp"
#include "support/files.hpp"
#include "support/scoped.hpp"
#include "trainer/trainer.hpp"

namespace hayate::test {
namespace {

class [[nodiscard]] Captured {
 public:
  explicit Captured(std::ostream& stream) : stream_(stream), previous_(stream.rdbuf(&text_)) {}
  ~Captured() { stream_.rdbuf(previous_); }
  Captured(const Captured&) = delete;
  Captured& operator=(const Captured&) = delete;

  [[nodiscard]] std::string text() const { return text_.str(); }

 private:
  std::stringbuf text_;
  std::ostream& stream_;
  std::streambuf* previous_;
};

/// A trainer of CIFAR-like images, which keeps its job and sets its bias to 7 after training.
struct CifarTrainer {
  Outcome run(Arguments arguments) {
    arguments.insert(arguments.begin(), {"trainer", "--device", "cpu"});
    std::vector<char*> argv;
    for (std::string& argument : arguments) argv.push_back(argument.data());
    const trainer::Recipe recipe{
        .summary = "", .dataset = "sample", .images = trainer::Images::cifar, .steps = 7, .batch_size = 2, .lr = 0.1};
    const Captured out(std::cout);
    const Captured err(std::cerr);
    const int status = trainer::run(static_cast<int>(argv.size()), argv.data(), recipe,
                                    [&](const trainer::Job& given) { return train(job.emplace(given)); });
    return {status, out.text(), err.text()};
  }

  nn::History train(const trainer::Job& given) {
    nn::Sequential model{nn::Flatten{}, nn::Dense{3 * 32 * 32, given.classes}};
    given.move_to_device(model);
    nn::SGD sgd{model.parameters(), {.lr = given.lr}};
    nn::FitOptions options = given.fit_options;
    options.validation = given.test.take(1);
    history = nn::fit(model, given.train.take(3), sgd, nn::cross_entropy, options);
    const NoGrad no_grad;
    model.at<nn::Dense>(1).bias.assign(full({}, 7));
    return history;
  }

  /// Blank images, four in each file.
  [[nodiscard]] std::string write_cifar(int classes) const {
    const std::string records(classes == 10 ? 4 * 3073 : 4 * 3074, '\0');
    Arguments names{"train", "test"};
    if (classes == 10)
      names = {"data_batch_1", "data_batch_2", "data_batch_3", "data_batch_4", "data_batch_5", "test_batch"};
    for (const std::string& name : names) write_file(folder / (name + ".bin"), records);
    return folder.path();
  }

  TempFolder folder;
  std::optional<trainer::Job> job;
  nn::History history;
};

TEST_CASE_METHOD(CifarTrainer, "--data reads whichever CIFAR is there") {
  const int classes = GENERATE(10, 100);
  REQUIRE(run({"--data", write_cifar(classes)}).status == 0);
  CHECK(job->classes == classes);
  CHECK(job->train.size() == (classes == 10 ? 20 : 4));
  CHECK(job->test.size() == 4);
}

TEST_CASE_METHOD(CifarTrainer, "The sample is padded to CIFAR's shape") {
  REQUIRE(run({"--dataset", "sample"}).status == 0);
  CHECK(job->train.size() == 5000);
  CHECK(job->train.sample_shape() == Shape{3, 32, 32});
  const auto [grey, labels] = datasets::sample().test.batch(990, 1000);
  const auto [padded, padded_labels] = job->test.batch(990, 1000);
  CHECK(identical(padded.slice(2, 2, 30).slice(3, 2, 30), grey.expand({-1, 3, -1, -1})));
  CHECK((padded > 0).sum().item<int>() == 3 * (grey > 0).sum().item<int>());
  CHECK(identical(padded_labels, labels));
}

TEST_CASE_METHOD(CifarTrainer, "A data set that does not fit the trainer is refused") {
  write_file(folder / "mnist/train-images-idx3-ubyte", "");
  check_refused(run({"--data", folder / "mnist"}), 1, {"--data", "data_batch_1.bin", "takes CIFAR-like"});
  check_refused(run_process({path_of("mnist_mlp"), "--data", write_cifar(10) + "/test_batch.bin"}), 1,
                {"--data", "takes MNIST-like"});
  // The mirror is a folder, so that even a broken check could start no download.
  const Arguments offline{"HAYATE_MIRROR=file:///nonexistent", "XDG_CACHE_HOME=" + folder.path().string()};
  check_refused(run_with(offline, {path_of("mnist_mlp"), "--dataset", "cifar10"}), 2,
                {"--dataset", "cifar10", "[1, 28, 28]", "mnist, fashion-mnist, sample"});
}

TEST_CASE_METHOD(CifarTrainer, "A recipe's steps give way to --epochs and --steps, and the job knows the total") {
  const auto steps_with = [&](Arguments arguments) {
    arguments.insert(arguments.end(), {"--data", write_cifar(100)});
    REQUIRE(run(arguments).status == 0);
    CHECK(job->total_steps(job->train.take(3)) == history.steps);
    return history.steps;
  };
  CHECK(steps_with({}) == 7);
  CHECK(steps_with({"--epochs", "1"}) == 2);
  CHECK(steps_with({"--steps", "3"}) == 3);
  CHECK(steps_with({"--steps", "3", "--epochs", "4"}) == 3);
}

TEST_CASE_METHOD(CifarTrainer, "--save writes the state that the model has when the trainer returns") {
  REQUIRE(run({"--data", write_cifar(10), "--save", folder / "weights"}).status == 0);
  nn::Sequential model{nn::Flatten{}, nn::Dense{3 * 32 * 32, 10}};
  nn::load(model, folder / "weights");
  CHECK(identical(model.at<nn::Dense>(1).bias, full({10}, 7.0)));
}

}  // namespace
}  // namespace hayate::test
