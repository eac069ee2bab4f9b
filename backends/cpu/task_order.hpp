#pragma once

#include <span>

#include "cpu/task.hpp"

namespace hayate::cpu {

/// Works out what each task must wait for, from the memory that tasks touch. Threads take tasks in order, and need no
/// barrier between those that share nothing, or only storages that are private to each thread.
void order_tasks(std::span<Task> tasks, std::span<const planner::Location> locations,
                 const std::vector<bool>& is_private);

}  // namespace hayate::cpu
