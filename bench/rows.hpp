// The rows of hayate_bench, each named what/device/shape.
#pragma once

#include <hayate/device.hpp>
#include <string>

namespace bench {

/// A row's device is the CPU or the first GPU.
inline std::string row_name(hayate::Device device) { return device.is_cpu() ? "cpu" : "cuda"; }

void register_ops(hayate::Device device);
void register_steps(hayate::Device device);

}  // namespace bench
