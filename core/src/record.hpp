// What an op is written with: record() for its primitive, and attach_gradient() for its rule.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <type_traits>
#include <utility>

#include "check.hpp"
#include "hayate/autograd.hpp"
#include "hayate/backend/program.hpp"
#include "slot.hpp"

namespace hayate::detail {

using backend::Op;
using backend::ScalarWord;

/// A borrowed tensor, for lists of arguments.
struct Input {
  Input(const Tensor& tensor) : value(&value_of(tensor)) {}  // NOLINT(google-explicit-constructor)
  Value* value;
};

/// Appends a primitive to this thread's tape. The result has no graph.
Tensor record(Op op, std::initializer_list<Input> inputs, const Shape& shape, DType dtype,
              backend::Attributes attributes = {}, std::initializer_list<ScalarWord> scalars = {});

/// The same for a primitive with a second result.
std::pair<Tensor, Tensor> record_both(Op op, std::initializer_list<Input> inputs, const Shape& shape, DType dtype,
                                      backend::Attributes attributes = {},
                                      std::initializer_list<ScalarWord> scalars = {});

/// The same for a primitive without inputs.
Tensor generate(Op op, const Shape& shape, DType dtype, Device device, std::initializer_list<ScalarWord> scalars);

/// Records an update primitive, and puts its results in the slots of `targets`: the parameter, then its state.
void record_update(Op op, const Tensor& gradient, std::initializer_list<Tensor*> targets,
                   std::initializer_list<ScalarWord> scalars);

inline bool wants_gradient(const Tensor& input) { return slot_of(input).node && is_grad_enabled(); }

/// A snapshot for a rule to use, if it will.
inline Tensor saved_if(bool needed, const Tensor& tensor) { return needed ? tensor.detach() : Tensor{}; }

template <class Rule>
class RuleNode final : public GraphNode {
 public:
  RuleNode(const Value& result, Rule rule) : GraphNode(result), rule_(std::move(rule)) {}

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a node without its rule is spent, and never applied
  Gradients apply(const Tensor& gradient) override { return {(*rule_)(gradient)}; }
  bool drop_saved() override {
    constexpr bool saves_tensors = !std::is_trivially_destructible_v<Rule>;
    if (saves_tensors) rule_.reset();
    return saves_tensors;
  }

 private:
  std::optional<Rule> rule_;
};

void connect(Tensor& result, std::initializer_list<const Tensor*> inputs, Ref<GraphNode> node);

/// Makes `rule` turn the result's gradient into a Tensor for one input, or Gradients for more. It should capture
/// detached tensors only, and no more than it needs: a flush before backward() stores them all.
template <class Rule>
void attach_gradient(Tensor& result, std::initializer_list<const Tensor*> inputs, Rule rule) {
  connect(result, inputs, Ref<GraphNode>(new RuleNode<Rule>(value_of(result), std::move(rule))));
}

/// For ops whose gradient needs only the summing and converting that the walk does.
inline Tensor with_identity_gradient(Tensor result, const Tensor& input) {
  if (wants_gradient(input)) attach_gradient(result, {&input}, [](const Tensor& gradient) { return gradient; });
  return result;
}

}  // namespace hayate::detail
