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

Gradients LeafNode::apply(const Tensor& gradient) {
  const std::lock_guard lock(mutex_);
  gradient_ = gradient_.defined() ? gradient_ + gradient : gradient;
  return {};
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
