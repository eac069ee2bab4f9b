#pragma once

#include <functional>

#include "planner/fusion.hpp"

namespace hayate::planner {

/// How a chain reaches values in memory, all of them row-major.
struct ChainMemory {
  std::function<StorageId(NodeId)> read;
  std::function<StorageId(NodeId)> write;  ///< None if the node's value is not kept.
};

/// A group that begins with a product keeps its two dimensions. Any other is flattened as far as its accesses allow.
Chain make_chain(const Graph& graph, const Group& group, const ChainMemory& memory);

}  // namespace hayate::planner
