// The file that --json names.
#pragma once

#include <filesystem>
#include <hayate/execution.hpp>
#include <hayate/nn/fit.hpp>
#include <vector>

namespace trainer {

struct Report {
  hayate::Device device;
  double device_start_seconds;
  hayate::nn::History history;  ///< Every epoch must have its validation.
  // With --profile only.
  std::vector<hayate::PlanProfile> plans;
  std::vector<hayate::Tensor> first_losses;
};

/// Replaces a file whole or not at all.
void write_report(const std::filesystem::path& path, const Report& run);

}  // namespace trainer
