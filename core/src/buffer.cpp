#include "buffer.hpp"

#include <atomic>
#include <utility>

namespace hayate::detail {
namespace {

std::atomic<std::size_t> bytes_held{0};

}  // namespace

Buffer::Buffer(backend::Backend& backend, std::size_t bytes)
    : backend_(&backend), address_(backend.allocate(bytes)), bytes_(bytes) {
  bytes_held.fetch_add(bytes_, std::memory_order_relaxed);
}

Buffer::Buffer(std::shared_ptr<void> owner, void* address, std::size_t bytes)
    : owner_(std::move(owner)), address_(address), bytes_(bytes) {
  bytes_held.fetch_add(bytes_, std::memory_order_relaxed);
}

Buffer::~Buffer() {
  if (backend_ != nullptr) backend_->deallocate(address_, bytes_);
  bytes_held.fetch_sub(bytes_, std::memory_order_relaxed);
}

std::int64_t Buffer::total_bytes() { return static_cast<std::int64_t>(bytes_held.load(std::memory_order_relaxed)); }

}  // namespace hayate::detail
