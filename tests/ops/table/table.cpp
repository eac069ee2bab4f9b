#include "ops/table/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstddef>

namespace hayate::test {

const std::vector<Family>& op_table() {
  static const std::vector<Family> table{
      {"conv", conv_ops()},       {"creation", creation_ops()},
      {"crop", crop_ops()},       {"elementwise", elementwise_ops()},
      {"index", index_ops()},     {"matmul", matmul_ops()},
      {"norm", norm_ops()},       {"pool", pool_ops()},
      {"random", random_ops()},   {"reduce", reduce_ops()},
      {"softmax", softmax_ops()}, {"update", update_ops()},
      {"view", view_ops()},
  };
  return table;
}

Tensor Op::operator()(const std::vector<Tensor>& inputs) const {
  if (inputs.size() == 1) return std::get<0>(function)(inputs[0]);
  if (inputs.size() == 2) return std::get<1>(function)(inputs[0], inputs[1]);
  return std::get<2>(function)(inputs[0], inputs[1], inputs[2]);
}

std::string describe(const Op& op, const Case& inputs) {
  std::vector<std::string> descriptions;
  for (const Input& input : inputs) descriptions.push_back(to_string(input));
  return fmt::format("{}({})", op.name, fmt::join(descriptions, "; "));
}

std::string shapes_of(const Case& inputs) {
  std::vector<std::string> shapes;
  for (const auto& input : inputs) {
    const std::string shape = fmt::format("{}", fmt::join(input.shape, "x"));
    if (shapes.empty() || shapes.back() != shape) shapes.push_back(shape);
  }
  return fmt::format("{}", fmt::join(shapes, ","));
}

std::vector<Tensor> make_tensors(const Case& inputs, Device device) {
  std::vector<Tensor> tensors;
  for (const Input& input : inputs) tensors.push_back(make_tensor(input, static_cast<int>(tensors.size()), device));
  return tensors;
}

Cases operator+(Cases first, const Cases& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Cases each_dtype(const Shape& shape, Fill fill) {
  Cases cases;
  for (const DType dtype : all_dtypes) cases.push_back({Input{shape, dtype, fill}});
  return cases;
}

Cases small_and_large(int count, Fill fill) {
  const auto size = static_cast<std::size_t>(count);
  return {Case(size, f32({32, 128}, fill)), Case(size, f32({1024, 1024}, fill))};
}

}  // namespace hayate::test
