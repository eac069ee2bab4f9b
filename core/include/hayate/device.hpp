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

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] bool is_cpu() const { return kind_ == Kind::cpu; }

  bool operator==(const Device&) const = default;

 private:
  Kind kind_ = Kind::cpu;
  std::uint8_t index_ = 0;
};

struct DeviceInfo {
  std::string instruction_set;  ///< Of the kernels in use, such as `avx512`.
  int usable_cores = 0;         ///< Within the process's affinity and CPU quota.
};

/// Throws, naming the cause, if the device cannot be used.
DeviceInfo device_info(Device device = {});

std::string to_string(Device device);
std::ostream& operator<<(std::ostream& out, Device device);

}  // namespace hayate
