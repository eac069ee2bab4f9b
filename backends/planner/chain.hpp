#pragma once

#include <functional>

#include "planner/fusion.hpp"

namespace hayate::planner {

/// How a chain reaches values in memory.
struct ChainMemory {
  std::function<Operand(NodeId)> read;
  std::function<Operand(NodeId)> write;  ///< Without storage if the node's value is not kept.
};

/// A group that begins with a product keeps its two dimensions. Any other is flattened as far as its accesses allow.
Chain make_chain(const Graph& graph, const Group& group, const ChainMemory& memory, bool hoists_invariants);

/// Sets the first `count` elements of a storage to a constant node's value.
Chain make_fill(const Node& constant, StorageId storage, std::int64_t count);

}  // namespace hayate::planner
