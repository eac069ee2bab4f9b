// Device and pinned allocations. Pools only keep accounts: each allocation is a heap block of its own.
#include "memory.hpp"

#include <algorithm>

#include "storage.hpp"
#include "stream.hpp"

using namespace hayate::runner;

struct CUmemPoolHandle_st {
  int device;
  std::size_t used = 0;      // falls when a free has run
  std::size_t reserved = 0;  // falls when the pool is trimmed
};

namespace {

using Pool = CUmemPoolHandle_st;

constexpr std::size_t alignment = 256;

struct Allocation {
  std::shared_ptr<Storage> storage;
  Pool* pool;  // null for pinned memory
};

auto& allocations() { return immortal<std::map<const void*, Allocation, std::greater<>>>(); }

std::shared_ptr<Storage> allocate(std::size_t size, Pool* pool) {
  auto storage = std::make_shared<Storage>(size, alignment);
  allocations().emplace(storage->data(), Allocation{storage, pool});
  return storage;
}

// Later calls no longer know the address. The memory itself lasts as long as the result.
Allocation withdraw(const void* address, MemoryKind kind) {
  require(allocations().contains(address) && locate(address, 0).kind == kind, cudaErrorInvalidValue,
          "the address is not that of a live allocation of this kind");
  return std::move(allocations().extract(address).mapped());
}

std::size_t unreserved_bytes(int device) {
  std::size_t bytes = control().settings.memory_bytes;
  for (const auto& [handle, pool] : Handles<Pool>::live()) {
    if (pool->device == device) bytes -= std::min(bytes, pool->reserved);
  }
  return bytes;
}

bool has_room(const Pool& pool, std::size_t size) {
  return size <= pool.reserved - pool.used + unreserved_bytes(pool.device);
}

// A real capture would turn an allocation or a free into a node of its graph, which the runner does not model.
Stream& stream_outside_capture(cudaStream_t handle) {
  forbid_capturing_thread();
  Stream& stream = any_stream(handle);
  stream.forbid_capture();
  return stream;
}

}  // namespace

Place hayate::runner::locate(const void* address, std::size_t bytes) {
  const auto below = allocations().lower_bound(address);
  if (below == allocations().end()) return {};
  const auto& [storage, pool] = below->second;
  const auto offset = reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(storage->data());
  if (offset >= storage->size()) return {};
  require(bytes <= storage->size() - offset, cudaErrorInvalidValue, "a range runs past the end of its allocation");
  return pool == nullptr ? Place{MemoryKind::pinned} : Place{MemoryKind::device, pool->device};
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return runtime_call(__func__, [&] {
    *free = unreserved_bytes(current_device());
    *total = control().settings.memory_bytes;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* memPool, const cudaMemPoolProps* poolProps) {
  return runtime_call(__func__, [&] {
    const cudaMemLocation& location = poolProps->location;
    require(poolProps->allocType == cudaMemAllocationTypePinned && location.type == cudaMemLocationTypeDevice &&
                location.id >= 0 && location.id < control().settings.device_count,
            cudaErrorInvalidValue, "a pool holds pinned allocations on an existing device");
    *memPool = Handles<Pool>::create({location.id});
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t memPool) {
  return runtime_call(__func__, [&] {
    // A real pool lasts until its memory has been freed. Here, one with memory in use is never taken away.
    if (Handles<Pool>::at(memPool).used == 0) Handles<Pool>::destroy(memPool);
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr attr, void* /*value*/) {
  return runtime_call(__func__, [&] {
    Handles<Pool>::at(memPool);
    require(attr == cudaMemPoolAttrReleaseThreshold, cudaErrorNotSupported, "the runner lacks this attribute");
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr attr, void* value) {
  return runtime_call(__func__, [&] {
    const Pool& pool = Handles<Pool>::at(memPool);
    require(attr == cudaMemPoolAttrUsedMemCurrent || attr == cudaMemPoolAttrReservedMemCurrent, cudaErrorNotSupported,
            "the runner lacks this attribute");
    *static_cast<std::uint64_t*>(value) = attr == cudaMemPoolAttrUsedMemCurrent ? pool.used : pool.reserved;
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t memPool, std::size_t minBytesToKeep) {
  return runtime_call(__func__, [&] {
    Pool& pool = Handles<Pool>::at(memPool);
    pool.reserved = std::clamp(minBytesToKeep, pool.used, pool.reserved);
  });
}

cudaError_t cudaMallocFromPoolAsync(void** ptr, std::size_t size, cudaMemPool_t memPool, cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    Stream& target = stream_outside_capture(stream);
    Pool& pool = Handles<Pool>::at(memPool);
    require(pool.device == target.device, cudaErrorInvalidValue, "the pool and the stream are on different devices");
    *ptr = nullptr;
    if (size == 0) return;
    if (!has_room(pool, size)) target.run_all();  // a real pool reuses what this stream is yet to free
    require(has_room(pool, size), cudaErrorMemoryAllocation);
    const auto storage = allocate(size, &pool);
    pool.used += size;
    pool.reserved = std::max(pool.reserved, pool.used);
    ++control().counts.allocations;
    // Until the stream gets here the memory is another's, so what other streams write sooner is lost.
    target.submit([storage] { storage->poison(); });
    *ptr = storage->data();
  });
}

cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t hStream) {
  return runtime_call(__func__, [&] {
    Stream& target = stream_outside_capture(hStream);
    if (devPtr == nullptr) return;
    target.submit([freed = withdraw(devPtr, MemoryKind::device)] {
      freed.storage->poison();
      freed.pool->used -= freed.storage->size();
    });
  });
}

cudaError_t cudaHostAlloc(void** pHost, std::size_t size, unsigned /*flags*/) {
  return runtime_call(__func__, [&] {
    forbid_capturing_thread();
    *pHost = size == 0 ? nullptr : allocate(size, nullptr)->data();
    ++control().counts.pinned_allocations;
  });
}

cudaError_t cudaHostGetDevicePointer(void** pDevice, void* pHost, unsigned flags) {
  return runtime_call(__func__, [&] {
    require(flags == 0 && locate(pHost, 1).kind == MemoryKind::pinned, cudaErrorInvalidValue,
            "it takes pinned memory, and no flags");
    *pDevice = pHost;
  });
}

// Runs no queued work first, since nothing documents that the real one waits.
cudaError_t cudaFreeHost(void* ptr) {
  return runtime_call(__func__, [&] {
    forbid_capturing_thread();
    if (ptr != nullptr) withdraw(ptr, MemoryKind::pinned).storage->poison();
  });
}
