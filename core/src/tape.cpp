#include "tape.hpp"

#include "data_fault.hpp"
#include "hayate/autograd.hpp"

namespace hayate::detail {

using backend::NodeId;

Tape::Tape(Device device) : device_(device), executor_(device) {}

Ref<Value> Tape::record(const Call& call, const Shape& shape, DType dtype) {
  borrow_inputs(call);
  const std::lock_guard lock(mutex_);
  if (is_full()) flush_locked();
  return append(call, shape, dtype);
}

std::array<Ref<Value>, 2> Tape::record_both(const Call& call, const Shape& shape, DType dtype) {
  borrow_inputs(call);
  const std::lock_guard lock(mutex_);
  if (is_full()) flush_locked();
  Ref<Value> first = append(call, shape, dtype);
  Ref<Value> second = append({backend::Op::state, std::array{first.get()}, {1}, {}}, shape, dtype);
  return {std::move(first), std::move(second)};
}

Tape::Updated Tape::record_update(const Call& call) {
  borrow_inputs(call);
  const std::lock_guard lock(mutex_);
  // The old parameters that an optimizer's step pins are about to be overwritten, and cost nothing.
  if (call.op == backend::Op::assign ? is_full() : nodes_.size() >= max_pending_nodes) flush_locked();

  const std::span replaced = call.inputs.subspan(1);
  Updated results;
  results[0] = append(call, replaced[0]->shape, replaced[0]->dtype);
  results[0]->mark_parameter();
  const std::array update{results[0].get()};
  for (int k = 1; k < std::ssize(replaced); ++k) {
    results[k] = append({backend::Op::state, update, {k}, {}}, replaced[k]->shape, replaced[k]->dtype);
  }
  return results;
}

// Before taking this tape's lock, so that two threads reading each other's values cannot deadlock.
void Tape::borrow_inputs(const Call& call) const {
  for (const Value* input : call.inputs) {
    if (Tape* tape = input->origin.tape; tape != nullptr && tape != this) tape->lend(*input);
  }
}

void Tape::lend(const Value& value) {
  if (value.origin.flush < first_unchecked_flush_.load(std::memory_order_acquire)) return;
  const std::lock_guard lock(mutex_);
  if (value.pending_on() != nullptr) flush_locked();
  if (const std::optional<backend::DataFault> fault = executor_.synchronize()) throw error_of(*fault);
  first_unchecked_flush_.store(generation_, std::memory_order_release);
}

bool Tape::is_full() {
  if (nodes_.size() >= max_pending_nodes) return true;
  // An input is pinned only once its handles are gone, which nothing announces. So look, but only now and then.
  if (unexamined_input_bytes_ < max_pinned_bytes / 4) return false;
  unexamined_input_bytes_ = 0;
  std::size_t pinned = 0;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (nodes_[i].op == backend::Op::input && values_[i]->has_one_owner()) pinned += values_[i]->bytes();
  }
  return pinned > max_pinned_bytes;
}

Ref<Value> Tape::append(const Call& call, const Shape& shape, DType dtype) {
  backend::Node node{.shape = shape, .attributes = call.attributes, .op = call.op, .dtype = dtype};
  for (Value* input : call.inputs) node.inputs[node.input_count++] = node_of(*input);
  node.first_scalar = static_cast<std::int16_t>(scalars_.size());
  for (const backend::ScalarWord scalar : call.scalars) scalars_.push_back(scalar);

  Ref result(new Value(shape, dtype, device_, {this, generation_, static_cast<NodeId>(nodes_.size())}));
  result->add_second_owner();
  values_.emplace_back(result.get());
  nodes_.push_back(node);
  return result;
}

NodeId Tape::node_of(Value& value) {
  if (value.pending_on() == this) return value.origin.node;
  value.refuse_if_lost();

  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  std::size_t place = (reinterpret_cast<std::uintptr_t>(&value) * golden_ratio) >> (64 - input_table_bits);
  for (; input_table_[place].generation == generation_; place = (place + 1) % input_table_.size()) {
    if (values_[input_table_[place].node].get() == &value) return input_table_[place].node;
  }
  const auto node = static_cast<NodeId>(nodes_.size());
  input_table_[place] = {generation_, node};
  values_.push_back(Ref<Value>::share(&value));
  nodes_.push_back({.shape = value.shape, .dtype = value.dtype});
  unexamined_input_bytes_ += value.bytes();
  return node;
}

void Tape::flush_locked(bool is_update) {
  if (nodes_.empty()) return;
  const bool is_training = is_update || is_grad_enabled();
  const Recording recording{nodes_, values_, scalars_, {is_training ? step_ : 0, is_update}};
  try {
    executor_.run(recording);
  } catch (const std::exception&) {
    executor_.salvage(recording);
    clear();
    throw;
  }
  clear();
}

void Tape::clear() {
  nodes_.clear();
  values_.clear();
  scalars_.clear();
  ++generation_;
  unexamined_input_bytes_ = 0;
}

void Tape::flush() {
  const std::lock_guard lock(mutex_);
  flush_locked();
}

void Tape::flush_step(std::int64_t step) {
  const std::lock_guard lock(mutex_);
  step_ = step;
  flush_locked(true);
}

std::optional<backend::DataFault> Tape::take_fault() {
  const std::lock_guard lock(mutex_);
  flush_locked();
  const std::optional<backend::DataFault> fault = executor_.synchronize();
  if (fault) executor_.clear_fault();
  first_unchecked_flush_.store(generation_, std::memory_order_release);
  return fault;
}

void Tape::release_memory() {
  const std::lock_guard lock(mutex_);
  executor_.release_memory();
}

void Tape::reset() {
  const std::lock_guard lock(mutex_);
  executor_.reset_counts();
  step_ = 0;
}

void Tape::add_to(ExecutionStats& stats) {
  const std::lock_guard lock(mutex_);
  executor_.add_to(stats);
  stats.pending_ops += std::ssize(nodes_);
}

}  // namespace hayate::detail
