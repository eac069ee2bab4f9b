#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/stack_context.hpp>
#include <cstddef>

namespace hayate::runner {

/// A stack that the sanitizers know about. It stands on Boost's bare contexts, because boost::context::fiber tells
/// AddressSanitizer of a switch only in a mode that makes a system call for each, and cannot be dropped without
/// unwinding.
class Fiber {
 public:
  /// Stands for the calling thread's own stack.
  Fiber();
  /// Will call `body`, which must not return, at the first switch to it.
  explicit Fiber(void (*body)());
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  /// Suspends this fiber, which is the running one, until another switches back.
  void switch_to(Fiber& next);

 private:
  static void start(boost::context::detail::transfer_t transfer);
  /// Completes a switch on the new stack, and returns the fiber that now runs.
  static Fiber& arrive(boost::context::detail::transfer_t transfer);

  void (*body_)() = nullptr;
  boost::context::stack_context stack_;
  boost::context::detail::fcontext_t context_ = nullptr;
  Fiber* successor_ = nullptr;

  // For the sanitizers.
  const void* bottom_ = nullptr;
  std::size_t size_ = 0;
  [[maybe_unused]] void* sanitizer_state_ = nullptr;
};

}  // namespace hayate::runner
