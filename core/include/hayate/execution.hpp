// When and how recorded ops run. No program needs these to get right results.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

namespace hayate {

namespace detail {
struct TimedPlan;
}

/// Starts computing all that this thread has recorded and still holds a handle to. It does not wait for a device.
void flush();

/// Flushes, waits for the result, and throws a data error that a kernel has met, as reading a value does.
void synchronize();

/// Runs each op of this thread by itself, at its call, with no fusion. For debugging.
void set_flush_every_op(bool enabled);

/// CPU threads per op, for the whole process. The default, and 0, mean OMP_NUM_THREADS or else the usable cores.
void set_num_threads(int threads);
int num_threads();

/// Lets a GPU's large float32 products, and cuDNN, round their operands to TF32's 10 bits, for the whole process. Off
/// by default.
void set_allow_tf32(bool allowed);
bool allow_tf32();

/// Lets float32 convolutions use Winograd's algorithm where it is faster, for the whole process. Their relative error
/// is then a few times 1e-6 instead of 1e-7. On by default.
void set_allow_winograd(bool allowed);
bool allow_winograd();

/// Returns this thread's working memory, and the freed blocks kept for reuse, to the system.
void release_cached_memory();

/// Counts for the calling thread, over all devices.
struct ExecutionStats {
  std::int64_t plan_hits = 0;
  std::int64_t plan_misses = 0;
  std::int64_t cached_plans = 0;
  std::int64_t pending_ops = 0;
  std::int64_t arena_bytes = 0;   ///< The working memory that all plans share.
  std::int64_t tensor_bytes = 0;  ///< Held by the tensors of all threads.
  double planning_seconds = 0;    ///< Spent on misses.
};
ExecutionStats execution_stats();

struct KernelProfile {
  std::string name;  ///< The ops fused in it, and its shape.
  double seconds = 0;
};

/// One plan, with times added up over its runs.
struct PlanProfile {
  std::int64_t runs = 0;
  double seconds = 0;
  std::vector<KernelProfile> kernels;
  double flop = 0;      ///< In one run's products and convolutions, by their definitions, however they are computed.
  bool trains = false;  ///< Whether it has an optimizer's update.
};

/// While one exists, the plans that this thread runs are timed kernel by kernel. Print it to see them.
class Profiler {
 public:
  Profiler();
  ~Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  /// The plans run so far, those that took longest first.
  [[nodiscard]] std::vector<PlanProfile> plans() const;

 private:
  std::unique_ptr<std::vector<detail::TimedPlan>> timed_;
};

std::ostream& operator<<(std::ostream& out, const Profiler& profiler);

}  // namespace hayate
