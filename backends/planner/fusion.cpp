#include "planner/fusion.hpp"

#include <algorithm>

namespace hayate::planner {
namespace {

using backend::Family;
using backend::family_of;

constexpr int none = -1;

bool takes_finish(const Node& node) {
  return works_on_images(node.op) && node.shape.rank() == 4 && node.op != Op::conv_weight_gradient;
}

bool may_raise_fault(Op op) {
  return op == Op::cross_entropy || op == Op::cross_entropy_backward || family_of(op) == Family::check ||
         family_of(op) == Family::index;
}

// One pass in program order. A node may join only the latest group that it reads: all its other inputs are ready by
// then, so no cycle can arise.
class Fuser {
 public:
  Fuser(const Graph& graph, const Target& target) : graph_(graph), target_(target), group_of_(graph.size(), none) {}

  Fusion run() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (graph_.is_needed(id)) place(id);
    }

    Fusion fusion{.groups = {}, .is_stored = find_stored()};
    for (Open& group : groups_) {
      if (!group.nodes.empty()) fusion.groups.push_back(std::move(group.nodes));
    }
    delay_blends(fusion.groups);
    keep_images_together(fusion.groups);
    return fusion;
  }

 private:
  struct Open {
    Group nodes;
    int latest_read = none;
    bool takes_chain = false;
  };

  void place(NodeId id) {
    const Node& node = graph_[id];
    if (node.op == Op::state) group_of_[id] = group_of_[node.inputs[0]];
    if (family_of(node.op) == Family::none || node.op == Op::constant) return;

    int group = family_of(node.op) == Family::elementwise ? chain_to_join(node) : none;
    if (group == none) {
      group = static_cast<int>(groups_.size());
      groups_.emplace_back().takes_chain =
          runs_in_chain(node.op) || (node.op == Op::matmul && target_.fuses_product(node));
      if (is_fused_gradient(node)) move_group(group_of_[node.inputs[0]], group);
    }
    groups_[group].nodes.push_back(id);
    groups_[group].latest_read = std::max(groups_[group].latest_read, latest_source(node, group));
    group_of_[id] = group;
  }

  [[nodiscard]] bool is_fused_gradient(const Node& node) const {
    return (node.op == Op::sgd || node.op == Op::adam) && graph_[node.inputs[0]].op == Op::matmul &&
           graph_.has_one_use(node.inputs[0]);
  }

  int chain_to_join(const Node& node) {
    const int latest = latest_source(node, static_cast<int>(groups_.size()));
    if (latest != none && can_finish(node, latest)) return latest;
    if (!can_join(node, latest, 1) || would_wait_in_memory(node, latest)) return none;

    // A chain that was begun apart, such as a dropout mask's, moves up into the group that it now meets.
    const int earlier = latest_source(node, latest);
    const Open& late = groups_[latest];
    if (runs_in_chain(graph_[late.nodes.front()].op) && late.latest_read < earlier &&
        can_join(node, earlier, late.nodes.size() + 1)) {
      move_group(latest, earlier);
      return earlier;
    }
    return latest;
  }

  [[nodiscard]] bool can_finish(const Node& node, int group) const {
    const Group& members = groups_[group].nodes;
    const NodeId last = members.back();
    if (!takes_finish(graph_[members.front()]) || !graph_.has_one_use(last)) return false;
    const auto is_whole = [&](NodeId input) { return graph_[input].shape == node.shape; };
    if (!std::ranges::all_of(node.operands(), is_whole)) return false;
    if (node.op == Op::add) return members.size() == 1 && std::ranges::count(node.operands(), last) == 1;
    return is_activation(node.op) && node.inputs[0] == last && (members.size() == 1 || graph_[last].op == Op::add);
  }

