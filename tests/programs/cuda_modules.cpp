// The programs with the real CUDA module and with the host runner's. Built only where there is a toolkit.
#include <fstream>
#include <hayate/cuda.hpp>
#include <nlohmann/json.hpp>

#include "examples.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

const std::string host_runner = "HAYATE_CUDA_MODULE=" HAYATE_HOST_MODULE;

// The same, with a library that cannot load in front of its own.
Arguments without(const char* library, const TempFolder& folder) {
  std::ofstream(folder / library) << "not a library";
  return {host_runner, "LD_LIBRARY_PATH=" + folder.path().string()};
}

// What a run that would take hours prints until it has named its device.
std::string start_of_long_run(const Arguments& variables) {
  const TempFolder folder;
  const std::string script = R"(
      "$0" --dataset sample --steps 1000000000 --threads 1 > "$1" 2>&1 &
      until grep -qs ^device: "$1" || ! kill -0 $!; do sleep 0.05; done
      kill $!)";
  run_with(variables, {"/bin/sh", "-c", script, path_of("mnist_deep_mlp"), folder / "log"});
  return read_file(folder / "log");
}

TEST_CASE("With no GPU to see, the real module gives the runtime's own error") {
  const bool has_driver = !cuda_status().driver_version.empty();
  const Outcome outcome = run_with({"CUDA_VISIBLE_DEVICES=-1"}, one_step({"--device", "cuda"}));
  check_refused(outcome, 1, {"--device", "CUDA", "cudaError"});
  if (!has_driver) CHECK_THAT(outcome.err, Mentions({"no NVIDIA driver"}));
}

TEST_CASE("--device cuda:N trains there, names the GPU, and gets the CPU's loss") {
  const TempFolder folder;
  const auto report_on = [&](const std::string& device, const Mentions& mentions) {
    const Outcome outcome = run_with({host_runner}, one_step({"--device", device, "--json", folder / "report"}));
    REQUIRE(outcome.status == 0);
    CHECK_THAT(outcome.out, mentions);
    return nlohmann::json::parse(read_file(folder / "report"));
  };
  const auto on_gpu = report_on("cuda:1", {"device: cuda:1, host runner (no GPU), sm_90, float32"});
  const auto on_cpu = report_on("cpu", {"device: cpu"});
  CHECK(on_gpu.at("device") == "cuda:1");
  CHECK_THAT(on_gpu.at("test_loss").get<double>(), WithinRel(on_cpu.at("test_loss").get<double>(), 1e-4));
}

TEST_CASE("--tf32 shows in the device line") {
  CHECK_THAT(run_with({host_runner}, one_step({"--device", "cuda", "--tf32"})).out, Mentions({"TF32 allowed"}));
}

TEST_CASE("auto keeps a short run on the CPU, says why, and loads no vendor's library") {
  const Outcome outcome = run_with({host_runner, trace_libraries}, one_step());
  check_trained_on_cpu_alone(outcome);
  CHECK_THAT(outcome.out, Mentions({"auto: chose cpu; by estimate", "host runner"}));
}

TEST_CASE("auto gives a long run to the GPU, unless a library is missing") {
  const std::string traced = start_of_long_run({host_runner, trace_libraries});
  CHECK_THAT(traced, Mentions({"auto: chose cuda:0; by estimate", "device: cuda:0", HAYATE_HOST_BLAS}));
  CHECK_THAT(traced, !Mentions({"cudnn"}));

  const TempFolder folder;
  CHECK_THAT(start_of_long_run(without(HAYATE_HOST_BLAS, folder)),
             Mentions({"auto: chose cpu", "cuBLASLt is missing", "device: cpu"}));
}

TEST_CASE("hayate_doctor finds the host runner's devices, and a missing library") {
  const Arguments command{path_of("hayate_doctor"), "--require-gpu"};
  const Outcome sound = run_with({host_runner}, command);
  CHECK(sound.status == 0);
  CHECK_THAT(sound.out, Mentions({"cuBLASLt", "cuda:0", "cuda:1", "host runner (no GPU)", "CUDA can be used"}));

  const TempFolder folder;
  const Outcome lacking = run_with(without(HAYATE_HOST_BLAS, folder), command);
  CHECK(lacking.status == 1);
  CHECK_THAT(lacking.out, Mentions({"cuBLASLt is missing", "remedy"}));
}

TEST_CASE("hayate_doctor gives the remedy for a missing cuDNN, and still passes the GPU") {
  const TempFolder folder;
  const Outcome outcome =
      run_with(without("libhayate_runner_cudnn.so", folder), {path_of("hayate_doctor"), "--require-gpu"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Mentions({"optional", "install cuDNN", "CUDA can be used"}));
}

}  // namespace
}  // namespace hayate::test
