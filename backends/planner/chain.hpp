#pragma once

#include <functional>

#include "planner/fusion.hpp"

namespace hayate::planner {

/// How a chain reaches values in memory.
struct ChainMemory {
  std::function<Operand(NodeId)> read;
  std::function<Operand(NodeId)> write;  ///< Without storage if the node's value is not kept.
  Layout order = Layout::row_major;      ///< In which it goes through its elements: that of what it writes.
};

/// A group that begins with a product keeps its two dimensions. Any other is flattened as far as its accesses allow.
Chain make_chain(const Graph& graph, const Group& group, const ChainMemory& memory, bool hoists_invariants);

/// Copies a value between row-major and channels-last.
Chain make_reordering(const Operand& from, const Operand& to);

/// Sets the first `count` elements of a storage to a constant node's value.
Chain make_fill(const Node& constant, StorageId storage, std::int64_t count);

}  // namespace hayate::planner
