#include "graph.hpp"

#include <utility>

#include "hayate/ops/elementwise.hpp"

namespace hayate::detail {

// Frees a chain of any length without recursion: each node loses its inputs before it is deleted.
GraphNode::~GraphNode() {
  GraphNode* to_free = nullptr;
  const auto take_inputs = [&to_free](GraphNode& node) {
    for (Ref<GraphNode>& input : node.inputs) {
      if (GraphNode* taken = input.release(); taken != nullptr && taken->drop_owner()) {
        taken->next_to_free_ = std::exchange(to_free, taken);
      }
    }
  };
  take_inputs(*this);
  while (to_free != nullptr) {
    GraphNode* node = std::exchange(to_free, to_free->next_to_free_);
    take_inputs(*node);
    delete node;
  }
}

bool GraphNode::has_spent_ancestor() const {
  const std::lock_guard lock(walk_mutex);
  std::array<const GraphNode*, 64> nearest{this};
  std::size_t count = 1;
  for (std::size_t i = 0; i < count; ++i) {
    if (nearest[i]->is_spent()) return true;
    for (const Ref<GraphNode>& input : nearest[i]->inputs) {
      if (input && count < nearest.size()) nearest[count++] = input.get();
    }
  }
  return false;
}

Gradients LeafNode::apply(const Tensor& gradient) {
  const std::lock_guard lock(mutex_);
  if (!is_paused_) gradient_ = gradient_.defined() ? gradient_ + gradient : gradient;
  return {};
}

void LeafNode::set_paused(bool is_paused) {
  const std::lock_guard lock(mutex_);
  is_paused_ = is_paused;
}

bool LeafNode::has_gradient() const {
  const std::lock_guard lock(mutex_);
  return gradient_.defined();
}

Tensor LeafNode::gradient() const {
  const std::lock_guard lock(mutex_);
  if (gradient_.defined()) return gradient_.detach();
  throw Error("grad", consumed_ ? "step() consumed this gradient, so that it need not be stored; call grad() between "
                                  "backward() and step()"
                                : "there is no gradient yet; call backward() on something computed from this tensor");
}

void LeafNode::set_gradient(Tensor gradient) {
  const std::lock_guard lock(mutex_);
  gradient_ = std::move(gradient);
  consumed_ = false;
}

Tensor LeafNode::consume_gradient() {
  const std::lock_guard lock(mutex_);
  consumed_ = consumed_ || gradient_.defined();
  return std::exchange(gradient_, {});
}

}  // namespace hayate::detail
