// Other programs, whose failure or interruption this one outlives.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace comparison {

/// From now on SIGINT and SIGTERM end the program that run() is waiting for, and make is_interrupted() true.
void catch_interruptions();
bool is_interrupted();

/// A folder that is removed with its contents.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Runs `command` with no shell, and drops its stdout. Its stderr goes to `log`, or without one to ours. `variable`, as
/// NAME=VALUE, overrides the environment. Throws with the cause unless it succeeds.
void run(std::vector<std::string> command, const std::optional<std::filesystem::path>& log, std::string variable = {});

}  // namespace comparison
