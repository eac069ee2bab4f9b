// Copies and memsets.
#include <cstring>

#include "memory.hpp"
#include "stream.hpp"

using namespace hayate::runner;

namespace {

cudaMemcpyKind direction(MemoryKind from, MemoryKind to) {
  if (from == MemoryKind::device) return to == MemoryKind::device ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost;
  return to == MemoryKind::device ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost;
}

void count_copy(Counts& counts, cudaMemcpyKind kind, std::size_t bytes) {
  if (kind == cudaMemcpyHostToDevice) {
    ++counts.copies_to_device;
    counts.bytes_to_device += bytes;
  } else if (kind == cudaMemcpyDeviceToHost) {
    ++counts.copies_to_host;
    counts.bytes_to_host += bytes;
  }
}

}  // namespace

cudaError_t cudaMemcpyAsync(void* dst, const void* src, std::size_t count, cudaMemcpyKind kind, cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    Stream& target = any_stream(stream);
    if (count == 0) return;
    require(dst != nullptr && src != nullptr, cudaErrorInvalidValue, "an address is null");
    const MemoryKind from = locate(src, count).kind;
    const MemoryKind to = locate(dst, count).kind;
    require(kind == cudaMemcpyDefault || kind == direction(from, to), cudaErrorInvalidValue,
            "an address is not live memory of the kind that the direction says");
    if (from == MemoryKind::pageable || to == MemoryKind::pageable) target.forbid_capture();

    if (from == MemoryKind::pageable) {
      const auto* bytes = static_cast<const std::byte*>(src);
      target.submit([=, staged = std::vector(bytes, bytes + count)] { std::memcpy(dst, staged.data(), count); });
    } else {
      target.submit([=] { std::memcpy(dst, src, count); });
    }
    count_copy(target.counts(), direction(from, to), count);
    if (to == MemoryKind::pageable) {
      ++control().counts.pageable_waits;
      target.run_all();
    }
  });
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, std::size_t count, cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    Stream& target = current_stream(stream);
    if (count == 0) return;
    require(locate(devPtr, count).is_on(target.device), cudaErrorInvalidValue,
            "the address is not live memory of the stream's device");
    target.submit([=] { std::memset(devPtr, value, count); });
  });
}
