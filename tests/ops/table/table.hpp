// Every public op, with its PyTorch expression and its inputs. Value checks, gradient checks and benchmarks all read
// it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "hayate/core.hpp"
#include "ops/table/input.hpp"

namespace hayate::test {

using In = const Tensor&;
using Function = std::variant<Tensor (*)(In), Tensor (*)(In, In), Tensor (*)(In, In, In)>;

/// The inputs of one call.
using Case = std::vector<Input>;
using Cases = std::vector<Case>;

/// What a benchmark divides by the time.
enum class Work : std::uint8_t {
  stream,       ///< The bytes of the inputs and the result.
  copy,         ///< Twice the bytes of the result.
  fill,         ///< The bytes of the result.
  product,      ///< A multiplication and an addition for each term.
  convolution,  ///< The same, with a term for each element of a filter.
};

struct Op {
  std::string_view name;
  Function function;
  std::string_view pytorch;  ///< Of the inputs `a`, `b` and `c`.
  Cases checked;             ///< Those that PyTorch refuses, we must refuse too.
  Cases timed{};
  Work work = Work::stream;

  [[nodiscard]] Tensor operator()(const std::vector<Tensor>& inputs) const;
};

struct Family {
  std::string_view name;
  std::vector<Op> ops;
};

const std::vector<Family>& op_table();

/// What manual_seed() gets before a case is run. Both of its halves matter.
inline constexpr std::uint64_t table_seed = 0x1234'5678'9abc;

/// As in `add(float32[2, 3]; float32[3])`. It is the case's key in the fixtures.
std::string describe(const Op& op, const Case& inputs);
/// As in `32x784,128x784,128`, for a benchmark's name. A shape that repeats the one before it is left out.
std::string shapes_of(const Case& inputs);
std::vector<Tensor> make_tensors(const Case& inputs, Device device);

// For the files that hold the rows.

inline constexpr std::array all_dtypes{boolean, uint8, int64, float32, float64};

Cases operator+(Cases first, const Cases& second);
Cases each_dtype(const Shape& shape, Fill fill = Fill::mixed);
/// `count` float32 inputs of one shape: a small layer's activations, then more than a core's cache holds.
Cases small_and_large(int count = 1, Fill fill = Fill::mixed);

std::vector<Op> conv_ops();
std::vector<Op> creation_ops();
std::vector<Op> crop_ops();
std::vector<Op> elementwise_ops();
std::vector<Op> index_ops();
std::vector<Op> matmul_ops();
std::vector<Op> norm_ops();
std::vector<Op> pool_ops();
std::vector<Op> random_ops();
std::vector<Op> reduce_ops();
std::vector<Op> softmax_ops();
std::vector<Op> update_ops();
std::vector<Op> view_ops();

}  // namespace hayate::test
