// Prints the table for PyTorch's side: a line for each case, with tabs between its fields. With any argument, those are
// the timed cases, and each starts with its benchmark's name instead of its family.
#include <fmt/format.h>

#include "ops/table/table.hpp"

int main(int argc, char** /*argv*/) {
  using namespace hayate::test;
  const bool lists_timed = argc > 1;
  for (const auto& [family, ops] : op_table()) {
    for (const Op& op : ops) {
      for (const Case& inputs : lists_timed ? op.timed : op.checked) {
        const std::string head =
            lists_timed ? fmt::format("{}/cpu/{}", op.name, shapes_of(inputs)) : std::string(family);
        fmt::print("{}\t{}\t{}\n", head, describe(op, inputs), op.pytorch);
      }
    }
  }
}
