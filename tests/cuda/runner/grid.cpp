#include "grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "api.hpp"
#include "fiber.hpp"
#include "storage.hpp"

namespace hayate::runner {

Position position;

namespace {

constexpr unsigned warp_size = 32;
constexpr unsigned full_mask = 0xFFFFFFFF;
constexpr std::size_t shared_bytes_limit = std::size_t{48} << 10;

std::string describe(std::source_location where) { return fmt::format("{}:{}", where.file_name(), where.line()); }

// The numbers below `count`, in the order of their turns.
std::vector<unsigned> turns(unsigned count, unsigned salt) {
  const Settings& settings = control().settings;
  std::vector<unsigned> order(count);
  std::iota(order.begin(), order.end(), 0U);
  if (settings.order == Order::reverse) std::ranges::reverse(order);
  if (settings.order == Order::shuffled) std::ranges::shuffle(order, std::mt19937(settings.seed + salt));
  return order;
}

// Fibers outlive a launch, since making one takes system calls.
struct FiberPool {
  std::deque<Fiber> all;
  std::vector<Fiber*> idle;
};

// One launch. A thread keeps a fiber only from its start to its end, so threads that never wait all run on the same
// one, without a switch.
class Grid {
 public:
  static inline Grid* running = nullptr;

  Grid(const Kernel& kernel, unsigned blocks, unsigned threads)
      : kernel_(kernel), threads_(threads), warps_((threads + warp_size - 1) / warp_size) {
    position.blocks.x = blocks;
    position.threads.x = threads;
    last_to_first_ = turns(threads, blocks);
    std::ranges::reverse(last_to_first_);
    for (const unsigned thread : last_to_first_) warps_[thread / warp_size].last_to_first.push_back(thread);
  }

  bool run_block(unsigned block) {
    position.block.x = block;
    for (auto& [identity, object] : shared_) object.poison();
    ready_ = last_to_first_;
    pass_turn(host_);
    if (failure_.empty()) failure_ = describe_deadlock();
    if (failure_.empty()) return true;
    fmt::print(stderr, "host runner: a kernel failed in block {}: {}\n", block, failure_);
    pool_ = {};  // some fibers are stuck inside the kernel
    return false;
  }

  void wait_at_barrier(std::source_location where) {
    if (at_barrier_ > 0 && where.line() != barrier_.line()) {
      failure_ = fmt::format("threads wait at different barriers, {} and {}", describe(barrier_), describe(where));
      abandon();
    }
    barrier_ = where;
    if (++at_barrier_ == threads_.size()) {
      at_barrier_ = 0;
      ready_ = last_to_first_;
    }
    suspend(where);
  }

  std::uint64_t exchange_in_warp(unsigned mask, std::uint64_t value, int lane_mask, std::source_location where) {
    if (mask != full_mask || static_cast<unsigned>(lane_mask) >= warp_size) {
      failure_ = fmt::format("the shuffle at {} has mask {:#x} and lane mask {}", describe(where), mask, lane_mask);
      abandon();
    }
    Thread& self = current();
    self.offered = value;
    self.partner = position.thread.x ^ lane_mask;
    Warp& warp = warps_[position.thread.x / warp_size];
    if (++warp.at_shuffle == warp_size) {
      warp.at_shuffle = 0;
      for (const unsigned lane : warp.last_to_first) threads_[lane].received = threads_[threads_[lane].partner].offered;
      // On top of the rest, so that this warp runs ahead as far as a missing barrier lets it.
      ready_.insert(ready_.end(), warp.last_to_first.begin(), warp.last_to_first.end());
    }
    suspend(where);
    return self.received;
  }

  void* shared_object(const void* identity, std::size_t size, std::size_t alignment) {
    const auto [entry, is_new] = shared_.try_emplace(identity, size, alignment);
    if (is_new) shared_bytes_ += size;
    if (shared_bytes_ > shared_bytes_limit) {
      failure_ = fmt::format("it takes {} bytes of shared memory, and may take {}", shared_bytes_, shared_bytes_limit);
      abandon();
    }
    return entry->second.data();
  }

 private:
  struct Thread {
    Fiber* fiber = nullptr;  // null before its start and after its end
    std::source_location waits_at;
    unsigned partner = 0;
    std::uint64_t offered = 0;
    std::uint64_t received = 0;
  };
  struct Warp {
    std::vector<unsigned> last_to_first;
    unsigned at_shuffle = 0;
  };

  // Every fiber's body. It finds the grid afresh for each thread, because the fiber outlives it.
  static void run_threads() {
    for (;;) {
      running->kernel_();
      running->end_thread();
    }
  }

  Thread& current() { return threads_[position.thread.x]; }

  void suspend(std::source_location where) {
    current().waits_at = where;
    pass_turn(*current().fiber);
  }

  void end_thread() {
    Fiber* fiber = std::exchange(current().fiber, nullptr);
    pool_.idle.push_back(fiber);
    pass_turn(*fiber);
  }

  // Goes on with the next thread that is ready, or returns to the host if there is none.
  void pass_turn(Fiber& from) {
    if (ready_.empty()) return from.switch_to(host_);
    position.thread.x = ready_.back();
    ready_.pop_back();
    if (current().fiber == nullptr) current().fiber = take_fiber();
    from.switch_to(*current().fiber);
  }

  Fiber* take_fiber() {
    if (pool_.idle.empty()) return &pool_.all.emplace_back(run_threads);
    Fiber* fiber = pool_.idle.back();
    pool_.idle.pop_back();
    return fiber;
  }

  // Leaves the kernel for good, without unwinding: the caller must hold nothing that needs a destructor.
  void abandon() { current().fiber->switch_to(host_); }

  // Empty if every thread has ended.
  std::string describe_deadlock() const {
    std::map<std::string, int> waiting;
    for (const Thread& thread : threads_) {
      if (thread.fiber != nullptr) ++waiting[describe(thread.waits_at)];
    }
    if (waiting.empty()) return {};
    std::string text = fmt::format("deadlock: of {} threads, ", threads_.size());
    for (const auto& [place, count] : waiting) text += fmt::format("{} wait at {}, ", count, place);
    return text + "and the rest have ended";
  }

  const Kernel& kernel_;
  FiberPool& pool_ = immortal<FiberPool>();
  Fiber host_;
  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  std::vector<unsigned> last_to_first_;
  std::vector<unsigned> ready_;  // a stack
  std::size_t at_barrier_ = 0;
  std::source_location barrier_;
  std::map<const void*, Storage> shared_;
  std::size_t shared_bytes_ = 0;
  std::string failure_;
};

}  // namespace

bool run_grid(const Kernel& kernel, unsigned blocks, unsigned threads) {
  Grid grid(kernel, blocks, threads);
  Grid::running = &grid;
  const bool passed =
      std::ranges::all_of(turns(blocks, threads), [&](unsigned block) { return grid.run_block(block); });
  Grid::running = nullptr;
  return passed;
}

void wait_at_barrier(std::source_location where) { Grid::running->wait_at_barrier(where); }

std::uint64_t exchange_in_warp(unsigned mask, std::uint64_t value, int lane_mask, std::source_location where) {
  return Grid::running->exchange_in_warp(mask, value, lane_mask, where);
}

void* shared_object(const void* identity, std::size_t size, std::size_t alignment) {
  return Grid::running->shared_object(identity, size, alignment);
}

}  // namespace hayate::runner
