// The tables that both the terminal and the page show.
#pragma once

#include <string>
#include <vector>

#include "results.hpp"

namespace comparison {

/// Its first line is the header.
using Table = std::vector<std::vector<std::string>>;

/// Every row's times or error.
Table table_of_rows(const Machine& machine);
/// Each contender's median, and the ratio.
Table table_of_contests(const Machine& machine);

/// The answers and both tables, as Markdown that also reads well on a terminal.
std::string summary_of(const Machine& machine);

}  // namespace comparison
