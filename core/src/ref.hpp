#pragma once

#include <atomic>
#include <utility>

#include "pool.hpp"

namespace hayate::detail {

/// A base with an atomic count of owners, which starts at one.
class Counted : public Pooled {
 public:
  Counted() = default;
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;

  void add_owner() noexcept { owners_.fetch_add(1, std::memory_order_relaxed); }
  /// For an object that no other thread can see yet, without the locked instruction.
  void add_second_owner() noexcept { owners_.store(2, std::memory_order_relaxed); }
  /// Whether that was the last. A sole owner has nobody to race with, and skips the locked instruction.
  [[nodiscard]] bool drop_owner() noexcept {
    return has_one_owner() || owners_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }
  [[nodiscard]] bool has_one_owner() const noexcept { return owners_.load(std::memory_order_acquire) == 1; }

 private:
  std::atomic<int> owners_{1};
};

/// An owner of a Counted object. Unlike std::shared_ptr, its count is exact enough to decide who may overwrite.
template <class T>
class Ref {
 public:
  Ref() = default;
  /// Takes over a new object.
  explicit Ref(T* object) noexcept : object_(object) {}
  Ref(const Ref& other) noexcept : Ref(share(other.object_)) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr && object_->drop_owner()) delete object_;
  }

  static Ref share(T* object) noexcept {
    if (object != nullptr) object->add_owner();
    return Ref(object);
  }

  [[nodiscard]] T* release() noexcept { return std::exchange(object_, nullptr); }
  [[nodiscard]] T* get() const noexcept { return object_; }
  T* operator->() const noexcept { return object_; }
  T& operator*() const noexcept { return *object_; }
  explicit operator bool() const noexcept { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

}  // namespace hayate::detail
