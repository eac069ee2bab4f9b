// Prints the table for ../../oracle/make_op_fixtures.py: a line for each case, with tabs between its fields.
#include <fmt/format.h>

#include "ops/table/table.hpp"

int main() {
  using namespace hayate::test;
  for (const auto& [family, ops] : op_table()) {
    for (const Op& op : ops) {
      for (const Case& inputs : op.checked) fmt::print("{}\t{}\t{}\n", family, describe(op, inputs), op.pytorch);
    }
  }
}