  // Running statistics are recorded in the forward pass. They wait for the last kernel that could find the batch bad,
  // and so freeze with the weights, unless something needs them sooner.
  void delay_blends(std::vector<Group>& groups) const {
    const auto raises = [&](const Group& group) { return may_raise_fault(graph_[group.front()].op); };
    const auto end = std::find_if(groups.rbegin(), groups.rend(), raises).base();
    std::vector<bool> is_read(graph_.size());
    std::vector<bool> is_delayed(graph_.size());
    for (auto group = end; group != groups.begin();) {
      const NodeId first = (--group)->front();
      const Node& node = graph_[first];
      is_delayed[first] = node.op == Op::blend && !is_read[first] && !(node.input_count > 2 && is_read[first + 1]);
      if (is_delayed[first]) continue;
      for (const NodeId id : *group) {
        for (const NodeId input : graph_[id].operands()) is_read[graph_.root(input)] = true;
      }
    }
    auto kept = groups.begin();
    std::vector<Group> delayed;
    for (auto group = groups.begin(); group != end; ++group) {
      is_delayed[group->front()] ? delayed.push_back(std::move(*group)) : std::iter_swap(kept++, group);
    }
    std::ranges::move(delayed, kept);
  }

  // Consecutive kernels on images can pass them on in cache, so a chain that needs none of them goes before them all.
  void keep_images_together(std::vector<Group>& groups) const {
    std::vector<int> place_of(groups_.size(), none);  // among the groups as they were
    int first_on_images = 0;
    auto free_place = groups.begin();
    for (auto group = groups.begin(); group != groups.end(); ++group) {
      const auto place = static_cast<int>(group - groups.begin());
      const NodeId first = group->front();
      const auto is_on_images = [&](NodeId input) {
        const int source = group_of_[graph_.root(input)];
        return source != none && place_of[source] >= first_on_images;
      };
      const auto reads_images = [&](NodeId id) { return std::ranges::any_of(graph_[id].operands(), is_on_images); };
      if (works_on_images(graph_[first].op)) {
        place_of[group_of_[first]] = place;
      } else if (runs_in_chain(graph_[first].op) && std::ranges::none_of(*group, reads_images)) {
        std::rotate(free_place++, group, group + 1);
      } else {
        first_on_images = place + 1;
        free_place = group + 1;
      }
    }
  }

  // In a group that others have followed, a large result would be stored long before its turn, and so might many more.
  // It may still take the place of an operand that would have been.
  [[nodiscard]] bool would_wait_in_memory(const Node& node, int group) const {
    constexpr std::int64_t large = 1 << 18;
    const auto is_replaced = [&](NodeId input) { return group_of_[input] == group && graph_.has_one_use(input); };
    return node.shape.numel() >= large && group + 1 < std::ssize(groups_) && !groups_.back().nodes.empty() &&
           std::ranges::none_of(node.operands(), is_replaced);
  }

  [[nodiscard]] bool can_join(const Node& node, int group, std::size_t added) const {
    if (group == none) return false;
    const Open& open = groups_[group];
    const auto is_reshaped_member = [&](NodeId input) {
      return graph_.root(input) != input && group_of_[graph_.root(input)] == group;
    };
    return open.takes_chain && open.nodes.size() + added <= Chain::max_ops &&
           graph_[open.nodes.front()].shape == node.shape && std::ranges::none_of(node.operands(), is_reshaped_member);
  }

  // The last group before `limit` that `node` reads.
  [[nodiscard]] int latest_source(const Node& node, int limit) const {
    int latest = none;
    for (const NodeId input : node.operands()) {
      const int group = group_of_[graph_.root(input)];
      if (group < limit) latest = std::max(latest, group);
    }
    return latest;
  }

  void move_group(int from, int to) {
    for (const NodeId id : groups_[from].nodes) {
      group_of_[id] = to;
      groups_[to].nodes.push_back(id);
    }
    groups_[to].latest_read = std::max(groups_[to].latest_read, groups_[from].latest_read);
    groups_[from] = {};
  }

  [[nodiscard]] std::vector<bool> find_stored() const {
    std::vector<bool> is_stored(graph_.size());
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!graph_.is_needed(id)) continue;
      is_stored[id] = graph_[id].live;
      for (const NodeId input : graph_[id].operands()) {
        if (group_of_[id] != group_of_[input]) is_stored[input] = true;
      }
    }
    return is_stored;
  }

  const Graph& graph_;
  const Target& target_;
  std::vector<Open> groups_;
  std::vector<int> group_of_;
};

}  // namespace

Fusion fuse(const Graph& graph, const Target& target) { return Fuser(graph, target).run(); }

}  // namespace hayate::planner
