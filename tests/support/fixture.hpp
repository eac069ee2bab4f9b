// What PyTorch computed, as the scripts in oracle/ recorded it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "hayate/tensor.hpp"

namespace hayate::test {

/// One tensor from PyTorch.
struct Reference {
  std::string dtype;
  Shape shape;
  double pytorch_error = 0;    ///< Of PyTorch in `dtype`, against `values`.
  std::vector<double> values;  ///< From a run in float64. Of a large tensor, only a fixed sample.

  /// The relative error of `actual`, over the same sample. Infinite if it has another shape.
  [[nodiscard]] double error_of(const Tensor& actual) const;
};

/// The tensors of one case, by name.
using References = std::map<std::string, Reference>;

/// The cases in oracle/fixtures/NAME.json, by name.
std::map<std::string, References> read_fixture(std::string_view name);

}  // namespace hayate::test
