#include "executor.hpp"

#include <exception>
#include <utility>

#include "profiler.hpp"

namespace hayate::detail {
namespace {

bool is_update(const backend::Node& node) { return backend::family_of(node.op) == backend::Family::update; }

}  // namespace

Executor::Executor(Device device) : backend_(backend::backend_for(device)), stream_(backend_.make_stream()) {}

void Executor::run(const Recording& recording) {
  for (std::size_t i = 0; i < recording.nodes.size(); ++i)
    recording.nodes[i].live = !recording.values[i]->has_one_owner();
  execute(recording);
}

void Executor::salvage(const Recording& recording) {
  const std::span nodes = recording.nodes;
  const std::span values = recording.values;
  std::vector<bool> is_wanted(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    is_wanted[i] = nodes[i].live || is_update(nodes[i]);
    if (!is_update(nodes[i])) continue;
    for (const backend::NodeId replaced : nodes[i].operands().subspan(1)) is_wanted[replaced] = true;
  }

  const auto settle = [&](std::size_t i, Storage storage) {
    if (storage.buffer) nodes[i] = {.shape = nodes[i].shape, .dtype = nodes[i].dtype};
    values[i]->store(std::move(storage));
  };
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const backend::Node node = nodes[i];
    if (!is_wanted[i] || values[i]->pending_on() == nullptr) continue;
    const bool is_optimizers = is_update(node) && node.op != backend::Op::assign;
    const std::size_t last = backend::has_second_result(node.op) ? i + 1 : i;
    if (!is_optimizers && try_alone(recording, i, last)) {
      for (std::size_t result = i; result <= last; ++result) settle(result, values[result]->storage());
    } else if (is_update(node)) {
      // Its results are the nodes from its own on, in the order of the inputs that they replace.
      for (int k = 1; k < node.input_count; ++k) settle(i + k - 1, values[node.inputs[k]]->storage());
    } else {
      settle(i, {});
    }
  }
}

bool Executor::try_alone(const Recording& recording, std::size_t first, std::size_t last) {
  Recording start = recording;
  start.nodes = recording.nodes.first(last + 1);
  for (backend::Node& earlier : start.nodes) earlier.live = earlier.op == backend::Op::input;
  for (backend::Node& wanted : start.nodes.subspan(first)) wanted.live = true;
  try {
    execute(start);
  } catch (const std::exception&) {
    return false;
  }
  return true;
}

void Executor::execute(const Recording& recording) {
  try {
    bind_inputs(recording);
    const auto& plan = plans_.find({recording.nodes, {num_threads(), allow_tf32(), allow_winograd()}}, *stream_);
    const backend::MemoryNeeds& needs = plan->memory();
    allocate(needs);

    const PlanTimer timer(plan, recording.nodes);
    void* arena = arena_ ? arena_->address() : nullptr;
    stream_->run(*plan, {addresses_, arena, recording.scalars, recording.step, timer.kernel_seconds()});
    for (const backend::Placement& result : needs.results) {
      recording.values[result.node]->store({buffers_[result.buffer], result.layout});
    }
  } catch (...) {
    buffers_.clear();
    throw;
  }
  buffers_.clear();
}

void Executor::bind_inputs(const Recording& recording) {
  for (std::size_t i = 0; i < recording.nodes.size(); ++i) {
    backend::Node& node = recording.nodes[i];
    if (node.op != backend::Op::input) continue;

    const Value& value = *recording.values[i];
    node.donatable = !node.live && value.is_unshared();
    node.parameter = value.is_parameter();
    Storage storage = value.storage();
    node.layout = storage.layout;
    buffers_.push_back(std::move(storage.buffer));
  }
}

void Executor::allocate(const backend::MemoryNeeds& needs) {
  if (needs.arena_bytes > (arena_ ? arena_->bytes() : 0)) {
    arena_ = {};  // first, so that the old and the new never add up
    arena_ = Ref(new Buffer(backend_, needs.arena_bytes));
  }
  for (const std::size_t bytes : needs.fresh_bytes) buffers_.push_back(Ref(new Buffer(backend_, bytes)));
  addresses_.clear();
  for (const Ref<Buffer>& buffer : buffers_) addresses_.push_back(buffer->address());
}

void Executor::release_memory() {
  arena_ = {};
  backend_.trim();
}

void Executor::add_to(ExecutionStats& stats) const {
  plans_.add_to(stats);
  if (arena_) stats.arena_bytes += static_cast<std::int64_t>(arena_->bytes());
}

}  // namespace hayate::detail
