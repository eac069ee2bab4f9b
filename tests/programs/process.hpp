#pragma once

#include <optional>
#include <string>
#include <vector>

namespace hayate::test {

struct Outcome {
  int status;  ///< As a shell gives it: 128 and the signal's number, if one ended the process.
  std::string out;
  std::string err;
};

/// Runs `command` to its end. Its stdout is a pipe or, given `terminal_columns`, a terminal of that width.
Outcome run_process(std::vector<std::string> command, std::optional<int> terminal_columns = {});

}  // namespace hayate::test
