#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace hayate {

/// Where a tensor lives and its ops run. The default is the CPU.
class Device {
 public:
  enum class Kind : std::uint8_t { cpu, cuda };

  Device() = default;
  /// From `cpu`, `cuda` or `cuda:N`. Whether the device exists is checked at its first use.
  explicit Device(std::string_view name);
  /// The GPU of this index.
  static Device cuda(int index) { return Device("cuda:" + std::to_string(index)); }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] bool is_cpu() const { return kind_ == Kind::cpu; }

  bool operator==(const Device&) const = default;

 private:
  Kind kind_ = Kind::cpu;
  std::uint8_t index_ = 0;
};

struct DeviceInfo {
  std::string instruction_set;  ///< Of the CPU kernels in use, such as `avx512`, or of a GPU, such as `sm_90`.
  int usable_cores = 0;         ///< Within the process's affinity and CPU quota; or a GPU's multiprocessors.

  // Of a GPU only. The peaks are by its specification, not measured.
  std::string name{};
  std::int64_t memory_bytes = 0;
  double peak_flops = 0;  ///< In float32.
  double peak_bytes_per_second = 0;
};

/// Throws, naming the cause, if the device cannot be used.
DeviceInfo device_info(Device device = {});
/// How much more could be allocated on a GPU now. For the CPU, which can swap, there is no such limit: INT64_MAX.
std::int64_t available_memory(Device device);

std::string to_string(Device device);
std::ostream& operator<<(std::ostream& out, Device device);

}  // namespace hayate
