#include "record.hpp"

#include <algorithm>

#include "thread_tapes.hpp"

namespace hayate::detail {
namespace {

Tensor record_on(Device device, const Call& call, const Shape& shape, DType dtype) {
  check_shape(backend::name_of(call.op), shape);
  Tape& tape = tape_for(device);
  Tensor result = TensorAccess::wrap(tape.record(call, shape, dtype));
  if (flushes_every_op()) tape.flush();
  return result;
}

using Values = std::array<Value*, backend::max_inputs>;

Values values_on_one_device(Op op, std::initializer_list<Input> inputs) {
  Values values{};
  std::ranges::transform(inputs, values.begin(), &Input::value);
  for (const Input& input : inputs) {
    if (input.value->device != values[0]->device) {
      fail(backend::name_of(op), "expected one device, got {} and {}", values[0]->device, input.value->device);
    }
  }
  return values;
}

}  // namespace

Tensor record(Op op, std::initializer_list<Input> inputs, const Shape& shape, DType dtype,
              backend::Attributes attributes, std::initializer_list<ScalarWord> scalars) {
  const Values values = values_on_one_device(op, inputs);
  return record_on(values[0]->device, {op, {values.data(), inputs.size()}, attributes, scalars}, shape, dtype);
}

std::pair<Tensor, Tensor> record_both(Op op, std::initializer_list<Input> inputs, const Shape& shape, DType dtype,
                                      backend::Attributes attributes, std::initializer_list<ScalarWord> scalars) {
  const Values values = values_on_one_device(op, inputs);
  check_shape(backend::name_of(op), shape);
  Tape& tape = tape_for(values[0]->device);
  auto [first, second] = tape.record_both({op, {values.data(), inputs.size()}, attributes, scalars}, shape, dtype);
  std::pair results{TensorAccess::wrap(std::move(first)), TensorAccess::wrap(std::move(second))};
  if (flushes_every_op()) tape.flush();
  return results;
}

Tensor generate(Op op, const Shape& shape, DType dtype, Device device, std::initializer_list<ScalarWord> scalars) {
  return record_on(device, {op, {}, {}, scalars}, shape, dtype);
}

void record_update(Op op, const Tensor& gradient, std::initializer_list<Tensor*> targets,
                   std::initializer_list<ScalarWord> scalars) {
  Values values{&value_of(gradient)};
  std::ranges::transform(targets, values.begin() + 1, [](const Tensor* target) { return &value_of(*target); });
  Tape& tape = tape_for(gradient.device());
  Tape::Updated results = tape.record_update({op, {values.data(), targets.size() + 1}, {}, scalars});
  for (std::size_t i = 0; Tensor * target : targets) slot_of(*target).value = std::move(results[i++]);
  if (flushes_every_op()) tape.flush();
}

void connect(Tensor& result, std::initializer_list<const Tensor*> inputs, Ref<GraphNode> node) {
  for (std::size_t i = 0; const Tensor* input : inputs) {
    Ref<GraphNode>& source = node->inputs[i++];
    if (input->defined()) source = slot_of(*input).node;
    if (!source) continue;
    node->depth = std::max(node->depth, source->depth + 1);
    if (source->is_spent()) node->mark_spent();
  }
  constexpr std::int64_t depths_between_looks = 256;
  if (node->depth % depths_between_looks == 0 && node->has_spent_ancestor()) node->mark_spent();
  // backward() could only fail, so keep nothing: `total += loss` in each step then grows no graph.
  if (node->is_spent()) {
    node->inputs = {};
    node->drop_saved();
  }
  slot_of(result).node = std::move(node);
}

}  // namespace hayate::detail
