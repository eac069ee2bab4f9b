#include "executor.hpp"

#include "profiler.hpp"

namespace hayate::detail {

Executor::Executor(Device device) : backend_(backend::backend_for(device)), stream_(backend_.make_stream()) {}

void Executor::run(std::span<backend::Node> nodes, std::span<const Ref<Value>> values,
                   std::span<const backend::ScalarWord> scalars, backend::StepNumber step) {
  try {
    bind_inputs(nodes, values);
    const auto& plan = plans_.find({nodes, num_threads()}, *stream_);
    const backend::MemoryNeeds& needs = plan->memory();
    allocate(needs);

    const PlanTimer timer(plan);
    stream_->run(*plan, {addresses_, arena_ ? arena_->address() : nullptr, scalars, step, timer.kernel_seconds()});
    for (const backend::Placement& result : needs.results) {
      values[result.node]->store({buffers_[result.buffer], result.layout});
    }
  } catch (...) {
    buffers_.clear();
    throw;
  }
  buffers_.clear();
}

void Executor::bind_inputs(std::span<backend::Node> nodes, std::span<const Ref<Value>> values) {
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    backend::Node& node = nodes[i];
    const Value& value = *values[i];
    node.live = !value.has_one_owner();
    if (node.op != backend::Op::input) continue;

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
