#include "hayate/ops/elementwise.hpp"

#include <algorithm>
#include <limits>

#include "hayate/ops/creation.hpp"
#include "record.hpp"

namespace hayate {

using namespace detail;

namespace {

int category_of(DType dtype) { return dtype == boolean ? 0 : is_floating(dtype) ? 2 : 1; }

// Tensors with dimensions outrank those without, which outrank plain numbers.
int priority_of(const Operand& x) { return x.tensor() == nullptr ? 0 : x.tensor()->dim() == 0 ? 1 : 2; }

DType dtype_of_operand(const Operand& x) { return x.tensor() == nullptr ? x.scalar().dtype() : x.tensor()->dtype(); }

// PyTorch's rule: an operand of lower priority matters only if it is of a higher category.
DType promoted(const Operand& a, const Operand& b) {
  const DType of_a = dtype_of_operand(a);
  const DType of_b = dtype_of_operand(b);
  if (category_of(of_a) != category_of(of_b) || priority_of(a) == priority_of(b)) return std::max(of_a, of_b);
  return priority_of(a) > priority_of(b) ? of_a : of_b;
}

DType at_least_float32(DType dtype) { return std::max(dtype, float32); }

Tensor as_tensor(const Operand& x, DType dtype, Device device) {
  // As in PyTorch, a number beside bytes wraps round, where full() would refuse it.
  if (x.tensor() == nullptr)
    return full({}, dtype == uint8 ? x.scalar().integer() & UINT8_MAX : x.scalar(), {dtype, device});
  return x.tensor()->dtype() == dtype ? *x.tensor() : x.tensor()->to(dtype);
}

// Two operands as tensors of one dtype, for the op that the user knows as `name`.
struct Pair {
  Pair(std::string_view name, const Operand& first, const Operand& second, DType common, Device device)
      : a(as_tensor(first, common, device)),
        b(as_tensor(second, common, device)),
        shape(broadcast(name, value_of(a).shape, value_of(b).shape)) {
    check_same_device(name, a, b);
  }
  Pair(std::string_view name, const Operand& first, const Operand& second, DType common)
      : Pair(name, first, second, common, device_of(name, first, second)) {}

  static Device device_of(std::string_view name, const Operand& first, const Operand& second) {
    const Tensor* tensor = first.tensor() != nullptr ? first.tensor() : second.tensor();
    if (tensor == nullptr) fail(name, "expected at least one tensor, got two numbers");
    return tensor->device();
  }

  [[nodiscard]] Tensor apply(Op op) const { return record(op, {a, b}, shape, a.dtype()); }
  [[nodiscard]] Tensor test(Op op) const { return record(op, {a, b}, shape, boolean); }
  [[nodiscard]] Tensor test_reversed(Op op) const { return record(op, {b, a}, shape, boolean); }

