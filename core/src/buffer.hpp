#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "hayate/backend/backend.hpp"
#include "ref.hpp"

namespace hayate::detail {

/// A block of a device's memory.
class Buffer : public Counted {
 public:
  Buffer(backend::Backend& backend, std::size_t bytes);
  /// Host memory that the user has handed over.
  Buffer(std::shared_ptr<void> owner, void* address, std::size_t bytes);
  ~Buffer();

  [[nodiscard]] void* address() const { return address_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  /// Of all buffers that exist.
  static std::int64_t total_bytes();

 private:
  backend::Backend* backend_ = nullptr;
  std::shared_ptr<void> owner_;
  void* address_;
  std::size_t bytes_;
};

}  // namespace hayate::detail
