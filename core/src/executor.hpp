#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "hayate/backend/backend.hpp"
#include "plan_cache.hpp"
#include "value.hpp"

namespace hayate::detail {

/// What a tape holds.
struct Recording {
  std::span<backend::Node> nodes;      ///< The executor fills in their liveness and storage.
  std::span<const Ref<Value>> values;  ///< The result of each.
  std::span<const backend::ScalarWord> scalars;
  backend::StepNumber step;
};

/// Turns a tape's pending values into stored ones, through its stream, its plans and the arena that they share.
class Executor {
 public:
  explicit Executor(Device device);

  /// Computes those that have a handle. If it throws, all are still pending.
  void run(const Recording& recording);
  /// After run() has thrown: computes them one by one, as far as they can be, and leaves none pending. An optimizer's
  /// step is called off whole.
  void salvage(const Recording& recording);

  [[nodiscard]] std::optional<backend::DataFault> synchronize() { return stream_->synchronize(); }
  void clear_fault() { stream_->clear_fault(); }
  void release_memory();
  void add_to(ExecutionStats& stats) const;
  void reset_counts() { plans_.reset_counts(); }

 private:
  bool try_alone(const Recording& recording, std::size_t first, std::size_t last);
  void execute(const Recording& recording);
  void bind_inputs(const Recording& recording);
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
