#include "cpu/backend.hpp"

#include <cstring>
#include <utility>

#include "cpu/allocator.hpp"
#include "cpu/cores.hpp"
#include "cpu/instruction_set.hpp"
#include "cpu/plan.hpp"
#include "cpu/team.hpp"

namespace hayate::cpu {
namespace {

class CpuStream final : public backend::Stream {
 public:
  std::unique_ptr<backend::Plan> prepare(const backend::Program& program) override {
    return std::make_unique<Plan>(program);
  }

  void run(const backend::Plan& prepared, const backend::RunArguments& arguments) override {
    static_cast<const Plan&>(prepared).run(arguments, team_, fault_);
  }

  std::optional<backend::DataFault> synchronize() override { return fault_.standing(); }
  void clear_fault() override { fault_.clear(); }

 private:
  Team team_;
  FaultFlag fault_;
};

class CpuBackend final : public backend::Backend {
 public:
  [[nodiscard]] DeviceInfo info() const override { return {std::string(name_of(instruction_set())), usable_cores()}; }
  std::unique_ptr<backend::Stream> make_stream() override { return std::make_unique<CpuStream>(); }

  void* allocate(std::size_t bytes) override { return allocator_.allocate(bytes); }
  void deallocate(void* address, std::size_t bytes) noexcept override { allocator_.deallocate(address, bytes); }
  void trim() noexcept override { allocator_.trim(); }
  std::int64_t available_bytes() override { return INT64_MAX; }

  void copy_to_device(void* destination, const void* host, std::size_t bytes) override {
    std::memcpy(destination, host, bytes);
  }
  void copy_to_host(void* host, const void* source, std::size_t bytes) override { std::memcpy(host, source, bytes); }

 private:
  Allocator allocator_;
};

}  // namespace

backend::Backend& cpu_backend() {
  static auto* const instance = new CpuBackend;  // never destroyed: static tensors free their memory through it
  return *instance;
}

}  // namespace hayate::cpu
