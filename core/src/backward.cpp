// The walk from a result to its leaves.
#include <algorithm>
#include <mutex>
#include <ranges>
#include <vector>

#include "check.hpp"
#include "hayate/autograd.hpp"
#include "hayate/ops/creation.hpp"
#include "hayate/ops/elementwise.hpp"
#include "slot.hpp"

namespace hayate {
namespace {

using detail::GraphNode;
using detail::Ref;

Tensor sum_to(const Tensor& gradient, const Shape& shape) {
  const int added = gradient.dim() - shape.rank();
  std::array<std::int64_t, max_rank> dims{};
  std::size_t count = 0;
  for (int dim = 0; dim < gradient.dim(); ++dim) {
    if (dim < added || shape[dim - added] != gradient.size(dim)) dims[count++] = dim;
  }
  Tensor total = gradient.sum(Dims{std::span{dims.data(), count}});
  return total.shape() == shape ? total : total.reshape(shape);
}

Tensor fitted_to(const GraphNode& node, Tensor gradient) {
  if (detail::value_of(gradient).shape != node.shape) gradient = sum_to(gradient, node.shape);
  if (gradient.dtype() != node.dtype) gradient = gradient.to(node.dtype);
  if (gradient.device() != node.device) gradient = gradient.to(node.device);
  return gradient;
}

// Visits the deepest node first, which is after all that feed it.
class Walk {
 public:
  Walk() = default;
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;
  ~Walk() {
    for (GraphNode* node : waiting_) node->incoming = {};  // left only by an exception
    waiting_.clear();
    visited_.clear();
  }

  static void send(GraphNode& node, Tensor gradient) {
    gradient = fitted_to(node, std::move(gradient));
    if (node.is_leaf()) {
      node.apply(gradient);
    } else if (node.incoming.defined()) {
      node.incoming = node.incoming + gradient;
    } else {
      node.incoming = std::move(gradient);
      waiting_.push_back(&node);
      std::ranges::push_heap(waiting_, {}, &GraphNode::depth);
    }
  }

  static void run(bool retain_graph) {
    while (!waiting_.empty()) {
      std::ranges::pop_heap(waiting_, {}, &GraphNode::depth);
      GraphNode& node = *waiting_.back();
      waiting_.pop_back();
      const Tensor gradient = std::exchange(node.incoming, {});
      if (node.is_spent()) refuse_spent();
      detail::Gradients gradients = node.apply(gradient);
      if (!retain_graph) {
        if (node.drop_saved()) node.mark_spent();
        visited_.push_back(&node);
      }
      for (int i = 0; i < detail::max_graph_inputs; ++i) {
        if (node.inputs[i]) send(*node.inputs[i], std::move(gradients[i]));
      }
    }
    cut_spent_edges();
  }

  [[noreturn]] static void refuse_spent() {
    detail::fail("backward", "an earlier backward() freed this graph; give that one {{.retain_graph = true}}");
  }

 private:
  // Inputs first, so that being spent reaches the root, and no node is freed before its turn.
  static void cut_spent_edges() {
    for (GraphNode* node : std::views::reverse(visited_)) {
      for (const Ref<GraphNode>& input : node->inputs) {
        if (input && input->is_spent()) node->mark_spent();
      }
      if (node->is_spent()) node->inputs = {};
    }
  }

  std::lock_guard<std::mutex> lock_{detail::walk_mutex};
  // Kept between walks for their capacity.
  static inline thread_local std::vector<GraphNode*> waiting_;
  static inline thread_local std::vector<GraphNode*> visited_;
};

}  // namespace

void Tensor::backward(BackwardOptions options) const {
  if (numel() != 1) {
    detail::fail("backward", "expected one element, got shape {}; reduce it, or pass a gradient", shape());
  }
  backward(ones_like(*this), options);
}

void Tensor::backward(const Tensor& gradient, BackwardOptions options) const {
  if (!requires_grad()) {
    detail::fail("backward", "this tensor depends on nothing that requires a gradient, or was computed under NoGrad");
  }
  GraphNode& root = *slot_->node;
  if (root.is_spent()) Walk::refuse_spent();
  if (gradient.shape() != shape()) {
    detail::fail("backward", "expected a gradient of shape {}, got {}", shape(), gradient.shape());
  }
  const NoGrad no_grad;
  const Walk walk;
  Walk::send(root, gradient.detach());
  Walk::run(options.retain_graph);
}

}  // namespace hayate
