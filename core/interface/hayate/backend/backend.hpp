// The whole boundary between core and a device. Core never dereferences an address that a backend returns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hayate/backend/program.hpp"
#include "hayate/device.hpp"

namespace hayate::backend {

/// Where a run leaves a value. For an input node, it is the same value in a layout to keep from now on.
struct Placement {
  NodeId node;
  std::int32_t buffer;
  Layout layout;
};

/// The memory of a run. Its buffers are numbered: one for each input node in order, then the fresh ones.
struct MemoryNeeds {
  std::vector<std::size_t> fresh_bytes;
  std::vector<Placement> results;
  std::size_t arena_bytes = 0;
};

/// A program, prepared to run.
class Plan {
 public:
  virtual ~Plan() = default;
  [[nodiscard]] virtual const MemoryNeeds& memory() const = 0;
  [[nodiscard]] virtual std::vector<std::string> kernel_names() const = 0;
};

/// The training step that a run belongs to or follows; 0 before the first.
struct StepNumber {
  std::int64_t number = 0;
  bool is_update = false;
};

struct RunArguments {
  std::span<void* const> buffers;
  void* arena;
  std::span<const ScalarWord> scalars;  ///< As many in every run of a plan.
  StepNumber step;
  std::span<double> kernel_seconds;  ///< If not empty, each kernel's time is added to it.
};

/// Bad data that a kernel met. While one stands, update ops leave their operands as they are.
struct DataFault {
  Op op;
  std::int64_t value = 0;  ///< The label or index that was out of range.
  std::int64_t limit = 0;
  StepNumber step{};
};

/// Runs plans for one tape, which serialises the calls.
class Stream {
 public:
  virtual ~Stream() = default;
  [[nodiscard]] virtual std::unique_ptr<Plan> prepare(const Program& program) = 0;
  /// May return before the work is done, but has by then finished with `arguments`.
  virtual void run(const Plan& plan, const RunArguments& arguments) = 0;
  /// Waits for all runs, and gives the fault that stands, if any.
  [[nodiscard]] virtual std::optional<DataFault> synchronize() = 0;
  virtual void clear_fault() = 0;
};

/// One device. Any thread may call it. Runs, copies and the reuse of freed memory take effect in the order of their
/// calls, whatever their thread or stream, so core frees a buffer as soon as its last run has been asked for.
class Backend {
 public:
  virtual ~Backend() = default;
  [[nodiscard]] virtual DeviceInfo info() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Stream> make_stream() = 0;

  /// Throws Error if there is no room.
  [[nodiscard]] virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* address, std::size_t bytes) noexcept = 0;
  /// Returns the blocks kept for reuse to the system.
  virtual void trim() noexcept = 0;
  [[nodiscard]] virtual std::int64_t available_bytes() = 0;

  /// Both have finished with `host` when they return.
  virtual void copy_to_device(void* destination, const void* host, std::size_t bytes) = 0;
  virtual void copy_to_host(void* host, const void* source, std::size_t bytes) = 0;
};

/// Defined in backends/. Lasts as long as the process; throws, naming the cause, if the device cannot be used.
Backend& backend_for(Device device);

}  // namespace hayate::backend
