// Winograd's transforms for a 4 x 4 tile of outputs, for every backend (Lavin and Gray, 2016). A `side` of 6 serves
// 3 x 3 filters and 8 serves 5 x 5. V is a real or a vector of channels, and `splat` makes one of a float.
//
// A line is evaluated at 0, at the pairs +-1, +-2 and +-1/2 as far as needed, and at infinity, in that order. Then
//   outputs = combine(scaled(evaluate(filter)) * spread(inputs)), and
//   the filter's gradient = combine(scaled(evaluate(outputs' gradient) * spread(inputs))).
//
// The includer picks the namespace, and provides HAYATE_FORMULA as its functions' qualifiers and HAYATE_UNROLL.

inline constexpr int winograd_tile = 4;

constexpr float winograd_point(int pair) { return pair == 0 ? 1.0F : pair == 1 ? 2.0F : 0.5F; }

/// Of y^power in the product of (y - point^2) over the first `pairs` but `skipped`.
constexpr float winograd_coefficient(int pairs, int skipped, int power) {
  float terms[4] = {1, 0, 0, 0};
  for (int pair = 0; pair < pairs; ++pair) {
    if (pair == skipped) continue;
    const float square = winograd_point(pair) * winograd_point(pair);
    for (int i = 3; i >= 0; --i) terms[i] = (i > 0 ? terms[i - 1] : 0) - square * terms[i];
  }
  return terms[power];
}

/// One over the product of a point's distances to the others.
template <int side>
constexpr double winograd_scale(int place) {
  const auto point = [](int i) { return i == 0 ? 0.0 : winograd_point((i - 1) / 2) * (i % 2 == 1 ? 1.0 : -1.0); };
  double product = 1;
  for (int other = 0; other < side - 1 && place < side - 1; ++other) {
    if (other != place) product *= point(place) - point(other);
  }
  return 1 / product;
}

/// Of the polynomial above, with in[first], in[first + 2] and so on for the powers of y.
template <int pairs, int skipped, int first, int power = 0, class V, int side, class Splat>
HAYATE_FORMULA V winograd_terms(const V (&in)[side], Splat splat) {
  if constexpr (power == (skipped < pairs ? pairs - 1 : pairs)) {
    return in[first + 2 * power];
  } else {
    constexpr float coefficient = winograd_coefficient(pairs, skipped, power);
    return winograd_terms<pairs, skipped, first, power + 1>(in, splat) + splat(coefficient) * in[first + 2 * power];
  }
}

template <int pair = 0, class V, int side, class Splat>
HAYATE_FORMULA void winograd_spread(const V (&in)[side], V (&out)[side], Splat splat) {
  constexpr int pairs = side / 2 - 1;
  if constexpr (pair == pairs) {
    out[0] = winograd_terms<pairs, pairs, 0>(in, splat);
    out[side - 1] = winograd_terms<pairs, pairs, 1>(in, splat);
  } else {
    const V even = winograd_terms<pairs, pair, 2>(in, splat);
    const V odd = winograd_terms<pairs, pair, 1>(in, splat);
    out[2 * pair + 1] = pair == 0 ? even + odd : even + splat(winograd_point(pair)) * odd;
    out[2 * pair + 2] = pair == 0 ? even - odd : even - splat(winograd_point(pair)) * odd;
    winograd_spread<pair + 1>(in, out, splat);
  }
}

template <class V, int count, int side, class Splat>
HAYATE_FORMULA void winograd_evaluate(const V (&in)[count], V (&out)[side], Splat splat) {
  out[0] = in[0];
  out[side - 1] = in[count - 1];
  HAYATE_UNROLL
  for (int pair = 0; pair < side / 2 - 1; ++pair) {
    V sums[2] = {in[0], pair == 0 ? in[1] : splat(winograd_point(pair)) * in[1]};
    float power = winograd_point(pair);
    HAYATE_UNROLL
    for (int i = 2; i < count; ++i) {
      power *= winograd_point(pair);
      sums[i % 2] = pair == 0 ? sums[i % 2] + in[i] : sums[i % 2] + splat(power) * in[i];
    }
    out[2 * pair + 1] = sums[0] + sums[1];
    out[2 * pair + 2] = sums[0] - sums[1];
  }
}

/// The transpose of winograd_evaluate().
template <class V, int side, int count, class Splat>
HAYATE_FORMULA void winograd_combine(const V (&in)[side], V (&out)[count], Splat splat) {
  HAYATE_UNROLL
  for (int pair = 0; pair < side / 2 - 1; ++pair) {
    const V sums[2] = {in[2 * pair + 1] + in[2 * pair + 2], in[2 * pair + 1] - in[2 * pair + 2]};
    float power = 1;
    HAYATE_UNROLL
    for (int i = 0; i < count; ++i) {
      out[i] = pair == 0 ? sums[i % 2] : i == 0 ? out[i] + sums[0] : out[i] + splat(power) * sums[i % 2];
      power *= winograd_point(pair);
    }
  }
  out[0] = out[0] + in[0];
  out[count - 1] = out[count - 1] + in[side - 1];
}

enum class WinogradStep : std::uint8_t { spread, evaluate, combine };

/// Turns a square of `from` into one of `to`, along columns and then rows. `read` and `write` take a row and a column.
template <WinogradStep step, int from, int to, class Read, class Write, class Splat>
HAYATE_FORMULA void winograd_transform(Read read, Write write, Splat splat) {
  using V = decltype(splat(0.0F));
  V in[from];
  V out[to];
  V halfway[to][from];
  HAYATE_UNROLL
  for (int column = 0; column < from; ++column) {
    HAYATE_UNROLL
    for (int row = 0; row < from; ++row) in[row] = read(row, column);
    if constexpr (step == WinogradStep::spread) winograd_spread(in, out, splat);
    if constexpr (step == WinogradStep::evaluate) winograd_evaluate(in, out, splat);
    if constexpr (step == WinogradStep::combine) winograd_combine(in, out, splat);
    HAYATE_UNROLL
    for (int row = 0; row < to; ++row) halfway[row][column] = out[row];
  }
  HAYATE_UNROLL
  for (int row = 0; row < to; ++row) {
    if constexpr (step == WinogradStep::spread) winograd_spread(halfway[row], out, splat);
    if constexpr (step == WinogradStep::evaluate) winograd_evaluate(halfway[row], out, splat);
    if constexpr (step == WinogradStep::combine) winograd_combine(halfway[row], out, splat);
    HAYATE_UNROLL
    for (int column = 0; column < to; ++column) write(row, column, out[column]);
  }
}

/// What scaled() multiplies the point at a row and column by.
template <int side>
struct WinogradScales {
  constexpr WinogradScales() {
    for (int i = 0; i < side * side; ++i) {
      at[i / side][i % side] = static_cast<float>(winograd_scale<side>(i / side) * winograd_scale<side>(i % side));
    }
  }

  float at[side][side]{};
};
