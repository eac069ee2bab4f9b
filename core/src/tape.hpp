#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <initializer_list>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "executor.hpp"
#include "hayate/backend/program.hpp"
#include "value.hpp"

namespace hayate::detail {

/// An op whose arguments have been checked.
struct Call {
  backend::Op op;
  std::span<Value* const> inputs;
  backend::Attributes attributes{};
  std::span<const backend::ScalarWord> scalars;
};

/// The ops that one thread has recorded for one device and not yet run. Only that thread records; any may flush.
class Tape {
 public:
  static constexpr std::size_t max_pending_nodes = 2048;
  /// Of memory that only pending ops keep alive.
  static constexpr std::size_t max_pinned_bytes = std::size_t{64} << 20;

  /// The new parameter and the new state, in the order of the inputs that they replace.
  using Updated = std::array<Ref<Value>, 4>;

  explicit Tape(Device device);

  [[nodiscard]] Device device() const { return device_; }

  Ref<Value> record(const Call& call, const Shape& shape, DType dtype);
  /// For a primitive with a second result.
  std::array<Ref<Value>, 2> record_both(const Call& call, const Shape& shape, DType dtype);
  Updated record_update(const Call& call);

  void flush();
  void flush_step(std::int64_t step);
  /// Flushes, waits, and hands over the data fault that stood, if any, which ends the freeze.
  [[nodiscard]] std::optional<backend::DataFault> take_fault();
  /// For another thread than this tape's: computes `value`, and throws a data fault that may have spoilt it.
  void lend(const Value& value);

  void release_memory();
  /// Forgets the counts and step number of the thread that had this tape.
  void reset();
  void add_to(ExecutionStats& stats);

 private:
  void borrow_inputs(const Call& call) const;
  void flush_locked(bool is_update = false);
  void clear();
  [[nodiscard]] bool is_full();
  Ref<Value> append(const Call& call, const Shape& shape, DType dtype);
  backend::NodeId node_of(Value& value);

  // An open-addressed set of the input nodes, by their value's address. Cleared by a change of generation.
  struct InputEntry {
    std::uint64_t generation = 0;
    backend::NodeId node = 0;
  };
  static constexpr int input_table_bits = 13;

  const Device device_;
  std::mutex mutex_;
  std::vector<backend::Node> nodes_;
  std::vector<Ref<Value>> values_;  // one for each node
  std::vector<backend::ScalarWord> scalars_;
  std::array<InputEntry, std::size_t{1} << input_table_bits> input_table_{};
  std::uint64_t generation_ = 1;  // the number of the next flush
  std::atomic<std::uint64_t> first_unchecked_flush_{1};
  std::size_t unexamined_input_bytes_ = 0;
  std::int64_t step_ = 0;
  Executor executor_;
};

}  // namespace hayate::detail
