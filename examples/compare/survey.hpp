// This machine, and the rows to measure on it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results.hpp"

namespace comparison {

/// With its processors and their measured peaks. Its name is by default the CPU's, never the host's.
Machine survey(const std::optional<std::string>& name);

/// With no times yet. A quick comparison takes fewer steps.
std::vector<Row> plan_rows(const std::vector<Processor>& processors, bool is_quick);

}  // namespace comparison
