// What a flush hands to a backend. A program is also the key of the plan cache, so a plan can depend on nothing else.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <type_traits>

#include "hayate/backend/op.hpp"
#include "hayate/dtype.hpp"
#include "hayate/shape.hpp"

namespace hayate::backend {

/// A node's place in its program, which also names its result.
using NodeId = std::int16_t;

/// How a value lies in memory. Core knows only row-major; the planner names the others.
enum class Layout : std::uint8_t { row_major };

inline constexpr int max_inputs = 7;
using Attributes = std::array<std::int32_t, 5>;

struct Node {
  Shape shape;
  Attributes attributes{};
  std::array<NodeId, max_inputs> inputs{};
  std::int16_t first_scalar = 0;
  std::int16_t input_count = 0;
  Op op = Op::input;
  DType dtype = float32;
  bool live = false;  ///< A handle outlasts the flush, so the value must too.

  // Of Op::input only.
  Layout layout = Layout::row_major;
  bool donatable = false;  ///< Nothing outside the program can see its buffer, which may be overwritten.
  bool parameter = false;  ///< It will be used again, so a better layout is worth keeping.

  [[nodiscard]] std::span<const NodeId> operands() const {
    return {inputs.data(), static_cast<std::size_t>(input_count)};
  }
};
static_assert(std::has_unique_object_representations_v<Node>, "nodes are hashed and compared as bytes");

/// The user's choices that a plan depends on.
struct Settings {
  int threads = 1;
  bool allow_tf32 = false;
  bool allow_winograd = true;

  bool operator==(const Settings&) const = default;
};

struct Program {
  std::span<const Node> nodes;  ///< Each after its inputs.
  Settings settings;
};

/// A number that may differ between runs of one plan. The op and its dtype say whether it is real or an integer.
class ScalarWord {
 public:
  static constexpr ScalarWord of_real(double value) { return ScalarWord(std::bit_cast<std::int64_t>(value)); }
  static constexpr ScalarWord of_integer(std::int64_t value) { return ScalarWord(value); }

  [[nodiscard]] constexpr double real() const { return std::bit_cast<double>(bits_); }
  [[nodiscard]] constexpr std::int64_t integer() const { return bits_; }
  /// As an element of type T.
  template <class T>
  [[nodiscard]] constexpr T as() const {
    return std::is_integral_v<T> ? static_cast<T>(integer()) : static_cast<T>(real());
  }

 private:
  constexpr explicit ScalarWord(std::int64_t bits) : bits_(bits) {}

  std::int64_t bits_;
};

/// The input dimension that Op::permute puts at `dim`.
constexpr int permuted_dim(const Node& node, int dim) { return (node.attributes[0] >> (4 * dim)) & 7; }

}  // namespace hayate::backend
