// One pixel of each pass of a pool, for every backend. V is a real or a vector of channels, `read` gives the V at a
// pixel's number in the image, and `splat` makes a V of a number.
//
// The includer picks the namespace, and provides Sliding, Span, <limits>, HAYATE_FORMULA as its functions' qualifiers,
// and for V's comparisons choose(mask, V, V) and or_nan(mask, V), which also sets the lanes that hold NaN.

template <class V>
struct Maximum {
  V value;
  V place;
};

/// The first greatest, or the last NaN, as in PyTorch. `rows` and `columns` are the window's inputs.
template <class V, class Read, class Splat>
HAYATE_FORMULA Maximum<V> max_pool_at(const Sliding& pool, Span rows, Span columns, Read read, Splat splat) {
  const bool is_empty = rows.size() <= 0 || columns.size() <= 0;
  Maximum<V> best{splat(-std::numeric_limits<float>::infinity()),
                  splat(is_empty ? -1 : rows.begin * pool.columns.inputs + columns.begin)};
  for (int row = rows.begin; row < rows.end; row += pool.rows.dilation) {
    for (int column = columns.begin; column < columns.end; column += pool.columns.dilation) {
      const int pixel = row * pool.columns.inputs + column;
      const V value = read(pixel);
      const auto displaces = or_nan(value > best.value, value);
      best = {choose(displaces, value, best.value), choose(displaces, splat(pixel), best.place)};
    }
  }
  return best;
}

/// `rows` and `columns` are the windows over `pixel`.
template <class V, class Read, class ReadPlace, class Splat>
HAYATE_FORMULA V max_pool_gradient_at(const Sliding& pool, Span rows, Span columns, int pixel, Read read,
                                      ReadPlace read_place, Splat splat) {
  const V own = splat(pixel);
  V sum = splat(0);
  for (int row = rows.begin; row < rows.end; ++row) {
    for (int column = columns.begin; column < columns.end; ++column) {
      const int window = row * pool.columns.outputs + column;
      sum = choose(read_place(window) == own, sum + read(window), sum);
    }
  }
  return sum;
}

/// Sums of 64 values, then of 64 such sums, so that a large window's error stays small whatever its shape.
template <class V, class Read, class Splat>
HAYATE_FORMULA V avg_pool_at(const Sliding& pool, Span rows, Span columns, int divisor, Read read, Splat splat) {
  V sum = splat(0);
  V of_many = splat(0);
  V of_few = splat(0);
  int count = 0;
  for (int row = rows.begin; row < rows.end; ++row) {
    for (int column = columns.begin; column < columns.end; ++column) {
      of_few = of_few + read(row * pool.columns.inputs + column);
      if (++count % 64 != 0) continue;
      of_many = of_many + of_few;
      of_few = splat(0);
      if (count % (64 * 64) != 0) continue;
      sum = sum + of_many;
      of_many = splat(0);
    }
  }
  return (of_few + of_many + sum) / splat(divisor);
}

/// `divisor` takes a window's row and column.
template <class V, class Divisor, class Read, class Splat>
HAYATE_FORMULA V avg_pool_gradient_at(const Sliding& pool, Span rows, Span columns, Divisor divisor, Read read,
                                      Splat splat) {
  V sum = splat(0);
  for (int row = rows.begin; row < rows.end; ++row) {
    for (int column = columns.begin; column < columns.end; ++column) {
      sum = sum + read(row * pool.columns.outputs + column) / splat(divisor(row, column));
    }
  }
  return sum;
}
