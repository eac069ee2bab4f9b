#pragma once

#include <span>
#include <string>
#include <vector>

#include "cuda/gpu.hpp"
#include "cuda/graphs.hpp"
#include "cuda/launches.hpp"

namespace hayate::cuda {

/// A program as launches, and from its second run on as one graph.
class Plan final : public backend::Plan {
 public:
  Plan(const backend::Program& program, Gpu& gpu);

  [[nodiscard]] const backend::MemoryNeeds& memory() const override { return memory_.needs; }
  [[nodiscard]] std::vector<std::string> kernel_names() const override;
  [[nodiscard]] bool may_raise_fault() const { return may_raise_fault_; }

  void run(const backend::RunArguments& arguments, void* fault_record) const;

 private:
  void bind(const backend::RunArguments& arguments, void* fault_record) const;
  void launch(const Launch& launch, cudaStream_t stream) const;
  void launch_timed(std::span<double> seconds) const;

  Gpu& gpu_;
  planner::MemoryPlan memory_;
  std::vector<Launch> launches_;
  std::vector<StorageId> library_storages_;
  Allocator::Memory table_;
  bool may_raise_fault_ = false;
  mutable Graphs graphs_;

  // Of the run in progress; members only to keep their capacity.
  mutable std::vector<void*> addresses_;
  mutable std::vector<void*> library_addresses_;
  mutable std::vector<ScalarWord> frame_;
};

}  // namespace hayate::cuda
