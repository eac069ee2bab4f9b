// Made-up results, for tests only.
#pragma once

#include <cmath>
#include <string>

#include "compare/experiments.hpp"
#include "compare/results.hpp"

namespace hayate::test {

/// Its GPU takes 0.1 ms for any step of mnist_mlp, and its CPU 0.0005 ms for each unit and 0.002 ms for each sample.
inline comparison::Machine made_up_machine(const std::string& name, const std::string& gpu_name) {
  comparison::Machine machine{.name = name,
                              .date = "2000-01-01",
                              .system = "made up",
                              .data = "made-up data",
                              .is_complete = true,
                              .processors = {{"cpu", "Made-up CPU", 2e11}, {"cuda:0", gpu_name, 1e13}}};
  const auto add = [&](std::string_view study, std::string_view experiment, bool on_gpu,
                       double ms) -> comparison::Row& {
    comparison::Row& row = machine.rows.emplace_back();
    row.experiment = experiment;
    row.studies = {std::string(study)};
    row.device = on_gpu ? "cuda:0" : "cpu";
    row.step_ms = {1.1 * ms, ms, 0.95 * ms};
    row.start_seconds = on_gpu ? 1 : 0;
    row.width = 128;
    row.batch_size = 32;
    return row;
  };
  for (const bool on_gpu : {false, true}) {
    for (double ms = 0.064; const comparison::Experiment& experiment : comparison::experiments) {
      comparison::Row& row =
          add(comparison::study::recipe, experiment.name, on_gpu, on_gpu ? 0.1 + (ms - 0.064) / 50 : ms);
      row.flop_per_step = 1e8 * ms;
      row.kernels = {{"matmul+relu [32, 128]", 3e-5}, {"matmul+adam [128, 784]", 5e-5}};
      for (int step = 0; step < 40; ++step) row.losses.push_back(0.3 + 2 * std::exp(-step / 9.0) + (on_gpu ? 1e-6 : 0));
      ms *= 6;
    }
    for (const int width : {128, 1280, 2560, 3840}) {
      add(comparison::study::width, "mnist_mlp", on_gpu, on_gpu ? 0.1 : 0.0005 * width).width = width;
    }
    for (const int batch : {1, 8, 32, 200, 1000}) {
      add(comparison::study::batch_size, "mnist_mlp", on_gpu, on_gpu ? 0.1 : 0.002 * batch).batch_size = batch;
    }
  }
  machine.contenders = {{"mnist_mlp", "cpu", "Hayate", "trainer", {0.1, 0.11, 0.09}},
                        {"mnist_mlp", "cpu", "PyTorch", "eager", {0.5, 0.6, 0.55}},
                        {"mnist_mlp", "cpu", "JAX", "scan", {0.3}},
                        {"mnist_mlp", "cpu", "Keras", "", {}, "could not be installed"}};
  return machine;
}

}  // namespace hayate::test
