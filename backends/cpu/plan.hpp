#pragma once

#include <string>
#include <vector>

#include "cpu/stopwatch_choice.hpp"
#include "cpu/task.hpp"
#include "cpu/team.hpp"

namespace hayate::cpu {

/// A program as tasks for a team of threads.
class Plan final : public backend::Plan {
 public:
  explicit Plan(const backend::Program& program);

  [[nodiscard]] const backend::MemoryNeeds& memory() const override { return needs_; }
  [[nodiscard]] std::vector<std::string> kernel_names() const override;

  void run(const backend::RunArguments& arguments, Team& team, FaultFlag& fault) const;

 private:
  struct Way {
    std::vector<Task> tasks;
    Locations locations;
  };

  std::vector<Way> ways_;  // with every value shared between threads; then, if any can be, with some replicated
  mutable StopwatchChoice choice_;
  mutable Direction direction_ = Direction::forwards;
  backend::MemoryNeeds needs_;
  int threads_;
};

}  // namespace hayate::cpu
