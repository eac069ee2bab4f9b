#pragma once

#include <cstdint>
#include <iosfwd>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "hayate/device.hpp"
#include "hayate/dtype.hpp"
#include "hayate/error.hpp"
#include "hayate/scalar.hpp"
#include "hayate/shape.hpp"

namespace hayate {

namespace detail {
struct Slot;
struct TensorAccess;
}  // namespace detail

struct BackwardOptions {
  bool retain_graph = false;  ///< Keep what the graph saved, so that backward() can run through it again.
};

struct VarianceOptions {
  int correction = 1;  ///< Subtracted from the count in the divisor.
  bool keepdim = false;
};

/// A shared handle to a slot that holds an immutable value.
///
/// Copies of a handle see what assign() and optimizers put in the slot. The result of every op, views and clone()
/// included, has a slot of its own. Ops are recorded when called and computed when a value is needed. Any number of
/// threads may read a slot at once; writing to one that others use needs a lock of your own.
class Tensor {
 public:
  Tensor() = default;
  Tensor(const Tensor& other) noexcept;
  Tensor(Tensor&& other) noexcept : slot_(std::exchange(other.slot_, nullptr)) {}
  // Whatever writes is for lvalues only: writing into a temporary, such as a slice, would silently do nothing.
  Tensor& operator=(const Tensor& other) & noexcept { return *this = Tensor(other); }
  Tensor& operator=(Tensor&& other) & noexcept {
    Tensor taken(std::move(other));
    std::swap(slot_, taken.slot_);
    return *this;
  }
  ~Tensor() {
    if (slot_ != nullptr) release();
  }

  [[nodiscard]] bool defined() const { return slot_ != nullptr; }
  /// Whether both handles name one slot.
  [[nodiscard]] bool is_same(const Tensor& other) const { return slot_ == other.slot_; }
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] DType dtype() const;
  [[nodiscard]] Device device() const;
  [[nodiscard]] int dim() const;
  [[nodiscard]] std::int64_t size(int dim) const;
  [[nodiscard]] std::int64_t numel() const;

  // Reading. These compute what is pending, and convert to T.