  Tensor a;
  Tensor b;
  Shape shape;
  bool wants_a = wants_gradient(a);
  bool wants_b = wants_gradient(b);
};

enum class Saves : std::uint8_t { input, result };

// `derivative(gradient, saved)` is the input's gradient.
template <class Derivative>
Tensor unary(Op op, const Tensor& x, DType dtype, Saves saves, Derivative derivative) {
  const Tensor input = as_tensor(x, dtype, x.device());
  Tensor result = record(op, {input}, value_of(x).shape, dtype);
  if (wants_gradient(input)) {
    attach_gradient(result, {&input},
                    [derivative, saved = (saves == Saves::input ? input : result).detach()](const Tensor& gradient) {
                      return derivative(gradient, saved);
                    });
  }
  return result;
}

template <class Derivative>
Tensor real_unary(Op op, const Tensor& x, Saves saves, Derivative derivative) {
  return unary(op, x, at_least_float32(x.dtype()), saves, derivative);
}

void refuse_bool(Op op, DType dtype) {
  if (dtype == boolean) fail(name_of(op), "expected numbers, got bool; use the logical ops, or convert with to()");
}

// On a tie each side gets half.
Tensor extremum(Op op, const Operand& a, const Operand& b) {
  const Pair x(name_of(op), a, b, promoted(a, b));
  Tensor result = x.apply(op);
  if (x.wants_a || x.wants_b) {
    attach_gradient(result, {&x.a, &x.b}, [op, p = x.a.detach(), q = x.b.detach()](const Tensor& gradient) {
      const Tensor share = where(p == q, gradient / 2, gradient);
      const Tensor p_loses = op == Op::maximum ? p < q : p > q;
      const Tensor q_loses = op == Op::maximum ? q < p : q > p;
      return Gradients{where(p_loses, 0, share), where(q_loses, 0, share)};
    });
  }
  return result;
}

Pair comparable(std::string_view name, const Operand& a, const Operand& b) {
  const NoGrad no_grad;
  const DType common = promoted(a, b);
  // `bytes < 300` must not wrap the 300.
  const auto exceeds_uint8 = [](const Operand& x) {
    return x.tensor() == nullptr ? !std::in_range<std::uint8_t>(x.scalar().integer()) : x.tensor()->dtype() == int64;
  };
  const bool widen = common == uint8 && (exceeds_uint8(a) || exceeds_uint8(b));
  return {name, a, b, widen ? int64 : common};
}

}  // namespace

Tensor Tensor::to(DType target) const {
  if (target == dtype()) return clone();
  Tensor result = record(Op::cast, {*this}, shape(), target);
  return is_floating(target) ? with_identity_gradient(std::move(result), *this) : result;
}

Tensor operator-(const Tensor& x) {
  refuse_bool(Op::neg, x.dtype());
  Tensor result = record(Op::neg, {x}, x.shape(), x.dtype());
  if (wants_gradient(x)) attach_gradient(result, {&x}, [](const Tensor& gradient) { return -gradient; });
  return result;
}

Tensor abs(const Tensor& x) {
  refuse_bool(Op::abs, x.dtype());
  return unary(Op::abs, x, x.dtype(), Saves::input, [](const Tensor& g, const Tensor& in) {
    return record(Op::abs_backward, {g, in}, in.shape(), in.dtype());
  });
}

Tensor square(const Tensor& x) { return x.dtype() == boolean ? x.to(int64) : x * x; }

Tensor sqrt(const Tensor& x) {
  return real_unary(Op::sqrt, x, Saves::result, [](const Tensor& g, const Tensor& y) { return g / (2 * y); });
}

Tensor exp(const Tensor& x) {
  return real_unary(Op::exp, x, Saves::result, [](const Tensor& g, const Tensor& y) { return g * y; });
}

Tensor log(const Tensor& x) {
  return real_unary(Op::log, x, Saves::input, [](const Tensor& g, const Tensor& in) { return g / in; });
}

Tensor sin(const Tensor& x) {
  return real_unary(Op::sin, x, Saves::input, [](const Tensor& g, const Tensor& in) { return g * cos(in); });
}

Tensor cos(const Tensor& x) {
  return real_unary(Op::cos, x, Saves::input, [](const Tensor& g, const Tensor& in) { return g * -sin(in); });
}

Tensor tanh(const Tensor& x) {
  return real_unary(Op::tanh, x, Saves::result, [](const Tensor& g, const Tensor& y) {
    return record(Op::tanh_backward, {g, y}, y.shape(), y.dtype());
  });
}

Tensor relu(const Tensor& x) {
  refuse_bool(Op::relu, x.dtype());
  return unary(Op::relu, x, x.dtype(), Saves::result, [](const Tensor& g, const Tensor& y) {
    return record(Op::relu_backward, {g, y}, y.shape(), y.dtype());
  });
}

Tensor relu6(const Tensor& x) {
  refuse_bool(Op::relu6, x.dtype());
  return unary(Op::relu6, x, x.dtype(), Saves::result, [](const Tensor& g, const Tensor& y) {
    return record(Op::relu6_backward, {g, y}, y.shape(), y.dtype());
  });
}

Tensor operator+(const Operand& a, const Operand& b) {
  const Pair x("add", a, b, promoted(a, b));
  Tensor result = x.apply(x.a.dtype() == boolean ? Op::maximum : Op::add);
  if (x.wants_a || x.wants_b) {
    attach_gradient(result, {&x.a, &x.b}, [](const Tensor& gradient) { return Gradients{gradient, gradient}; });
  }
  return result;
}

Tensor operator-(const Operand& a, const Operand& b) {
  refuse_bool(Op::sub, std::min(dtype_of_operand(a), dtype_of_operand(b)));
  const Pair x("sub", a, b, promoted(a, b));
  Tensor result = x.apply(Op::sub);
  if (x.wants_a || x.wants_b) {
    attach_gradient(result, {&x.a, &x.b}, [wants_b = x.wants_b](const Tensor& gradient) {
      return Gradients{gradient, wants_b ? -gradient : Tensor{}};
    });
  }
  return result;
}

Tensor operator*(const Operand& a, const Operand& b) {
  const Pair x("mul", a, b, promoted(a, b));
  Tensor result = x.apply(Op::mul);
  if (x.wants_a || x.wants_b) {
    attach_gradient(result, {&x.a, &x.b},
                    [p = saved_if(x.wants_b, x.a), q = saved_if(x.wants_a, x.b)](const Tensor& g) {
                      return Gradients{q.defined() ? g * q : Tensor{}, p.defined() ? g * p : Tensor{}};
                    });
  }
  return result;
}

Tensor operator/(const Operand& a, const Operand& b) {
  const Pair x("div", a, b, at_least_float32(promoted(a, b)));
  Tensor result = x.apply(Op::div);
  if (x.wants_a || x.wants_b) {
    attach_gradient(result, {&x.a, &x.b},
                    [wants_a = x.wants_a, q = x.b.detach(), y = saved_if(x.wants_b, result)](const Tensor& g) {
                      return Gradients{wants_a ? g / q : Tensor{}, y.defined() ? -(g * (y / q)) : Tensor{}};
                    });
  }
  return result;
}

Tensor maximum(const Operand& a, const Operand& b) { return extremum(Op::maximum, a, b); }
Tensor minimum(const Operand& a, const Operand& b) { return extremum(Op::minimum, a, b); }

Tensor operator==(const Operand& a, const Operand& b) { return comparable("equal", a, b).test(Op::equal); }
Tensor operator!=(const Operand& a, const Operand& b) { return comparable("not_equal", a, b).test(Op::not_equal); }
Tensor operator<(const Operand& a, const Operand& b) { return comparable("less", a, b).test(Op::less); }
Tensor operator<=(const Operand& a, const Operand& b) { return comparable("less_equal", a, b).test(Op::less_equal); }
Tensor operator>(const Operand& a, const Operand& b) { return comparable("greater", a, b).test_reversed(Op::less); }
Tensor operator>=(const Operand& a, const Operand& b) {
  return comparable("greater_equal", a, b).test_reversed(Op::less_equal);
}

Tensor logical_not(const Tensor& x) { return x == false; }
Tensor logical_and(const Tensor& a, const Tensor& b) { return Pair("logical_and", a, b, boolean).apply(Op::minimum); }
Tensor logical_or(const Tensor& a, const Tensor& b) { return Pair("logical_or", a, b, boolean).apply(Op::maximum); }
Tensor isnan(const Tensor& x) { return x != x; }  // NOLINT(misc-redundant-expression)

Tensor isfinite(const Tensor& x) {
  if (!is_floating(x.dtype())) return full(x.shape(), true, {.device = x.device()});
  return abs(x.detach()) < std::numeric_limits<double>::infinity();
}

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  if (condition.dtype() != boolean) fail("where", "expected a bool condition, got {}", condition.dtype());
  const Pair x("where", a, b, promoted(a, b), condition.device());
  const Shape shape = broadcast("where", condition.shape(), x.shape);
  Tensor result = record(Op::where, {condition, x.a, x.b}, shape, x.a.dtype());
  if (x.wants_a || x.wants_b) {
    attach_gradient(result, {&x.a, &x.b}, [chosen = condition.detach()](const Tensor& gradient) {
      return Gradients{where(chosen, gradient, 0), where(chosen, 0, gradient)};
    });
  }
  return result;
}

Tensor Tensor::abs() const { return hayate::abs(*this); }
Tensor Tensor::exp() const { return hayate::exp(*this); }
Tensor Tensor::log() const { return hayate::log(*this); }
Tensor Tensor::sqrt() const { return hayate::sqrt(*this); }
Tensor Tensor::square() const { return hayate::square(*this); }
Tensor Tensor::tanh() const { return hayate::tanh(*this); }
Tensor Tensor::relu() const { return hayate::relu(*this); }

}  // namespace hayate
