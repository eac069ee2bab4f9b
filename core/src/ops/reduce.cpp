#include <algorithm>
#include <bitset>

#include "hayate/ops/elementwise.hpp"
#include "record.hpp"

namespace hayate {

using namespace detail;

namespace {

// The dimensions of one tensor that an op reduces.
class Reduction {
 public:
  Reduction(std::string_view op, const Tensor& input, const Dims& dims, bool keepdim)
      : source_(input.shape()), reduced_(checked_dims(op, dims, source_)) {
    for (int dim = 0; dim < source_.rank(); ++dim) {
      if (!reduced_[dim] || keepdim) result_.push_back(reduced_[dim] ? 1 : source_[dim]);
    }
  }

  // How many elements go into each result.
  [[nodiscard]] std::int64_t count() const {
    std::int64_t count = 1;
    for (int dim = 0; dim < source_.rank(); ++dim) count *= reduced_[dim] ? source_[dim] : 1;
    return count;
  }

  void refuse_empty(std::string_view op) const {
    if (count() == 0) fail(op, "there is no element to choose from in shape {}", source_);
  }

  // A primitive takes adjacent dimensions, so this records one for each run of them, the last run first.
  [[nodiscard]] Tensor apply(Op op, Tensor x, DType dtype) const {
    Shape shape = source_;
    for (int last = source_.rank();;) {
      while (last > 0 && !reduced_[last - 1]) --last;
      int first = last;
      while (first > 0 && reduced_[first - 1]) shape.set(--first, 1);
      const bool is_final = (reduced_ << (max_rank - first)).none();
      x = record(op, {x}, is_final ? result_ : shape, dtype, {first, last});
      if (is_final) return x;
      last = first;
    }
  }

  // A result, or its gradient, shaped to broadcast against the input.
  [[nodiscard]] Tensor aligned(const Tensor& result) const {
    if (result_.rank() == 0) return result;
    Shape kept = source_;
    for (int dim = 0; dim < kept.rank(); ++dim) kept.set(dim, reduced_[dim] ? 1 : kept[dim]);
    return result.reshape(kept);
  }

  [[nodiscard]] const Shape& source() const { return source_; }

 private:
  Shape source_;
  std::bitset<max_rank> reduced_;
  Shape result_;
};

Dims all_dims() { return Dims{std::span<const std::int64_t>{}}; }

Tensor total(const Reduction& reduction, const Tensor& x) {
  Tensor result = reduction.apply(Op::sum, x, std::max(x.dtype(), int64));
  if (wants_gradient(x)) {
    attach_gradient(result, {&x}, [reduction](const Tensor& gradient) {
      return reduction.aligned(gradient).expand(reduction.source());
    });
  }
  return result;
}

// Ties share the gradient evenly. As in PyTorch, NaNs tie in max() and min(), and give amax() a gradient of NaN.
Tensor extremum(std::string_view name, Op op, const Tensor& x, const Dims& dims, bool keepdim) {
  const bool nans_tie = name != name_of(op);
  const Reduction reduction(name, x, dims, keepdim);
  reduction.refuse_empty(name);
  Tensor result = reduction.apply(op, x, x.dtype());
  if (wants_gradient(x)) {
    attach_gradient(result, {&x}, [=, input = x.detach(), best = result.detach()](const Tensor& gradient) {
      Tensor ties = input == reduction.aligned(best);
      if (nans_tie) ties = logical_or(ties, isnan(input));
      return reduction.aligned(gradient / total(reduction, ties)) * ties;
    });
  }
  return result;
}

Tensor position(Op op, const Tensor& x, const Dims& dims, bool keepdim) {
  const Reduction reduction(name_of(op), x, dims, keepdim);
  reduction.refuse_empty(name_of(op));
  return reduction.apply(op, x, int64);
}

}  // namespace

Tensor Tensor::sum(const Dims& dims, bool keepdim) const { return total({"sum", *this, dims, keepdim}, *this); }

Tensor Tensor::mean(const Dims& dims, bool keepdim) const {
  check_floating("mean", *this);
  const Reduction reduction("mean", *this, dims, keepdim);
  return total(reduction, *this) / reduction.count();
}

Tensor Tensor::var(const Dims& dims, VarianceOptions options) const {
  check_floating("var", *this);
  const Reduction reduction("var", *this, dims, options.keepdim);
  // Centring twice removes the first mean's rounding error, which matters when the mean dwarfs the spread.
  const Tensor rough = detach() - detach().mean(dims, true);
  const Tensor rest = rough.mean(dims, true);
  const Tensor centred = rough - rest;
  const std::int64_t freedom = std::max<std::int64_t>(reduction.count() - options.correction, 0);
  Tensor result = total(reduction, centred * centred) / freedom;
  if (wants_gradient(*this)) {
    attach_gradient(result, {this}, [=](const Tensor& gradient) {
      return (rough - rest) * (gradient.reshape(rest.shape()) * 2 / freedom);
    });
  }
  return result;
}

Tensor Tensor::amax(const Dims& dims, bool keepdim) const { return extremum("amax", Op::amax, *this, dims, keepdim); }
Tensor Tensor::amin(const Dims& dims, bool keepdim) const { return extremum("amin", Op::amin, *this, dims, keepdim); }
Tensor Tensor::argmax(int dim, bool keepdim) const { return position(Op::argmax, *this, dim, keepdim); }
Tensor Tensor::argmin(int dim, bool keepdim) const { return position(Op::argmin, *this, dim, keepdim); }

Tensor Tensor::sum() const { return sum(all_dims()); }
Tensor Tensor::mean() const { return mean(all_dims()); }
Tensor Tensor::var() const { return var(all_dims()); }
Tensor Tensor::max() const { return extremum("max", Op::amax, *this, all_dims(), false); }
Tensor Tensor::min() const { return extremum("min", Op::amin, *this, all_dims(), false); }
Tensor Tensor::argmax() const { return position(Op::argmax, *this, all_dims(), false); }
Tensor Tensor::argmin() const { return position(Op::argmin, *this, all_dims(), false); }
Tensor Tensor::any() const { return to(boolean).sum() > 0; }
Tensor Tensor::all() const { return to(boolean).sum() == numel(); }

}  // namespace hayate
