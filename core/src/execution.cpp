#include "hayate/execution.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "hayate/error.hpp"
#include "thread_tapes.hpp"

namespace hayate {
namespace {

constexpr int max_threads = 1024;

std::atomic<int> chosen_threads{0};
std::atomic<bool> is_tf32_allowed{false};
std::atomic<bool> is_winograd_allowed{true};
constinit thread_local bool flush_every_op = false;

int default_threads() {
  const char* setting = std::getenv("OMP_NUM_THREADS");  // NOLINT(concurrency-mt-unsafe): nothing here sets it
  const long asked = setting == nullptr ? 0 : std::strtol(setting, nullptr, 10);
  return static_cast<int>(std::min<long>(asked > 0 ? asked : device_info().usable_cores, max_threads));
}

}  // namespace

bool detail::flushes_every_op() { return flush_every_op; }

void flush() {
  for (detail::Tape* tape : detail::thread_tapes()) tape->flush();
}

void synchronize() {
  detail::tape_for({});  // even a thread that has recorded nothing hears of a finished thread's fault
  for (detail::Tape* tape : detail::thread_tapes()) detail::synchronize_and_check(*tape);
}

void set_flush_every_op(bool enabled) {
  flush();
  flush_every_op = enabled;
}

void set_num_threads(int threads) {
  if (threads < 0 || threads > max_threads) {
    throw Error("set_num_threads", fmt::format("expected 0 to {} threads, got {}", max_threads, threads));
  }
  chosen_threads.store(threads, std::memory_order_relaxed);
}

int num_threads() {
  if (const int chosen = chosen_threads.load(std::memory_order_relaxed); chosen > 0) return chosen;
  static const int by_default = default_threads();
  return by_default;
}

void set_allow_tf32(bool allowed) {
  flush();
  is_tf32_allowed.store(allowed, std::memory_order_relaxed);
}

bool allow_tf32() { return is_tf32_allowed.load(std::memory_order_relaxed); }

void set_allow_winograd(bool allowed) {
  flush();
  is_winograd_allowed.store(allowed, std::memory_order_relaxed);
}

bool allow_winograd() { return is_winograd_allowed.load(std::memory_order_relaxed); }

void release_cached_memory() {
  for (detail::Tape* tape : detail::thread_tapes()) tape->release_memory();
}

ExecutionStats execution_stats() {
  ExecutionStats stats;
  for (detail::Tape* tape : detail::thread_tapes()) tape->add_to(stats);
  stats.tensor_bytes = detail::Buffer::total_bytes() - stats.arena_bytes;
  return stats;
}

}  // namespace hayate
