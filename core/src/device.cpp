#include "hayate/device.hpp"

#include <fmt/format.h>

#include <charconv>
#include <ostream>

#include "hayate/backend/backend.hpp"
#include "hayate/error.hpp"

namespace hayate {

Device::Device(std::string_view name) {
  if (name == "cpu") return;
  kind_ = Kind::cuda;
  if (name == "cuda") return;
  if (constexpr std::string_view prefix = "cuda:"; name.starts_with(prefix)) {
    const std::string_view number = name.substr(prefix.size());
    const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), index_);
    if (error == std::errc{} && end == number.data() + number.size()) return;
  }
  throw Error("device", fmt::format("expected cpu, cuda or cuda:N, got \"{}\"", name));
}

DeviceInfo device_info(Device device) { return backend::backend_for(device).info(); }

std::int64_t available_memory(Device device) { return backend::backend_for(device).available_bytes(); }

std::string to_string(Device device) { return device.is_cpu() ? "cpu" : fmt::format("cuda:{}", device.index()); }

std::ostream& operator<<(std::ostream& out, Device device) { return out << to_string(device); }

}  // namespace hayate
