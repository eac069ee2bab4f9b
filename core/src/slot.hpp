#pragma once

#include <utility>

#include "graph.hpp"
#include "hayate/tensor.hpp"
#include "value.hpp"

namespace hayate::detail {

/// What the copies of a Tensor share.
struct Slot : Counted {
  explicit Slot(Ref<Value> first_value) : value(std::move(first_value)) {}

  /// Null unless this is a leaf that requires a gradient.
  [[nodiscard]] LeafNode* leaf() const { return is_leaf ? static_cast<LeafNode*>(node.get()) : nullptr; }

  Ref<Value> value;
  Ref<GraphNode> node;  ///< Where gradients go; null if none is required.
  bool is_leaf = true;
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
