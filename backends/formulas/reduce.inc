// What reductions do with their elements, for every backend. `op` is add, maximum or minimum.
//
// The includer provides what elementwise.inc asks for, and <limits>.

/// Sums of reals run in float64, so that their error does not grow with their length, in any layout.
template <Op op, class T>
using Total = std::conditional_t<op != Op::add, T, std::conditional_t<std::is_integral_v<T>, std::int64_t, double>>;

template <Op op, class T>
constexpr T identity() {
  using Limits = std::numeric_limits<T>;
  if constexpr (op == Op::maximum) return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  if constexpr (op == Op::minimum) return Limits::has_infinity ? Limits::infinity() : Limits::max();
  return 0;
}

/// Whether `next` takes the place of an earlier `best`: the first NaN wins, and otherwise the first extreme.
template <Op op, class T>
HAYATE_FORMULA bool displaces(T next, T best) {
  return (best == best) & !(op == Op::maximum ? next <= best : next >= best);  // NOLINT(misc-redundant-expression)
}
