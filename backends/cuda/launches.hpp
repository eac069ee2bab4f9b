#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cuda/task_builder.hpp"

namespace hayate::cuda {

/// One launch of our kernel, or one library's call.
struct Launch {
  std::string name;
  Entries<Lane> lanes;
  unsigned blocks = 0;
  bool is_heavy = false;
  std::shared_ptr<const LibraryCall> call;
};

/// Packs tasks into as few launches as their hazards allow, and adds the lanes to the table.
///
/// Independent tasks run side by side. A task follows another within a launch if each of its blocks needs only what the
/// same block did before, as always when there is just one. Each goes as late as it can, so that work which nothing
/// waits for, such as a metric, runs beside the rest, and all parameters are updated together.
std::vector<Launch> pack_launches(std::span<const Task> tasks, std::span<const planner::Location> locations,
                                  Table& table);

}  // namespace hayate::cuda
