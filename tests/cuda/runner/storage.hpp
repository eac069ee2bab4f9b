#pragma once

#include <cstddef>
#include <cstring>
#include <new>

namespace hayate::runner {

/// A heap block of exactly its size, so that AddressSanitizer sees an overrun. It starts poisoned.
class Storage {
 public:
  Storage(std::size_t size, std::size_t alignment)
      : size_(size), alignment_{alignment}, data_(static_cast<std::byte*>(::operator new(size, alignment_))) {
    poison();
  }
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() { ::operator delete(data_, alignment_); }

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }

  /// Makes every float and double a NaN, and every integer -1.
  void poison() { std::memset(data_, 0xFF, size_); }

 private:
  std::size_t size_;
  std::align_val_t alignment_;
  std::byte* data_;
};

}  // namespace hayate::runner
