// The graph that backward() walks. It is apart from the tape: it outlives flushes, and its rules record ordinary ops.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>

#include "hayate/tensor.hpp"
#include "value.hpp"

namespace hayate::detail {

inline constexpr int max_graph_inputs = 3;

/// One for each input, undefined where none is needed. The walk sums it over broadcast dimensions and converts it to
/// the input's dtype and device, so that rules need not.
using Gradients = std::array<Tensor, max_graph_inputs>;

/// Held by a walk, since threads' graphs may share nodes, and a walk writes to those that it visits.
inline std::mutex walk_mutex;

class GraphNode : public Counted {
 public:
  explicit GraphNode(const Value& result) : shape(result.shape), dtype(result.dtype), device(result.device) {}
  virtual ~GraphNode();

  virtual Gradients apply(const Tensor& gradient) = 0;
  /// Frees the tensors that the rule saved, and says whether there were any.
  virtual bool drop_saved() = 0;

  [[nodiscard]] bool is_leaf() const { return depth == 0; }
  [[nodiscard]] bool is_spent() const { return spent_.load(std::memory_order_relaxed); }
  /// Notes that a backward() has freed something that another would need.
  void mark_spent() { spent_.store(true, std::memory_order_relaxed); }
  /// Looks a little way back for a node that was spent after its readers had been made.
  [[nodiscard]] bool has_spent_ancestor() const;

  Shape shape;
  DType dtype;
  Device device;
  std::int64_t depth = 0;  ///< Greater than that of each input.
  std::array<Ref<GraphNode>, max_graph_inputs> inputs;
  Tensor incoming;  ///< The gradient so far, during a walk.

 private:
  std::atomic<bool> spent_{false};
  GraphNode* next_to_free_ = nullptr;
};

/// Collects a leaf's gradient, from any thread.
class LeafNode final : public GraphNode {
 public:
  using GraphNode::GraphNode;

  Gradients apply(const Tensor& gradient) override;
  bool drop_saved() override { return false; }

  /// A paused leaf keeps its gradient, and takes no more.
  void set_paused(bool is_paused);
  [[nodiscard]] bool has_gradient() const;
  /// Throws, saying why, if there is none.
  [[nodiscard]] Tensor gradient() const;
  /// An undefined tensor clears it.
  void set_gradient(Tensor gradient);
  /// Hands the gradient, if any, to an optimizer.
  [[nodiscard]] Tensor consume_gradient();

 private:
  mutable std::mutex mutex_;
  Tensor gradient_;
  bool consumed_ = false;
  bool is_paused_ = false;
};

}  // namespace hayate::detail
