// What each elementwise op does to one element, for every backend. Bools are bytes of 0 or 1.
//
// The includer picks the namespace, and provides Op, <cmath>, <cstdint>, <type_traits>, and HAYATE_FORMULA as its
// functions' qualifiers.

// Integers wrap round, as PyTorch's do.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

template <Op op, class T>
HAYATE_FORMULA auto unary(T x) {
  if constexpr (op == Op::neg) return static_cast<T>(-static_cast<Wrapping<T>>(x));
  if constexpr (op == Op::abs && std::is_integral_v<T>) return x > 0 ? x : unary<Op::neg>(x);
  if constexpr (op == Op::abs && !std::is_integral_v<T>) return std::abs(x);
  if constexpr (op == Op::relu) return x <= 0 ? T{0} : x;
  if constexpr (op == Op::relu6) return unary<Op::relu>(T{6} < x ? T{6} : x);
  if constexpr (op == Op::sqrt) return std::sqrt(x);
  if constexpr (op == Op::exp) return std::exp(x);
  if constexpr (op == Op::log) return std::log(x);
  if constexpr (op == Op::sin) return std::sin(x);
  if constexpr (op == Op::cos) return std::cos(x);
  if constexpr (op == Op::tanh) return std::tanh(x);
}

template <Op op>
inline constexpr bool is_unary = !std::is_void_v<decltype(unary<op>(0.0))>;

template <Op op, class T>
HAYATE_FORMULA auto binary(T a, T b) {
  if constexpr (op == Op::add) return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
  if constexpr (op == Op::sub) return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
  if constexpr (op == Op::mul) return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
  if constexpr (op == Op::div) return a / b;
  if constexpr (op == Op::abs_backward) return static_cast<T>(b > 0 ? a : -b > 0 ? -static_cast<Wrapping<T>>(a) : 0);
  if constexpr (op == Op::tanh_backward) return static_cast<T>(a * (1 - b * b));
  if constexpr (op == Op::relu_backward) return b <= 0 ? T{0} : a;
  if constexpr (op == Op::relu6_backward) return ((b <= 0) | (b >= 6)) ? T{0} : a;
  // NOLINTBEGIN(misc-redundant-expression): b != b is the test for NaN that vectorises
  if constexpr (op == Op::maximum) return ((b > a) | (b != b)) ? b : a;
  if constexpr (op == Op::minimum) return ((b < a) | (b != b)) ? b : a;
  // NOLINTEND(misc-redundant-expression)
  if constexpr (op == Op::equal) return a == b;
  if constexpr (op == Op::not_equal) return a != b;
  if constexpr (op == Op::less) return a < b;
  if constexpr (op == Op::less_equal) return a <= b;
}

template <Op op>
inline constexpr bool is_binary = !std::is_void_v<decltype(binary<op>(0.0, 0.0))>;

/// Calls `visit` with `op` as a std::integral_constant, if it has a formula above. A new op thus needs nothing more.
template <class Visit>
HAYATE_FORMULA void with_formula(Op op, Visit visit) {
#define HAYATE_OP(name, family)                                                                             \
  case Op::name:                                                                                            \
    if constexpr (is_unary<Op::name> || is_binary<Op::name>) visit(std::integral_constant<Op, Op::name>{}); \
    break;
  switch (op) { HAYATE_OPS(HAYATE_OP) }  // NOLINT(bugprone-branch-clone)
#undef HAYATE_OP
}

/// The same for those that can finish a kernel on images.
template <class Visit>
HAYATE_FORMULA void with_activation(Op op, Visit visit) {
  with_formula(op, [&](auto known) {
    if constexpr (backend::is_activation(decltype(known)::value)) visit(known);
  });
}

/// A real that no int64 can hold gives the lowest int64, where C++ would leave it undefined.
template <class To, class From>
HAYATE_FORMULA To convert(From x) {
  if constexpr (std::is_same_v<To, bool>) {
    return x != 0;
  } else if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    return static_cast<To>(static_cast<std::int64_t>(std::abs(x) < From{0x1p63} ? x : From{-0x1p63}));
  } else {
    return static_cast<To>(x);
  }
}
