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

}  // namespace

Tensor record(Op op, std::initializer_list<Input> inputs, const Shape& shape, DType dtype,
              backend::Attributes attributes, std::initializer_list<ScalarWord> scalars) {
  std::array<Value*, backend::max_inputs> values{};
  std::ranges::transform(inputs, values.begin(), &Input::value);
  const Device device = values[0]->device;
  for (const Input& input : inputs) {
    if (input.value->device != device) {
      fail(backend::name_of(op), "expected one device, got {} and {}", device, input.value->device);
    }
  }
  return record_on(device, {op, {values.data(), inputs.size()}, attributes, scalars}, shape, dtype);
}

Tensor generate(Op op, const Shape& shape, DType dtype, Device device, std::initializer_list<ScalarWord> scalars) {
  return record_on(device, {op, {}, {}, scalars}, shape, dtype);
}

void record_update(Op op, const Tensor& gradient, std::initializer_list<Tensor*> targets,
                   std::initializer_list<ScalarWord> scalars) {
  std::array<Value*, backend::max_inputs> values{&value_of(gradient)};
  std::ranges::transform(targets, values.begin() + 1, [](const Tensor* target) { return &value_of(*target); });
  Tape& tape = tape_for(gradient.device());
  Tape::Updated results = tape.record_update({op, {values.data(), targets.size() + 1}, {}, scalars});
  for (std::size_t i = 0; Tensor * target : targets) slot_of(*target).value = std::move(results[i++]);
  if (flushes_every_op()) tape.flush();
}

void connect(Tensor& result, std::initializer_list<const Tensor*> inputs, Ref<GraphNode> node) {
  for (std::size_t i = 0; const Tensor* input : inputs) {
    const Ref<GraphNode>& source = slot_of(*input).node;
    node->inputs[i++] = source;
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
