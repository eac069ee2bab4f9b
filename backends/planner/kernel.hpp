// What the planner makes of a program: kernels, in the order that they run, over numbered storages.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "hayate/backend/program.hpp"

namespace hayate::planner {

using backend::Layout;
using backend::Node;
using backend::NodeId;
using backend::Op;

// A matrix cut into narrow panels, each of them contiguous. The target knows the details.
inline constexpr Layout weight_column_panels{1};
inline constexpr Layout weight_row_panels{2};
inline constexpr Layout activation_panels{3};  ///< Of columns. Never seen outside a plan.
/// [N, C, H, W] as [N, H, W, C], for images and filters alike.
inline constexpr Layout channels_last{4};
inline constexpr int layout_count = 5;

constexpr bool is_in_panels(Layout layout) { return layout != Layout::row_major && layout != channels_last; }

/// The layout in which kernels on images read and write a shape. Where the two orders agree, it is called row-major.
inline Layout image_layout(const Shape& shape) {
  return shape.rank() == 4 && shape[1] > 1 && shape.product(2, 4) > 1 ? channels_last : Layout::row_major;
}

using StorageId = int;
inline constexpr StorageId no_storage = -1;

struct Operand {
  StorageId storage = no_storage;
  Shape shape;
  DType dtype = float32;
  Layout layout = Layout::row_major;
};

/// Elementwise ops over one shape, as a program for registers, so that values in between never reach memory.
struct Chain {
  static constexpr int max_ops = 16;

  /// Where each element of the chain's shape lies in a storage.
  struct Access {
    StorageId storage = no_storage;  ///< None for the product that the chain follows.
    std::array<std::int64_t, max_rank> strides{};
    int start_scalar = -1;  ///< A slice begins at this scalar times `start_stride`.
    std::int64_t start_stride = 0;
    Layout layout = Layout::row_major;  ///< Or panels, after a product, and then the strides mean nothing.
  };

  struct Instruction {
    Op op = Op::input;  ///< A generator, an elementwise op, or `input`, which loads.
    DType dtype = float32;
    DType operand_dtype = float32;  ///< Of the last operand.
    int result = 0;                 ///< Never the register of an operand.
    std::array<int, 3> operands{};
    int operand_count = 0;
    int first_scalar = 0;
    int load = -1;         ///< Into `accesses`.
    int store = -1;        ///< Likewise, if the result is kept.
    bool is_same = false;  ///< For all elements, and alone in its register.
  };

  Shape shape;
  std::vector<Access> accesses;
  std::vector<Instruction> instructions;
  int registers = 0;
};

/// Copies a row-major value from a storage, or with none, from the product that the chain follows.
Chain make_copy(StorageId from, const Operand& to);

/// An optimizer's formula, applied in place. All of its tensors have one layout.
struct Update {
  Op op = Op::assign;
  int first_scalar = 0;
  StorageId gradient = no_storage;  ///< None when a product supplies it.
  Operand parameter;
  std::vector<StorageId> moments;
  StorageId step_before = no_storage;
  StorageId step_after = no_storage;
};

/// A matrix product, whose result goes to one of: memory, a chain, or an update. Its operands may have any layout.
struct Product {
  Operand a;
  Operand b;
  bool transpose_a = false;
  bool transpose_b = false;
  std::variant<Operand, Chain, Update> sink;

  [[nodiscard]] std::int64_t rows() const { return a.shape[transpose_a ? 1 : 0]; }
  [[nodiscard]] std::int64_t inner() const { return a.shape[transpose_a ? 0 : 1]; }
  [[nodiscard]] std::int64_t columns() const { return b.shape[transpose_b ? 0 : 1]; }
};

/// A copy of a value, in the same layout or another.
struct Conversion {
  Operand from;
  Operand to;
};

/// What a kernel on images does to each result before storing it: it adds a residual, then applies an activation or
/// that activation's gradient.
struct Finish {
  StorageId addend = no_storage;
  Op activation = Op::cast;     ///< That is, none.
  StorageId gate = no_storage;  ///< The activation's result, for its gradient.

  [[nodiscard]] constexpr bool is_empty() const { return addend == no_storage && activation == Op::cast; }
};

/// One node, on operands that are in image_layout() if it works on images, and otherwise row-major unless the target
/// says otherwise.
struct Primitive {
  Node node;
  std::vector<Operand> inputs;
  Operand output;
  StorageId second = no_storage;  ///< Its second result, if that is needed.
  Finish finish{};

  [[nodiscard]] StorageId storage_of(std::size_t input) const {
    return input < inputs.size() ? inputs[input].storage : no_storage;
  }
};

/// A task's part in data faults. One that may raise a fault and one that a fault stops must keep their order.
enum class FaultRole : std::uint8_t { ignores, raises, obeys };

struct Kernel {
  std::variant<Chain, Product, Update, Conversion, Primitive> work;
  std::string name;
  std::vector<StorageId> reads;
  std::vector<StorageId> writes;
};

}  // namespace hayate::planner
