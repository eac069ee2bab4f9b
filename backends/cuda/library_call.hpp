#pragma once

#include <cuda_runtime_api.h>

#include <span>
#include <vector>

#include "planner/kernel.hpp"

namespace hayate::cuda {

/// Work that a vendor's library launches.
class LibraryCall {
 public:
  virtual ~LibraryCall() = default;

  /// All whose addresses launch() uses, among which no_storage may stand.
  [[nodiscard]] virtual std::vector<planner::StorageId> used_storages() const = 0;
  /// `addresses` are by storage. A graph that captures this call keeps them.
  virtual void launch(std::span<void* const> addresses, cudaStream_t stream) const = 0;
};

}  // namespace hayate::cuda
