#pragma once

#include <vector>

#include "planner/graph.hpp"
#include "planner/planner.hpp"

namespace hayate::planner {

/// The nodes of one kernel, each after its inputs: a chain; a product and the chain after it; a product and the
/// update that it is the gradient of; an op on images and its Finish; or a single node. Constants are in no group: each
/// reader makes its own.
using Group = std::vector<NodeId>;

struct Fusion {
  std::vector<Group> groups;    ///< Each after those that it reads.
  std::vector<bool> is_stored;  ///< By node: whether anything outside its group needs it.
};

Fusion fuse(const Graph& graph, const Target& target);

constexpr bool runs_in_chain(Op op) {
  const backend::Family family = backend::family_of(op);
  return family == backend::Family::generator || family == backend::Family::view ||
         family == backend::Family::elementwise;
}

constexpr bool works_on_images(Op op) {
  const backend::Family family = backend::family_of(op);
  return family == backend::Family::conv || family == backend::Family::pool || family == backend::Family::norm;
}

}  // namespace hayate::planner