  template <class T>
    requires std::is_arithmetic_v<T>
  [[nodiscard]] T item() const {
    const Scalar value = read_scalar();
    if (!is_floating(value.dtype())) return static_cast<T>(value.integer());
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      check_fits(value.real(), std::numeric_limits<T>::digits, std::is_signed_v<T>);
    }
    return static_cast<T>(value.real());
  }
  /// The elements in row-major order.
  template <Element T>
  [[nodiscard]] std::vector<T> to_vector() const {
    std::vector<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>> values(static_cast<std::size_t>(numel()));
    read(dtype_of<T>, values.data());
    if constexpr (std::is_same_v<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

  // Writing. A tensor that requires a gradient can be written only under NoGrad.

  /// Puts `source`, broadcast and converted to this tensor's shape, dtype and device, in the slot.
  Tensor& assign(const Tensor& source) &;
  /// Converts the slot's value and gradient, so that every copy of the handle follows.
  Tensor& move_to(Device device) &;
  Tensor& move_to(DType dtype) &;
  Tensor& operator+=(const Tensor& other) &;
  Tensor& operator-=(const Tensor& other) &;
  Tensor& operator*=(const Tensor& other) &;
  Tensor& operator/=(const Tensor& other) &;
  Tensor& operator+=(Scalar other) &;
  Tensor& operator-=(Scalar other) &;
  Tensor& operator*=(Scalar other) &;
  Tensor& operator/=(Scalar other) &;

  // Gradients.

  /// Makes this a leaf that collects a gradient, or stops that. Returns the same handle.
  Tensor set_requires_grad(bool requires_grad = true);
  [[nodiscard]] bool requires_grad() const;
  /// Whether this was made by the user or without a graph, rather than by a differentiable op.
  [[nodiscard]] bool is_leaf() const;
  /// Adds this scalar's gradient to every leaf that it depends on.
  void backward(BackwardOptions options = {}) const;
  /// The same for any shape, given the gradient with respect to this tensor.
  void backward(const Tensor& gradient, BackwardOptions options = {}) const;
  [[nodiscard]] bool has_grad() const;
  /// A snapshot of the gradient. Throws, saying why, if there is none.
  [[nodiscard]] Tensor grad() const;
  /// Replaces the gradient, as clipping does.
  void set_grad(const Tensor& gradient) &;
  /// Drops the gradient.
  void zero_grad() &;
  /// A snapshot with no graph.
  [[nodiscard]] Tensor detach() const;
  /// A snapshot that gradients flow through. Nothing is copied until the original changes.
  [[nodiscard]] Tensor clone() const;

  // Conversions.

  [[nodiscard]] Tensor to(DType target) const;
  [[nodiscard]] Tensor to(Device target) const;

  // Views: ops/view.cpp and ops/index.cpp.

  /// One size may be -1.
  [[nodiscard]] Tensor reshape(const Shape& target) const;
  [[nodiscard]] Tensor flatten(int start_dim = 0, int end_dim = -1) const;
  [[nodiscard]] Tensor squeeze(int dim) const;
  [[nodiscard]] Tensor unsqueeze(int dim) const;
  [[nodiscard]] Tensor permute(const Dims& dims) const;
  [[nodiscard]] Tensor transpose(int dim0, int dim1) const;
  [[nodiscard]] Tensor t() const;
  /// Broadcasts to `target`, where -1 keeps a size.
  [[nodiscard]] Tensor expand(const Shape& target) const;
  /// Python's `start:end:step` along `dim`: negative bounds count from the end, and all are clamped.
  [[nodiscard]] Tensor slice(int dim, std::int64_t start, std::int64_t end = INT64_MAX, std::int64_t step = 1) const;
  /// The slice at `index`, without `dim`.
  [[nodiscard]] Tensor select(int dim, std::int64_t index) const;
  [[nodiscard]] Tensor operator[](std::int64_t index) const { return select(0, index); }
  /// The slices along `dim` that a vector of int64 names.
  [[nodiscard]] Tensor index_select(int dim, const Tensor& index) const;

  // Reductions: ops/reduce.cpp. With no dimension, they reduce over all.

  [[nodiscard]] Tensor sum() const;
  [[nodiscard]] Tensor sum(const Dims& dims, bool keepdim = false) const;
  [[nodiscard]] Tensor mean() const;
  [[nodiscard]] Tensor mean(const Dims& dims, bool keepdim = false) const;
  [[nodiscard]] Tensor var() const;
  [[nodiscard]] Tensor var(const Dims& dims, VarianceOptions options = {}) const;
  [[nodiscard]] Tensor max() const;
  [[nodiscard]] Tensor min() const;
  [[nodiscard]] Tensor amax(const Dims& dims, bool keepdim = false) const;
  [[nodiscard]] Tensor amin(const Dims& dims, bool keepdim = false) const;
  [[nodiscard]] Tensor argmax() const;
  [[nodiscard]] Tensor argmax(int dim, bool keepdim = false) const;
  [[nodiscard]] Tensor argmin() const;
  [[nodiscard]] Tensor argmin(int dim, bool keepdim = false) const;
  [[nodiscard]] Tensor any() const;
  [[nodiscard]] Tensor all() const;

  // Free functions of the same name, for chaining: `(a - b).abs().mean()`.

  [[nodiscard]] Tensor abs() const;
  [[nodiscard]] Tensor exp() const;
  [[nodiscard]] Tensor log() const;
  [[nodiscard]] Tensor sqrt() const;
  [[nodiscard]] Tensor square() const;
  [[nodiscard]] Tensor tanh() const;
  [[nodiscard]] Tensor relu() const;
  [[nodiscard]] Tensor softmax(int dim) const;
  [[nodiscard]] Tensor log_softmax(int dim) const;

 private:
  friend struct detail::TensorAccess;

  static void check_fits(double value, int bits, bool is_signed);
  void release() noexcept;
  [[nodiscard]] Scalar read_scalar() const;
  void read(DType as, void* destination) const;

  detail::Slot* slot_ = nullptr;
};

/// A table of the values, shortened when large, then the shape, dtype and device.
std::string to_string(const Tensor& tensor);
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace hayate
