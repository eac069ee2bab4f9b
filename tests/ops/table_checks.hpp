// The checks that the op table drives. A backend passes its device.
#pragma once

#include "hayate/device.hpp"
#include "ops/table/table.hpp"

namespace hayate::test {

/// Checks dtypes, shapes, values and gradients against the family's fixture, as each case stands and in float64.
void check_against_pytorch(const Family& family, Device device);

/// Checks the gradients of each smooth case against central differences, in float64.
void check_against_finite_differences(const Family& family, Device device);

}  // namespace hayate::test
