#pragma once

#include <string>
#include <vector>

#include "results.hpp"

namespace comparison {

/// report.html: one file with no scripts, which loads nothing.
std::string page_of(const std::vector<Machine>& machines);

}  // namespace comparison
