#pragma once

#include <utility>

#include "graph.hpp"
#include "hayate/tensor.hpp"
#include "value.hpp"

namespace hayate::detail {

/// What the copies of a Tensor share.
struct Slot : Counted {
  explicit Slot(Ref<Value> first_value) : value(std::move(first_value)) {}

  [[nodiscard]] bool is_leaf() const { return !node || node.get() == leaf.get(); }
  [[nodiscard]] bool is_trainable() const { return node && is_leaf(); }

  Ref<Value> value;
  Ref<GraphNode> node;  ///< Where gradients go; null if none is required.
  Ref<LeafNode> leaf;   ///< Holds the gradient, if this is a leaf that has ever required one.
};

struct TensorAccess {
  static Slot& slot(const Tensor& tensor) {
    if (tensor.slot_ == nullptr) refuse_undefined();
    return *tensor.slot_;
  }
  static Tensor wrap(Ref<Value> value) {
    Tensor tensor;
    tensor.slot_ = new Slot(std::move(value));
    return tensor;
  }
  [[noreturn]] static void refuse_undefined();
};

inline Slot& slot_of(const Tensor& tensor) { return TensorAccess::slot(tensor); }
inline Value& value_of(const Tensor& tensor) { return *slot_of(tensor).value; }

}  // namespace hayate::detail
