// Running the trainers and the peers. Each run is a process of its own, so a failure costs only its row.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "data.hpp"
#include "results.hpp"

namespace comparison {

struct Setup {
  std::filesystem::path trainers;  ///< Their folder.
  Data data;
  double longest_whole_run;    ///< In seconds, by the estimate.
  std::function<void()> save;  ///< Called whenever the machine has gained a result.
};

/// Fills in the machine's rows, until it is interrupted.
void measure_rows(const Setup& setup, Machine& machine);

/// Adds the contenders. `command` starts ratios.py, with any flags of the user's.
void measure_peers(const Setup& setup, const std::vector<std::string>& command, Machine& machine);

}  // namespace comparison
