#pragma once

#include <span>
#include <vector>

#include "cpu/task.hpp"

namespace hayate::cpu {

/// A program as tasks for a team of threads.
class Plan final : public backend::Plan {
 public:
  explicit Plan(const backend::Program& program);

  [[nodiscard]] const backend::MemoryNeeds& memory() const override { return memory_.needs; }
  [[nodiscard]] std::vector<std::string> kernel_names() const override;

  [[nodiscard]] std::span<const Task> tasks() const { return tasks_; }
  [[nodiscard]] std::span<const planner::Location> locations() const { return memory_.locations; }
  [[nodiscard]] int threads() const { return threads_; }

 private:
  std::vector<Task> tasks_;
  planner::MemoryPlan memory_;
  int threads_;
};

}  // namespace hayate::cpu
