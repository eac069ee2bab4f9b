#include "fiber.hpp"

#include <boost/context/protected_fixedsize_stack.hpp>

#ifndef __has_feature
#define __has_feature(name) 0  // NOLINT(bugprone-reserved-identifier): Clang's, which GCC lacks before 14
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define HAYATE_ASAN
#include <sanitizer/asan_interface.h>
#elif defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define HAYATE_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace hayate::runner {
namespace {

namespace context = boost::context::detail;

boost::context::protected_fixedsize_stack stacks() { return {std::size_t{256} << 10}; }

// Stacks that all began at one offset in their page would compete for a few sets of the cache.
std::size_t next_stagger() {
  static std::size_t fibers = 0;
  return fibers++ * 320 % 4096;
}

}  // namespace

Fiber::Fiber() {  // NOLINT(modernize-use-equals-default): not under ThreadSanitizer
#ifdef HAYATE_TSAN
  sanitizer_state_ = __tsan_get_current_fiber();
#endif
}

Fiber::Fiber(void (*body)()) : body_(body), stack_(stacks().allocate()) {
  auto* top = static_cast<std::byte*>(stack_.sp);
  bottom_ = top - stack_.size;
  size_ = stack_.size;
  const std::size_t stagger = next_stagger();
  context_ = context::make_fcontext(top - stagger, size_ - stagger, start);
#ifdef HAYATE_TSAN
  sanitizer_state_ = __tsan_create_fiber(0);
#endif
}

Fiber::~Fiber() {
  if (body_ == nullptr) return;
#ifdef HAYATE_ASAN
  __asan_unpoison_memory_region(bottom_, size_);  // the red zones of frames that never returned
#elif defined(HAYATE_TSAN)
  __tsan_destroy_fiber(sanitizer_state_);
#endif
  stacks().deallocate(stack_);
}

void Fiber::switch_to(Fiber& next) {
  if (&next == this) return;
  successor_ = &next;
#ifdef HAYATE_ASAN
  __sanitizer_start_switch_fiber(&sanitizer_state_, next.bottom_, next.size_);
#elif defined(HAYATE_TSAN)
  __tsan_switch_to_fiber(next.sanitizer_state_, 0);
#endif
  arrive(context::jump_fcontext(next.context_, this));
}

void Fiber::start(context::transfer_t transfer) { arrive(transfer).body_(); }

Fiber& Fiber::arrive(context::transfer_t transfer) {
  Fiber& previous = *static_cast<Fiber*>(transfer.data);
  previous.context_ = transfer.fctx;
#ifdef HAYATE_ASAN
  __sanitizer_finish_switch_fiber(previous.successor_->sanitizer_state_, &previous.bottom_, &previous.size_);
#endif
  return *previous.successor_;
}

}  // namespace hayate::runner
