// The graph that backward() walks. It is apart from the tape: it outlives flushes, and its rules record ordinary ops.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>

#include "hayate/tensor.hpp"
#include "value.hpp"

namespace hayate::detail {

inline constexpr int max_graph_inputs = 2;

/// One for each input, undefined where none is needed. The walk sums it over broadcast dimensions and converts it to
/// the input's dtype and device, so that rules need not.
using Gradients = std::array<Tensor, max_graph_inputs>;

class GraphNode : public Counted {
 public:
  explicit GraphNode(const Value& result) : shape(result.shape), dtype(result.dtype), device(result.device) {}
  virtual ~GraphNode();

  virtual Gradients apply(const Tensor& gradient) = 0;
  /// Frees the tensors that the rule saved, and says whether there were any.
  virtual bool drop_saved() = 0;

  [[nodiscard]] bool is_leaf() const { return depth == 0; }

  Shape shape;
  DType dtype;
  Device device;
  bool spent = false;      ///< A backward() has freed something that another would need.
  std::int64_t depth = 0;  ///< Greater than that of each input.
  std::array<Ref<GraphNode>, max_graph_inputs> inputs;
  Tensor incoming;  ///< The gradient so far, during a walk.

 private:
  GraphNode* next_to_free_ = nullptr;
};

/// Collects a leaf's gradient, from any thread.
class LeafNode final : public GraphNode {
 public:
  using GraphNode::GraphNode;

  Gradients apply(const Tensor& gradient) override;
  bool drop_saved() override { return false; }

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
};

}  // namespace hayate::detail
