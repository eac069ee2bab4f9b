#include "examples.hpp"

#include <cstdlib>
#include <filesystem>

#include "support/catch.hpp"

namespace hayate::test {

std::string path_of(const std::string& program) {
  const char* const folder = std::getenv("HAYATE_TRAINERS");
  INFO("HAYATE_TRAINERS names the trainers' folder; ctest sets it");
  REQUIRE(folder != nullptr);
  return std::filesystem::path(folder) / program;
}

Outcome run_on_sample(const std::string& trainer, Arguments arguments, std::optional<int> terminal_columns) {
  arguments.insert(arguments.begin(), {path_of(trainer), "--dataset", "sample"});
  return run_process(arguments, terminal_columns);
}

Outcome run_with(Arguments variables, const Arguments& command) {
  variables.insert(variables.begin(), "/usr/bin/env");
  variables.insert(variables.end(), command.begin(), command.end());
  return run_process(variables);
}

Arguments one_step(const Arguments& more) {
  Arguments command{path_of("mnist_mlp"), "--dataset", "sample", "--steps", "1", "--width", "8"};
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

void check_refused(const Outcome& outcome, int status, const Mentions& mentions) {
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.err, mentions);
  CHECK(outcome.out.empty());
}

void check_trained_on_cpu_alone(const Outcome& traced) {
  CHECK(traced.status == 0);
  CHECK_THAT(traced.out, Mentions({"device: cpu", "test accuracy"}));
  CHECK_THAT(traced.err, Mentions({"file=libc.so"}));
  for (const char* library : {"cublas", "cudnn"}) CHECK_THAT(traced.err, !Mentions({library}));
}

}  // namespace hayate::test
