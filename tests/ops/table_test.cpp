#include "ops/table_checks.hpp"
#include "support/catch.hpp"

namespace hayate::test {

TEST_CASE("every op gives PyTorch's values and gradients") {
  for (const Family& family : op_table()) {
    DYNAMIC_SECTION(family.name) { check_against_pytorch(family, Device{}); }
  }
}

TEST_CASE("every gradient agrees with finite differences") {
  for (const Family& family : op_table()) {
    DYNAMIC_SECTION(family.name) { check_against_finite_differences(family, Device{}); }
  }
}

}  // namespace hayate::test
