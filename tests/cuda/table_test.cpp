// The table of cases that the CPU passes.
#include "cuda/gpu.hpp"
#include "ops/table_checks.hpp"
#include "support/catch.hpp"

namespace hayate::test {

TEST_CASE("every op gives PyTorch's values and gradients on the GPU", "[table][products]") {
  for (const Family& family : op_table()) {
    DYNAMIC_SECTION(family.name) {
      in_each_order([&] { check_against_pytorch(family, gpu()); });
    }
  }
}

TEST_CASE("every gradient on the GPU agrees with finite differences", "[table]") {
  for (const Family& family : op_table()) {
    DYNAMIC_SECTION(family.name) { check_against_finite_differences(family, gpu()); }
  }
}

}  // namespace hayate::test
