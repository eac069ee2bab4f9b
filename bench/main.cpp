#include <benchmark/benchmark.h>

#include <hayate/cuda.hpp>
#include <hayate/execution.hpp>
#include <string>

#include "rows.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("instruction_set", hayate::device_info().instruction_set);
  benchmark::AddCustomContext("threads", std::to_string(hayate::num_threads()));
  bench::register_ops({});
  bench::register_steps({});
  if (hayate::cuda_is_available()) {
    const hayate::Device gpu = hayate::Device::cuda(0);
    benchmark::AddCustomContext("gpu", hayate::cuda_status().gpus.front().info.name);
    bench::register_ops(gpu);
    bench::register_steps(gpu);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
