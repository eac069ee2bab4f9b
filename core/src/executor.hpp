#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "hayate/backend/backend.hpp"
#include "plan_cache.hpp"
#include "value.hpp"

namespace hayate::detail {

/// Turns a tape's pending values into stored ones, through its stream, its plans and the arena that they share.
class Executor {
 public:
  explicit Executor(Device device);

  /// `values[i]` is the result of `nodes[i]`, whose liveness and storage fields this fills in. If it throws, no value
  /// has changed.
  void run(std::span<backend::Node> nodes, std::span<const Ref<Value>> values,
           std::span<const backend::ScalarWord> scalars, backend::StepNumber step);

  [[nodiscard]] std::optional<backend::DataFault> synchronize() { return stream_->synchronize(); }
  void release_memory();
  void add_to(ExecutionStats& stats) const;
  void reset_counts() { plans_.reset_counts(); }

 private:
  void bind_inputs(std::span<backend::Node> nodes, std::span<const Ref<Value>> values);
  void allocate(const backend::MemoryNeeds& needs);

  backend::Backend& backend_;
  std::unique_ptr<backend::Stream> stream_;
  PlanCache plans_;
  Ref<Buffer> arena_;

  // Of the run in progress; members only to keep their capacity.
  std::vector<Ref<Buffer>> buffers_;
  std::vector<void*> addresses_;
};

}  // namespace hayate::detail
