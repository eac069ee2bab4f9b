#pragma once

#include <vector>

#include "planner/planner.hpp"

namespace hayate::planner {

/// A program's nodes under their own numbers, with some views folded into their readers and dead nodes marked.
class Graph {
 public:
  Graph(const backend::Program& program, const Target& target);

  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  [[nodiscard]] const Node& operator[](NodeId id) const { return nodes_[id]; }

  [[nodiscard]] bool is_needed(NodeId id) const { return nodes_[id].live || readers_[id] > 0; }
  /// Whether exactly one operand of one node is all that ever sees it.
  [[nodiscard]] bool has_one_use(NodeId id) const { return !nodes_[id].live && readers_[id] == 1; }
  /// The node whose memory this one shares: itself, unless it is a reshape.
  [[nodiscard]] NodeId root(NodeId id) const { return roots_[id]; }

 private:
  void count_readers();
  void fold_transposes();
  void fold_index_slices();
  void fold_broadcasts();
  void gate_before_unpooling();
  void read_pooled_gradients(const Target& target);

  std::vector<Node> nodes_;
  std::vector<int> readers_;
  std::vector<NodeId> roots_;
};

}  // namespace hayate::planner
