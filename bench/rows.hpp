// The rows of hayate_bench, each named what/device/shape.
#pragma once

#include <hayate/device.hpp>

namespace bench {

void register_ops(hayate::Device device);
void register_steps(hayate::Device device);

}  // namespace bench
